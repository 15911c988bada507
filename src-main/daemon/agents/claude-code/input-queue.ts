import * as z from 'zod';
import type { RowAt } from '../agent.ts';
import type { PromptFact } from '../facts.ts';
import { type Fields, fieldsOf, timeOf } from '../values.ts';
import { type Prompt, typedPrompt } from './prompts.ts';

const queuedItem = z.object({
  /** The offset of the item's `enqueue` row. */
  offset: z.int().min(0),
  /** `dequeue` makes it the next turn's prompt; `remove` hands it to the running turn. */
  left: z.object({ by: z.enum(['dequeue', 'remove']), at: z.string().optional() }).optional(),
});
type QueuedItem = z.output<typeof queuedItem>;

export const queueState = z.array(queuedItem);

// Nobody types this far ahead, and the saved state stays small.
const LONGEST_QUEUE = 50;

/**
 * Follows Claude Code's input queue. What leaves it is usually written again, as a user row or an attachment. Some
 * versions write nothing more for a prompt that joins the running turn, and then the queue's row is its only trace.
 */
interface Queue {
  apply(row: Fields, offset: number): void;
  /** Notes that a queued item has a row of its own, so that it is not reported twice. Returns when it was typed. */
  claim(prompt: Prompt, by: 'dequeue' | 'remove'): string | undefined;
  /** The prompts that joined the turn before `at` and were never claimed. */
  settle(at: string | undefined): PromptFact[];
  state(): QueuedItem[];
}

export function followQueue(saved: QueuedItem[], rowAt: RowAt): Queue {
  let items = saved;
  const rows = new WeakMap<QueuedItem, Fields>();

  function rowOf(item: QueuedItem): Fields {
    const row = rows.get(item) ?? fieldsOf(rowAt(item.offset));
    rows.set(item, row);
    return row;
  }

  function withText(candidates: QueuedItem[], prompt: Prompt | null): QueuedItem | undefined {
    return prompt ? candidates.find((item) => typedPrompt(rowOf(item).content)?.text === prompt.text) : undefined;
  }

  function unclaimedPrompt(item: QueuedItem): PromptFact[] {
    const row = rowOf(item);
    const prompt = typedPrompt(row.content);
    if (!prompt || prompt.origin === 'system') return [];
    const at = timeOf(row.timestamp);
    // Queue rows have no uuid.
    return [{ kind: 'prompt', key: `queued:${at}:${item.offset}`, at, midTurn: true, ...prompt }];
  }

  return {
    apply(row, offset) {
      const { operation } = row;
      const waiting = items.filter((item) => !item.left);
      if (operation === 'enqueue') {
        const item = { offset };
        rows.set(item, row);
        items = [...items, item].slice(-LONGEST_QUEUE);
      } else if (operation === 'dequeue' || operation === 'remove') {
        // Most rows do not say which item left, so take the oldest until a claim says otherwise.
        const item = withText(waiting, typedPrompt(row.content)) ?? waiting[0];
        if (item) item.left = { by: operation, at: timeOf(row.timestamp) };
      } else if (operation === 'popAll') {
        // The user took the queue back into the editor.
        items = items.filter((item) => item.left);
      }
    },
    claim(prompt, by) {
      const presumed = items.find((item) => item.left?.by === by);
      const actual = withText(items, prompt) ?? presumed;
      if (presumed && !actual?.left) presumed.left = undefined;
      items = items.filter((item) => item !== actual);
      return actual && timeOf(rowOf(actual).timestamp);
    },
    settle(at) {
      // Queue rows are written at once and others lag, so only a later time shows that no claim is coming.
      const gone = items.filter(({ left }) => left && (!at || !left.at || left.at < at));
      if (gone.length === 0) return [];
      items = items.filter((item) => !gone.includes(item));
      return gone.filter((item) => item.left?.by === 'remove').flatMap(unclaimedPrompt);
    },
    state: () => structuredClone(items),
  };
}
