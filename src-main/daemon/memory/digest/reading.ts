import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Db } from '../../store/database.ts';
import * as digests from '../../store/digests.ts';
import { excerpt, firstOf, opening } from './excerpt.ts';

type Page = Pick<Output<'read_session'>, 'turns' | 'next'>;

// In characters. A page goes into a model's context, so it ends early rather than grow past this.
const ROOM_ON_A_PAGE = 12_000;
const LONGEST_LINE = 160;
const MOST_CALLS = 12;

function callLine({ tool_name, summary, success }: digests.Call): string {
  return `${opening(`${tool_name} ${summary}`, LONGEST_LINE)}${success === 0 ? ' (failed)' : ''}`;
}

/** The fewer turns are asked for, the more of each is given. */
export function readTurns(grove: Db, sessionId: string, from: number, limit: number): Page {
  const longest = ROOM_ON_A_PAGE / 2 / Math.min(limit + 1, 6);
  const turns: Page['turns'] = [];
  let room = ROOM_ON_A_PAGE;
  for (const { id, prompt_number, at, prompt, answer } of digests.turnsFrom(grove, sessionId, from, limit + 1)) {
    if (turns.length === limit) return { turns, next: prompt_number };
    const turn = {
      prompt_number,
      at,
      prompt: prompt && excerpt(prompt, longest),
      answer: answer && excerpt(answer, 2 * longest),
      calls: firstOf(digests.callsOfTurn(grove, id).map(callLine), MOST_CALLS),
    };
    room -= JSON.stringify(turn).length;
    if (room < 0 && turns.length > 0) return { turns, next: prompt_number };
    turns.push(turn);
  }
  return { turns, next: null };
}
