// A session's rows form a tree by `parentId`. With /tree the user goes on from any row, on any branch.
import * as z from 'zod';
import { type Fields, textOf } from '../values.ts';

// The saved state stays small. A move to a row that is no longer known marks no turn.
const RECENT_TURNS = 100;
const LAST_ROWS_OF_TURN = 12;

const turn = z.object({
  /** Its prompt's key. The rows before the first prompt are a turn with an empty key. */
  key: z.string(),
  offset: z.int().min(0),
  /** The key of the turn that it grew from. */
  after: z.string().optional(),
  rows: z.array(z.string()),
});
type Turn = z.output<typeof turn>;

export const branchesState = z
  .object({ turns: z.array(turn), current: z.string() })
  .default(() => ({ turns: [{ key: '', offset: 0, rows: [] }], current: '' }));

interface Branches {
  /** Whether the row has been written before. */
  holds(row: Fields): boolean;
  /** Goes to the turn that holds the row's parent. Gives the turns that this leaves, and those that it returns to. */
  moveTo(row: Fields): { left: Turn[]; rejoined: Turn[] };
  beginTurn(key: string, offset: number): void;
  /** Adds the row to the current turn. */
  add(row: Fields): void;
}

export function followBranches(state: z.output<typeof branchesState>): Branches {
  const holder = (id: unknown): Turn | undefined => state.turns.findLast(({ rows }) => rows.some((row) => row === id));

  /** A turn and those that led to it. Each is stored after the one that it grew from. */
  function lineOf(last: string): Turn[] {
    let wanted: string | undefined = last;
    return state.turns.toReversed().filter(({ key, after }) => {
      if (!key || key !== wanted) return false;
      wanted = after;
      return true;
    });
  }

  return {
    holds: ({ id }) => holder(id) !== undefined,
    moveTo({ parentId }) {
      const target = parentId === null ? '' : (holder(parentId)?.key ?? state.current);
      if (target === state.current) return { left: [], rejoined: [] };
      const [from, to] = [lineOf(state.current), lineOf(target)];
      state.current = target;
      return { left: from.filter((each) => !to.includes(each)), rejoined: to.filter((each) => !from.includes(each)) };
    },
    beginTurn(key, offset) {
      state.turns = [...state.turns, { key, offset, after: state.current, rows: [] }].slice(-RECENT_TURNS);
      state.current = key;
    },
    add(row) {
      const id = textOf(row.id);
      const current = state.turns.findLast(({ key }) => key === state.current);
      if (id && current) current.rows = [...current.rows, id].slice(-LAST_ROWS_OF_TURN);
    },
  };
}
