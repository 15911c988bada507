import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Paths } from '../../../base/paths.ts';
import type { Db } from '../db/database.ts';
import { isDeleted } from '../projects/projects.ts';
import { inspectIfSound } from './inspect.ts';

/** A deleted session has no project. */
export interface KnownSession {
  id: string;
  project_id: string | null;
  project_name: string | null;
}

// Enough to choose from, in one message.
const MOST_NAMED = 8;
const startsWith = (column: string): string => `${column} >= @start AND ${column} < @start || char(0x10ffff)`;

/** Whether this is the whole id of a session, even of one that was deleted or is kept out. */
export function isWholeSessionId(state: Db, id: string): boolean {
  const sql = `SELECT 1 FROM session_routes WHERE session_id = @id UNION ALL SELECT 1 FROM withheld WHERE session_id = @id`;
  return state.get(sql, { id }) !== undefined || isDeleted(state, id);
}

/**
 * The id of the one session that starts with `start`, among those that are `eligible`. With none it is `start`
 * itself, so that the caller reports an unknown session in its own way. With several it throws.
 */
export function completeSessionId(state: Db, start: string, eligible: (session: KnownSession) => boolean): string {
  const sessions = state
    .all<KnownSession>(
      `SELECT session_id AS id, project_id, name AS project_name
       FROM session_routes JOIN projects ON projects.id = project_id WHERE ${startsWith('session_id')}
       UNION ALL SELECT id, NULL, NULL FROM tombstones WHERE kind = 'session' AND ${startsWith('id')}
         AND id NOT IN (SELECT session_id FROM session_routes)
       ORDER BY 1`,
      { start },
    )
    .values()
    .filter(eligible)
    .take(MOST_NAMED + 1)
    .toArray();
  if (sessions.length <= 1) return sessions[0]?.id ?? start;
  const named = sessions.slice(0, MOST_NAMED).map(({ id, project_name }) => `${id} (${project_name ?? 'deleted'})`);
  const list = `${named.join(', ')}${sessions.length > MOST_NAMED ? ' and more' : ''}`;
  throw new HyphaError('invalid_input', `"${start}" is ambiguous: it starts the ids of ${list}. Give more of the id.`);
}

/** For the user's commands that work without the daemon. A state.db that cannot be read completes nothing. */
export function sessionIdInHome(paths: Paths, given: string): string {
  const complete = (state: Db): string =>
    isWholeSessionId(state, given) ? given : completeSessionId(state, given, ({ project_id }) => project_id !== null);
  return inspectIfSound(paths.stateDb, complete) ?? given;
}
