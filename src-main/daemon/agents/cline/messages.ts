// A message has Anthropic's content blocks, in both of Cline's stores.
import type { InlineAttachment, PromptFact } from '../facts.ts';
import { typedText } from '../typed-text.ts';
import { type Fields, fieldsOf, listOf, textOf } from '../values.ts';

const INPUT_TAG = /^<user_input\b[^>]*>|<\/user_input>$/g;
const MODE_NOTICE = /^<mode_notice>[^<]*<\/mode_notice>/;
const COMMAND = /^<user_command slash="([^"]+)">(.*)<\/user_command>$/s;
/** What Cline sends to start a run by itself. */
const OWN_PROMPT = /^(?:\[TASK RESUMPTION\]|The user approved switching to act mode\. Continue)/;

export function blocksOf(content: unknown): Fields[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content).map(fieldsOf);
}

export function textIn(blocks: Fields[]): string {
  return blocks
    .flatMap(({ type, text }) => (type === 'text' && textOf(text)) || [])
    .join('\n')
    .trim();
}

/** What the user typed, without Cline's wrapping. Null when the blocks hold neither text nor an image. */
export function typedIn(blocks: Fields[]): Pick<PromptFact, 'text' | 'origin'> | null {
  const text = textIn(blocks).replace(INPUT_TAG, '').trim().replace(MODE_NOTICE, '').trim();
  if (!text) return blocks.some(({ type }) => type === 'image') ? { text: '[image]', origin: 'human' } : null;
  const [, command, args] = COMMAND.exec(text) ?? [];
  if (command) return typedText(`/${command} ${args}`);
  return OWN_PROMPT.test(text) ? { text, origin: 'system' } : typedText(text);
}

/** Null for a message that only carries results, or a notice of Cline's or of a hook's. */
export function promptOf({ role, content, metadata }: Fields): Omit<PromptFact, 'kind'> | null {
  const blocks = blocksOf(content);
  const { userRunSpan, displayRole, kind } = fieldsOf(metadata);
  if (role !== 'user' || kind || displayRole === 'system') return null;
  // Notices span no run, and nor does what is typed during one.
  const midTurn = userRunSpan === 0;
  if (midTurn && !textIn(blocks).startsWith('<user_input')) return null;
  const typed = blocks.some(({ type }) => type === 'tool_result') ? null : typedIn(blocks);
  const attachments = blocks.flatMap(imageOf);
  return typed && { ...typed, ...(midTurn && { midTurn }), ...(attachments.length > 0 && { attachments }) };
}

function imageOf(block: Fields): InlineAttachment[] {
  const source = fieldsOf(block.source);
  const [mediaType, base64] = [textOf(block.mediaType ?? source.media_type), textOf(block.data ?? source.data)];
  return block.type === 'image' && mediaType && base64 ? [{ mediaType, base64 }] : [];
}
