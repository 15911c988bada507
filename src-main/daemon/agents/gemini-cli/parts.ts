import type { InlineAttachment, PromptFact } from '../facts.ts';
import { typedText } from '../typed-text.ts';
import { type Fields, fieldsOf, isFields, textOf } from '../values.ts';

/** What the client tells the model in the user's name. */
const CLIENT_TEXT =
  /^(<session_context>|<state_snapshot>|System: Please continue\.|Here is (a summary of changes in )?the user's editor context)/;
const SHELL_ESCAPE = /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced/s;
/** The files that a prompt names with "@" follow this line. */
const REFERENCED_FILES = '--- Content from referenced files ---';

/** Content is a string, one part, or a list of either. */
export function partsOf(content: unknown): Fields[] {
  return [content]
    .flat()
    .map((part) => (typeof part === 'string' ? { text: part } : part))
    .filter(isFields);
}

export function isPart(part: unknown): boolean {
  if (typeof part === 'string') return true;
  return isFields(part) && Object.keys(part).length > 0 && typeof (part.text ?? '') === 'string';
}

export function textIn(parts: Fields[]): string {
  return parts.map((part) => (part.thought ? '' : (textOf(part.text) ?? ''))).join('');
}

/** What the user typed, from a hook's prompt or a transcript's content. Null when the client wrote it all. */
export function promptOf(content: unknown): Pick<PromptFact, 'text' | 'origin' | 'attachments'> | null {
  const parts = partsOf(content);
  if (parts.some((part) => part.functionResponse)) return null;
  const [beforeFiles = ''] = withoutHookContext(textIn(parts)).split(REFERENCED_FILES, 1);
  const text = beforeFiles.trim();
  if (CLIENT_TEXT.test(text)) return null;
  const command = SHELL_ESCAPE.exec(text)?.[1];
  if (command) return { text: `!${command}`, origin: 'command' };
  const attachments = parts.flatMap(attachmentsOf);
  if (attachments.length > 0) return { ...typedText(text), attachments };
  return text === '' ? null : typedText(text);
}

/** What hooks inject, Hypha's included, is put before or after a prompt, and after a tool's output. */
export function withoutHookContext(text: string): string {
  return withoutElement(text, 'hook_context');
}

/** An element that is never closed stays. */
export function withoutElement(text: string, name: string): string {
  const [open, close] = [`<${name}>`, `</${name}>`];
  const [before = '', ...opened] = text.split(open);
  const rest = opened.map((piece) => {
    const end = piece.indexOf(close);
    return end === -1 ? open + piece : piece.slice(end + close.length);
  });
  return before + rest.join('');
}

function attachmentsOf(part: Fields): InlineAttachment[] {
  const { data, mimeType } = fieldsOf(part.inlineData);
  const base64 = textOf(data);
  return base64 ? [{ mediaType: textOf(mimeType) ?? 'application/octet-stream', base64 }] : [];
}
