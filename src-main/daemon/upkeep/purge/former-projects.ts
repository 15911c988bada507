import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Paths } from '../../../base/paths.ts';
import { listProjects, type ProjectRow } from '../../store/projects/projects.ts';
import { withDatabase } from '../../store/upkeep/purge-rows.ts';
import { backupEntries } from './places.ts';

/** The projects that backups list, among them those that have been deleted or merged since. */
export function projectsInBackups(paths: Paths): ProjectRow[] {
  const files = backupEntries(paths).map((entry) => join(entry, 'state.db'));
  return files.filter(existsSync).flatMap((file) => {
    try {
      return withDatabase(file, String, listProjects);
    } catch {
      // The purge itself names a database that cannot be read.
      return [];
    }
  });
}
