import { crc32 } from 'node:zlib';
import * as z from 'zod';
import type { RowAt } from '../agent.ts';
import type { TitleFact } from '../facts.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import type { Tree } from './rewinds.ts';

/** The kinds of row that name a session, and the field that holds the name. The first kind that is found wins. */
const TITLE_FIELDS = { 'custom-title': 'customTitle', 'ai-title': 'aiTitle', summary: 'summary' };
// A file begins with the summaries of a few other sessions.
const MOST_AWAITED = 50;

export const titlesState = z.object({
  /** By kind: where the latest row is. */
  offsets: z.record(z.string(), z.int().min(0)).default({}),
  /** Summaries of a row that has not been seen. */
  awaited: z.array(z.object({ leaf: z.int(), offset: z.int().min(0) })).default([]),
});

interface Titles {
  add(row: Fields, offset: number): void;
  best(): TitleFact[];
}

/** Claude Code files a summary under whichever session is open, so one counts only if its `leafUuid` is a row here. */
export function followTitles(state: z.output<typeof titlesState>, tree: Tree, rowAt: RowAt): Titles {
  return {
    add({ type, uuid, leafUuid }, offset) {
      if (type === 'custom-title' || type === 'ai-title' || (type === 'summary' && tree.holds(leafUuid))) {
        state.offsets[type] = offset;
      } else if (type === 'summary' && typeof leafUuid === 'string') {
        state.awaited = [...state.awaited, { leaf: crc32(leafUuid), offset }].slice(-MOST_AWAITED);
      } else if (typeof uuid === 'string') {
        const summary = state.awaited.findLast(({ leaf }) => leaf === crc32(uuid));
        if (summary) state.offsets.summary = summary.offset;
      }
    },
    best() {
      for (const [kind, field] of Object.entries(TITLE_FIELDS)) {
        const offset = state.offsets[kind];
        const text = offset !== undefined && textOf(fieldsOf(rowAt(offset))[field]);
        // When the request for a summary fails, its error is filed in its place.
        if (text && !text.startsWith('API Error')) return [{ kind: 'title', text }];
      }
      return [];
    },
  };
}
