import { stripVTControlCharacters } from 'node:util';
import type { CallResult } from '../facts.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { partsOf, withoutHookContext } from './parts.ts';

const UNTRUSTED = /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s;
// Only the client's closing lines count: the command may have printed the same words. Old files escape the breaks.
const EXIT_CODE = /(?:^|\n|\\n)Exit Code: (-?\d+)(?:(?:\n|\\n)(?:Signal|Background PIDs|Process Group PGID): .*){0,3}$/;
// Only this much of an output's end is searched for the closing lines.
const CLOSING_LINES_LENGTH = 400;

/** From a hook's `llmContent` or a transcript's `result`. The client calls a command that exits non-zero a success. */
export function resultOf(tool: string, content: unknown, failed: boolean): CallResult {
  const text = withoutHookContext(partsOf(content).map(renderPart).filter(Boolean).join('\n'));
  const output = stripVTControlCharacters(UNTRUSTED.exec(text.trimEnd())?.[1] ?? text);
  const closing = tool === 'run_shell_command' ? output.slice(-CLOSING_LINES_LENGTH).trimEnd() : '';
  return { success: !failed && Number(EXIT_CODE.exec(closing)?.[1] ?? 0) === 0, output };
}

function renderPart(part: Fields): string {
  if (part.inlineData) return textOf(fieldsOf(part.inlineData).mimeType)?.startsWith('image/') ? '[image]' : '[file]';
  const { response } = fieldsOf(part.functionResponse);
  if (!response) return textOf(part.text) ?? '';
  const { output, error } = fieldsOf(response);
  const text = error ?? output;
  return typeof text === 'string' ? text : JSON.stringify(response, null, 2);
}
