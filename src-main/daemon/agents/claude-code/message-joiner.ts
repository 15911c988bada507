import * as z from 'zod';
import type { RowAt } from '../agent.ts';
import { fieldsOf } from '../values.ts';
import { blocksOf, textsOf } from './prompts.ts';

export const messageState = z.object({ id: z.string().optional(), offsets: z.array(z.int().min(0)) });
type MessageState = z.output<typeof messageState>;

// Keeps the saved state small. Only a gateway that gives every message the same id reaches this many rows.
const MOST_ROWS = 100;

/** An assistant message is written one block a row. This joins the text of rows that share its id. */
interface MessageJoiner {
  /** Takes a row's text, and gives the message's text so far. */
  add(id: string | undefined, texts: string[], offset: number): string;
  text(): string;
  reset(): void;
  state(): MessageState;
}

export function joinMessages(saved: MessageState, rowAt: RowAt): MessageJoiner {
  let { id, offsets } = saved;
  let parts: string[] | undefined;

  function reset(): void {
    id = undefined;
    offsets = [];
    parts = [];
  }

  function textAt(offset: number): string {
    return paragraphs(textsOf(blocksOf(fieldsOf(fieldsOf(rowAt(offset)).message).content)));
  }

  return {
    add(messageId, texts, offset) {
      if (!messageId || messageId !== id || offsets.length === MOST_ROWS) reset();
      id = messageId;
      parts ??= offsets.map(textAt);
      const text = paragraphs(texts);
      // A row may be written twice.
      if (text !== parts.at(-1)) {
        parts.push(text);
        offsets = [...offsets, offset];
      }
      return paragraphs(parts);
    },
    text: () => paragraphs(parts ?? offsets.map(textAt)),
    reset,
    state: () => ({ id, offsets }),
  };
}

function paragraphs(texts: string[]): string {
  return texts.join('\n\n');
}
