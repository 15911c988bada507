import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { listEntries } from '../db/journal.ts';
import { isProjectDeleted, listProjects, projectById } from '../projects/projects.ts';
import { hasTable, reading } from './backup-check.ts';
import { groveFile, readManifest, stateFile } from './backup-layout.ts';

/** The last good copy of a grove, which takes the place of its damaged file in a new backup. */
export interface StandIn {
  name: string;
  file: string;
  /** It holds what was stored before this moment. */
  as_of: string;
}

/** Throws if there is none that fits the home as it is now. */
export function findStandIn(paths: Paths, grove: string): StandIn {
  const [newest] = listFolder(paths.backups)
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(paths.backups, name))
    .filter((entry) => existsSync(groveFile(entry, grove)) && existsSync(stateFile(entry)))
    .flatMap((entry) => {
      const manifest = readManifest(entry);
      return manifest?.verified ? [{ entry, ...manifest }] : [];
    })
    .sort((a, b) => b.created_at.localeCompare(a.created_at));
  const refuse = (cause: string): Error => new Error(`${groveFile(paths.home, grove)} is damaged, and ${cause}.`);
  if (!newest) throw refuse('no backup has a copy to take its place');
  if (!hasSameProjects(newest.entry, paths.home, grove)) {
    throw refuse('its projects have changed since its last good copy. Restore a backup first');
  }
  const as_of = newest.damaged_groves.find(({ name }) => name === grove)?.as_of ?? newest.created_at;
  return { name: grove, file: groveFile(newest.entry, grove), as_of };
}

/** A project that has moved or been merged since would be in the new backup twice, or not at all. */
function hasSameProjects(backup: string, home: string, grove: string): boolean {
  return reading(stateFile(backup), (then) =>
    reading(stateFile(home), (now) => {
      if (hasTable(then, 'journal') && listEntries(then).length > 0) return false;
      return listProjects(then).every((was) => {
        const project = projectById(now, was.id);
        return project ? (project.grove === grove) === (was.grove === grove) : isProjectDeleted(now, was.id);
      });
    }),
  );
}
