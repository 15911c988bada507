import type { ReactNode } from 'react';
import { FoldedText } from './folded-text.tsx';

export function Code({ text }: { text: string }): ReactNode {
  return (
    <FoldedText text={text} lines={14}>
      {(shown) => <pre className="code">{shown}</pre>}
    </FoldedText>
  );
}

/** `text` has lines that start with "+", "-", " " or "@@". */
export function Diff({ text, lines = 30 }: { text: string; lines?: number }): ReactNode {
  // A bare marker only separates hunks, so the first needs none.
  const hunks = text.replace(/^@@\n/, '').trimEnd();
  return (
    <FoldedText text={hunks} lines={lines}>
      {(shown) => <pre className="code diff">{shown.split('\n').map(diffLine)}</pre>}
    </FoldedText>
  );
}

function diffLine(line: string, number: number): ReactNode {
  if (!/^[-+ ]/.test(line)) {
    return (
      <span key={number} className="muted">
        {line || ' '}
      </span>
    );
  }
  const Tag = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
  return (
    <Tag key={number}>
      <span className="diff-sign">{line[0]}</span>
      {line.slice(1)}
    </Tag>
  );
}

/** A message from the daemon, which puts commands between backticks. */
export function WithCommands({ text }: { text: string }): ReactNode {
  return [...text.matchAll(/`([^`]+)`|[^`]+|`/g)].map(({ 0: part, 1: command, index }) =>
    command ? <code key={index}>{command}</code> : part,
  );
}
