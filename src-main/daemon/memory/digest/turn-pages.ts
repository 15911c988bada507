import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Remark } from '../../../../src-shared/operations/sessions.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import { remarksOfTurn } from '../../store/capture/remarks.ts';
import type { Db } from '../../store/db/database.ts';
import * as digests from '../../store/memory/digests.ts';
import { excerpt, firstOf, opening } from './excerpt.ts';

type Page = Pick<Output<'read_session'>, 'turns' | 'next'>;

// In characters. A page goes into a model's context, so it ends early rather than grow past this.
const ROOM_ON_A_PAGE = 12_000;
const LONGEST_LINE = 160;
const MOST_CALLS = 12;
const MOST_FILES = 20;
const SHORTEST_REMARK = 200;

function callLine(call: digests.Call): string {
  const { tool_name, summary, file_paths, success, refused } = call;
  const files = file_paths && firstOf(pathsOfCall(call), MOST_FILES).map((path) => opening(path, LONGEST_LINE));
  const line = files ? `${tool_name} ${files.join(', ')}` : opening(`${tool_name} ${summary}`, LONGEST_LINE);
  return `${line}${refused ? ' (refused)' : success === 0 ? ' (failed)' : ''}`;
}

/** A turn's remarks in about `room` characters. Short ones, as the user's own are, stay whole, and long ones share the rest. */
export function remarksWithin(grove: Db, batchId: number, room: number): Pick<Remark, 'kind' | 'text'>[] | undefined {
  const remarks = remarksOfTurn(grove, batchId);
  let left = room;
  remarks
    .toSorted((a, b) => a.text.length - b.text.length)
    .forEach((remark, done) => {
      remark.text = excerpt(remark.text, Math.max(SHORTEST_REMARK, left / (remarks.length - done)));
      left -= remark.text.length;
    });
  return remarks.length > 0 ? remarks : undefined;
}

/** The fewer turns are asked for, the more of each is given. */
export function readTurns(grove: Db, sessionId: string, from: number, limit: number): Page {
  const longest = ROOM_ON_A_PAGE / 2 / Math.min(limit + 1, 6);
  const turns: Page['turns'] = [];
  let room = ROOM_ON_A_PAGE;
  for (const { id, prompt_number, at, prompt, answer, rewound } of digests.turnsFrom(
    grove,
    sessionId,
    from,
    limit + 1,
  )) {
    if (turns.length === limit) return { turns, next: prompt_number };
    const turn: Page['turns'][number] = {
      prompt_number,
      at,
      rewound: rewound ? true : undefined,
      prompt: prompt && excerpt(prompt, longest),
      answer: answer && excerpt(answer, 2 * longest),
      calls: firstOf(digests.callsOfTurn(grove, id).map(callLine), MOST_CALLS),
      remarks: remarksWithin(grove, id, 3 * longest),
    };
    room -= JSON.stringify(turn).length;
    if (room < 0 && turns.length > 0) return { turns, next: prompt_number };
    turns.push(turn);
  }
  return { turns, next: null };
}
