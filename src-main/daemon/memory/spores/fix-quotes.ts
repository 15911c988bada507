import { basename, resolve } from 'node:path';
import type { Reason, Verdicts } from '../../privacy/reasons.ts';

interface QuotingFix {
  content: string;
  /** All the files that its edits touched, of which its text may name only the first few. */
  files: string[];
}

const CURE = /^It passed (?:after|as) /;
const EDITED = /(?<=edits to )[^`]+(?=[:.]$)/;
const COMMAND = /`.+?`(?=, then `| and edits to |$)/g;
const WORD = /[^\s'"`<>|;&()=]+/g;
/** With `projects.opt_in` these are excluded too, but they are nobody's project. */
const SYSTEM_PATH = /^\/(?:dev|usr|bin)\//;
/** A command that only names a secret file, as `cp .env.example .env` does, holds none of its lines. */
const WRITES_TEXT = /(?<![\d&])>|<<|\b(?:sed|perl|awk|tee|echo|printf)\b/;

/** The words of a command that may name a file. */
export function pathsInCommand(command: string): string[] {
  return command.match(WORD)?.filter((word) => /[./]/.test(word) && !SYSTEM_PATH.test(word)) ?? [];
}

/** A fix's text with no line of a secret or excluded file in it, and no excluded file's name. */
export function withoutHiddenQuotes(gate: Verdicts, root: string, { content, files }: QuotingFix): string {
  const lines = content.split('\n');
  const cureAt = lines.findIndex((line) => CURE.test(line));
  const cure = lines[cureAt];
  if (!cure) return content;
  // What is stored of a project that is excluded as a whole stays as it is, and nobody is told it.
  const isRootOpen = !gate.whyNotOut({ folder: root });
  const whyHidden = (file: string): Reason | null =>
    gate.whyNotOut({ file: isRootOpen ? resolve(root, file) : basename(file) });

  function shownCommand(command: string): string {
    const paths = pathsInCommand(command);
    if (paths.some((path) => whyHidden(path) === 'excluded')) return 'a command on an excluded folder';
    const secret = WRITES_TEXT.test(command) && paths.find(whyHidden);
    return secret ? `a command that changed ${secret}` : command;
  }

  const named = EDITED.exec(cure)?.[0].split(', ') ?? [];
  const shownNames = new Set(named.map((file) => (whyHidden(file) === 'excluded' ? 'an excluded file' : file)));
  const shown = cure.replace(EDITED, () => [...shownNames].join(', ')).replace(COMMAND, shownCommand);
  // The quoted lines do not say which file each came from, so one hidden file takes them all.
  const ending = [...named, ...files].some(whyHidden)
    ? [shown.replace(/:$/, '.')]
    : [shown, ...lines.slice(cureAt + 1)];
  return [...lines.slice(0, cureAt), ...ending].join('\n');
}
