import type { InlineAttachment, PromptFact } from '../facts.ts';
import { typedText } from '../typed-text.ts';
import { type Fields, fieldsOf, isFields, textOf } from '../values.ts';

export type Prompt = Pick<PromptFact, 'text' | 'origin' | 'attachments'>;

/** What an editor or the client puts in front of the user's words. */
const CONTEXT_BLOCK = /^\s*<(ide_[a-z_]+|system-reminder)>.*?<\/\1>\s*/s;
const INTERRUPT_MARKER = /^\[Request interrupted by user[^\]]*\]\s*$/;
const LEADING_TAG = /^\s*<([a-z-]+)>/;
const OUTPUT_TAG = /^(local-command-|bash-std)/;
const SUMMARY_PREFACE = /^This session is being continued from[^\n]*\n+/;
/** The model's notes to itself, which it then repeats in the summary. */
const SUMMARY_ANALYSIS = /^(?:Analysis:\n.*?\n)?Summary:\n/s;
const SUMMARY_CLOSING =
  /\n+(?:If you need specific details from before compaction|Please continue the conversation from where|Continue the conversation from where|Recent messages are preserved verbatim)[^\n]*(?:\n+[^\n]+){0,3}\s*$/;

/** A message's content is a string or a list of blocks. */
export function blocksOf(content: unknown): Fields[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return Array.isArray(content) ? content.filter(isFields) : [];
}

export function textsOf(blocks: Fields[]): string[] {
  return blocks.flatMap((block) => (block.type === 'text' && textOf(block.text)) || []);
}

/** A compaction's summary, without the instructions to the model around it. */
export function summaryIn(blocks: Fields[]): string {
  const text = withoutContext(withoutContext(textsOf(blocks).join('\n')).replace(SUMMARY_PREFACE, ''));
  return text.replace(SUMMARY_ANALYSIS, '').replace(SUMMARY_CLOSING, '').trim();
}

export function isInterruption(blocks: Fields[]): boolean {
  return textsOf(blocks).some((text) => INTERRUPT_MARKER.test(text));
}

/** A prompt as the transcript records it, with commands in tags. Null when nobody asked for anything. */
export function recordedPrompt(content: unknown): Prompt | null {
  const blocks = blocksOf(content);
  const text = textsOf(blocks)
    .map(withoutContext)
    .filter((part) => part !== '' && !INTERRUPT_MARKER.test(part))
    .join('\n');
  const attachments = blocks.flatMap(attachmentsOf);
  const prompt = text.trim() !== '' || attachments.length > 0 ? classify(text) : null;
  return prompt && attachments.length > 0 ? { ...prompt, attachments } : prompt;
}

/** A prompt as hooks and the queue see it, with commands still as they were typed. */
export function typedPrompt(content: unknown): Prompt | null {
  const prompt = recordedPrompt(content);
  if (prompt?.origin !== 'human') return prompt;
  if (prompt.text.startsWith('!')) return { ...prompt, ...shellEscape(prompt.text.slice(1)) };
  return { ...prompt, ...typedText(prompt.text) };
}

function classify(text: string): Prompt | null {
  const tag = LEADING_TAG.exec(text)?.[1] ?? '';
  if (OUTPUT_TAG.test(tag)) return null;
  if (tag === 'task-notification') return { text, origin: 'system' };
  if (tag === 'bash-input') return shellEscape(inside(text, tag));
  const name = tag.startsWith('command-') && inside(text, 'command-name');
  return name ? slashCommand(name, inside(text, 'command-args')) : { text, origin: 'human' };
}

function slashCommand(name: string, args: string): Prompt {
  // Early versions leave the slash out.
  return { text: `/${name.replace(/^\//, '')} ${args}`.trim(), origin: 'command' };
}

function shellEscape(command: string): Prompt {
  return { text: `!${command.trim()}`, origin: 'command' };
}

function inside(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start >= 0 && end > start ? text.slice(start + tag.length + 2, end).trim() : '';
}

function withoutContext(text: string): string {
  let rest = text;
  for (let block = CONTEXT_BLOCK.exec(rest); block; block = CONTEXT_BLOCK.exec(rest))
    rest = rest.slice(block[0].length);
  return rest;
}

function attachmentsOf(block: Fields): InlineAttachment[] {
  const source = fieldsOf(block.source);
  const base64 = source.type === 'base64' && textOf(source.data);
  return base64 ? [{ mediaType: textOf(source.media_type) ?? 'application/octet-stream', base64 }] : [];
}
