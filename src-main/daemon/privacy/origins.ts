import { hash } from 'node:crypto';
import type { ProjectRow } from '../store/projects/projects.ts';
import type { Tombstones } from './tombstones.ts';

type Origin = Pick<ProjectRow, 'root' | 'remote'>;

const byPath = ({ root, remote }: Origin): string => hash('sha256', `${root}\n${remote}`);
const byRemote = ({ remote }: Origin): string[] => (remote ? [hash('sha256', remote)] : []);

/** The ids of a deleted origin's tombstones. Deleting one clone of several says nothing about their remote. */
export function originIds(origin: Origin, remaining: Origin[]): string[] {
  const hasClone = remaining.some(({ remote }) => remote === origin.remote);
  return [byPath(origin), ...(hasClone ? [] : byRemote(origin))];
}

/** When a project from any of these was last deleted. Empty, and so before every time, if none was. */
export function originDeletedAt(tombstones: Tombstones, origins: Origin[]): string {
  const times = origins.flatMap((origin) => originIds(origin, [])).map((id) => tombstones.find('origin', id));
  return times.reduce((latest, each) => (each && each.deleted_at > latest ? each.deleted_at : latest), '');
}
