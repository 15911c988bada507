import type { Paths } from '../../base/paths.ts';
import { inspectIfSound } from '../store/capture/inspect.ts';
import type { Db } from '../store/db/database.ts';

/** Undefined when state.db is missing or unsound, which the database layer reports. */
export function peekState<Value>(paths: Paths, read: (state: Db) => Value): Value | undefined {
  return inspectIfSound(paths.stateDb, read);
}
