import { createInterface, type ReadLineOptions } from 'node:readline';
import { HyphaError } from '../../src-shared/errors.ts';

/** Returns only on a yes. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new HyphaError(
      'invalid_input',
      'Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.',
    );
  }
  if (!(await agrees(question))) throw new HyphaError('invalid_input', 'Nothing was changed.');
}

/** For an offer, where a no is no failure. */
export async function agrees(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await readAnswer(`${question} [y/N] `)).trim());
}

/** One line from the terminal, which does not show it. */
export function readHidden(prompt: string): Promise<string> {
  const answer = readAnswer('', { terminal: true });
  process.stderr.write(prompt);
  return answer.finally(() => process.stderr.write('\n'));
}

/** Empty when the user presses Ctrl-C or Ctrl-D. */
function readAnswer(prompt: string, options: Partial<ReadLineOptions> = { output: process.stderr }): Promise<string> {
  const terminal = createInterface({ ...options, input: process.stdin });
  return new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(prompt, resolve);
  }).finally(() => terminal.close());
}
