// pi's messages have one shape in its extension events and in its session files.
import type { CallResult, PromptFact } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, listOf, textOf } from '../values.ts';

/** What pi puts in place of `/skill:name`. The arguments follow the closing tag. */
const SKILL_OPENING = /^<skill name="([^"\n]+)" location="[^"\n]+">\n/;
const SKILL_CLOSING = '\n</skill>';
/** What `pi @image.png` puts in the text beside the image. */
const IMAGE_FILE = /<file name="[^"\n]*">(?:\[Image[^<]*)?<\/file>\n?/g;
/** A line that pi appends about an image that it has resized or converted, after the extension has seen the prompt. */
const IMAGE_NOTE = /^\[Image(?::| converted| omitted).*\]$|^$/;

export function blocksOf(content: unknown): Fields[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content).map(fieldsOf);
}

export function textIn(content: unknown): string {
  return blocksOf(content)
    .flatMap(({ type, text }) => (type === 'text' && textOf(text)) || [])
    .join('\n');
}

/** What the user typed. */
export function promptOf(content: unknown): Pick<PromptFact, 'text' | 'origin'> {
  const lines = textIn(content).replace(IMAGE_FILE, '').split('\n');
  const typed = lines.slice(0, lines.findLastIndex((line) => !IMAGE_NOTE.test(line)) + 1).join('\n');
  const skill = SKILL_OPENING.exec(typed)?.[1];
  const end = typed.indexOf(SKILL_CLOSING);
  if (!skill || end < 0) return { text: typed || '[image]', origin: 'human' };
  return { text: `/skill:${skill} ${typed.slice(end + SKILL_CLOSING.length).trim()}`.trim(), origin: 'command' };
}

/** Whether the model ended its turn with this reply, and did not call a tool, fail or get interrupted. */
export function endsTurn({ stopReason }: Fields): boolean {
  return stopReason === 'stop' || stopReason === 'length';
}

export function resultOf({ content, isError }: Fields): CallResult {
  return { success: isError !== true, output: readableOutput(content) };
}
