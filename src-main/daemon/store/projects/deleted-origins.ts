import { hash } from 'node:crypto';
import type { Db } from '../db/database.ts';
import { listProjects, type ProjectRow } from './projects.ts';

type Origin = Pick<ProjectRow, 'root' | 'remote'>;

const byPath = ({ root, remote }: Origin): string => hash('sha256', `${root}\n${remote}`);
const byRemote = ({ remote }: Origin): string[] => (remote ? [hash('sha256', remote)] : []);

/** Call it once the project is off the list. Deleting one clone of several says nothing about their remote. */
export function markOriginDeleted(state: Db, project: Origin, at: string): void {
  const hasClone = listProjects(state).some(({ remote }) => remote === project.remote);
  for (const key of [byPath(project), ...(hasClone ? [] : byRemote(project))]) {
    state.run('INSERT OR REPLACE INTO deleted_origins VALUES (?, ?)', key, at);
  }
}

/** When a project from any of these was last deleted. Empty, and so before every time, if none was. */
export function originDeletedAt(state: Db, origins: Origin[]): string {
  const keys = JSON.stringify(origins.flatMap((origin) => [byPath(origin), ...byRemote(origin)]));
  const sql = 'SELECT max(at) AS at FROM deleted_origins WHERE hash IN (SELECT value FROM json_each(?))';
  return state.get<{ at: string | null }>(sql, keys)?.at ?? '';
}
