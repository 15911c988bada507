import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Unreached } from '../../../../src-shared/operations/purge.ts';
import type { Paths } from '../../../base/paths.ts';
import { listProjects, type ProjectRow } from '../../store/projects/projects.ts';
import { withDatabase } from '../../store/upkeep/purge-rows.ts';
import type { UpkeepContext } from '../context.ts';
import { backupEntries, dataPlaces, otherPlaces } from './places.ts';
import type { PurgeTarget } from './steps.ts';

export interface Survey {
  rows: Record<string, number>;
  files: number;
  transcripts: string[];
  /** What cannot be read. */
  unreadable: Unreached[];
}

/** Counts what a purge would remove outside backups/. Refuses a string that Hypha could not work without. */
export async function surveyHome({ paths, log, jobs }: UpkeepContext, target: PurgeTarget): Promise<Survey> {
  log.flush();
  const swept = await jobs.run('sweep', { ...target, places: dataPlaces(paths), live: true, dryRun: true });
  if (swept.vital.length > 0) {
    throw new HyphaError(
      'invalid_input',
      `Nothing was changed: that string is part of an id, a state, a path rule or a project's folder (${[...new Set(swept.vital)].join(', ')}). ` +
        'Give more of it, or purge the project or session first.',
    );
  }
  return {
    rows: swept.rows,
    files: swept.files.length,
    transcripts: [...new Set(swept.transcripts)].filter((path) => existsSync(path)).sort(),
    unreadable: [...swept.unreached, ...swept.failed],
  };
}

/** The user's own files that hold a string: settings, tasks, keys, and any of `more`. */
export async function filesLeftAlone(
  { paths, jobs }: UpkeepContext,
  { strings }: PurgeTarget,
  more: string[],
): Promise<Unreached[]> {
  if (strings.length === 0) return [];
  const places = [...otherPlaces(paths), ...more];
  const only = { strings, sessions: [], projects: [], roots: [], spared: [] };
  const { files, failed } = await jobs.run('sweep', { ...only, places, live: true, dryRun: true });
  return [
    ...files.map((path) => ({ path, reason: 'It holds the string, and is yours to edit or delete.' })),
    ...failed,
  ];
}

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
