import { createContext, type ReactNode, use, useState } from 'react';
import { count } from '../../src-shared/count.ts';

// A button that reveals only a few more lines is worse than the lines.
const SLACK = 1.5;

/** Words that the reader has come to see. A text that holds one starts unfolded. */
export const SoughtWords = createContext<string[] | undefined>(undefined);

interface Props {
  text: string;
  lines: number;
  children(shown: string): ReactNode;
}

/** Renders only the start of a long text until the user asks for the rest. */
export function FoldedText({ text, lines, children }: Props): ReactNode {
  const sought = use(SoughtWords);
  const [open, setOpen] = useState(() => sought?.some((word) => text.includes(word)) ?? false);
  if (firstLines(text, Math.ceil(lines * SLACK)) === text) return children(text);
  const lineCount = text.split('\n').length;
  const size = lineCount > lines ? count(lineCount, 'line') : count(text.length, 'character');
  return (
    <div>
      {children(open ? text : `${firstLines(text, lines)}…`)}
      <button type="button" className="text-button" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? 'Show less' : `Show all ${size}`}
      </button>
    </div>
  );
}

/** The start of a text: at most so many lines, and no more characters than such lines would hold. */
export function firstLines(text: string, lines: number): string {
  const charactersPerLine = 120;
  const start = text
    .slice(0, lines * charactersPerLine)
    .split('\n', lines)
    .join('\n');
  return start.isWellFormed() ? start : start.slice(0, -1);
}
