// The store opens state.db and the groves' databases, and holds all SQL on them, in a folder for each part above it.

import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PERSONAL_GROVE } from '../../../src-shared/operations/groves.ts';
import { type Clock, toIso } from '../../base/clock.ts';
import { movePath, orNothing, removeFolder } from '../../base/files.ts';
import type { Paths } from '../../base/paths.ts';
import { DamagedError } from './db/damage.ts';
import { type Db, openDatabase, openInMemory } from './db/database.ts';
import { createHealth, type Health } from './db/health.ts';
import { addEntry, listEntries } from './db/journal.ts';
import { createRowIds } from './db/row-ids.ts';
import { grovesOnDisk, rebuildLostState } from './lost-state.ts';
import { GROVE_MIGRATIONS, STATE_MIGRATIONS } from './migrations/index.ts';
import { linkOfGrove } from './sync/links.ts';
import { createRecorder, type Recorder, resumeRecording } from './sync/outgoing.ts';

export interface Grove extends Db {
  name: string;
  attachments: string;
  recorder: Recorder;
  nextId(): number;
}

/** A promise is refused: once it waits, the grove may be closed or renamed, or its project moved to another. */
export type Synchronous<Result> = Result & (Result extends PromiseLike<unknown> ? never : unknown);

export interface Store {
  /** While it is damaged every query throws, so that nothing is done without the record of what is withheld. */
  state: Db;
  health: Health;
  /** The groves' databases that had data and were not there at the start. Each begins again, empty. */
  missing: string[];
  groveNames(): string[];
  /** Lends a grove's database to `work`, which cannot be asynchronous. Throws when it cannot be opened. */
  withGrove<Result>(name: string, work: (grove: Grove) => Synchronous<Result>): Result;
  createGrove(name: string): void;
  /** Leaves a `rename` entry in the journal, for whatever else knows the grove by name. */
  renameGrove(name: string, to: string): void;
  removeGrove(name: string): void;
  close(): void;
}

// Many jobs visit every grove in turn, so one grove too many would have them all opened again for each visit.
// An open grove holds four descriptors, and this many leave half of the usual 1,024.
const MOST_OPEN_GROVES = 128;
// Only those used last keep their page cache, which grows to 16 MB.
const MOST_CACHING_GROVES = 8;

/** Puts the grove last. Returns the first, if there are too many. */
function markUsed(groves: Map<string, Grove>, grove: Grove, most: number): Grove | undefined {
  groves.delete(grove.name);
  groves.set(grove.name, grove);
  return groves.size > most ? groves.values().next().value : undefined;
}

export function openStore(paths: Paths, clock: Clock): Store {
  const rowIds = createRowIds(clock);
  const leastRecentFirst = new Map<string, Grove>();
  const caching = new Map<string, Grove>();
  const recorders = new Map<string, Recorder>();

  const health = createHealth();

  function open(file: string, migrations: readonly string[], heldData: () => boolean): Db {
    const backupFile = (version: number): string => {
      const entry = `${toIso(clock.now()).replaceAll(':', '-')}-before-migration-from-${version}`;
      return join(paths.backups, entry, relative(paths.home, file));
    };
    return health.open(file, () => openDatabase({ file, migrations, backupFile }), heldData);
  }

  const folderOf = (name: string): string => join(paths.groves, name);
  const fileOf = (name: string): string => join(folderOf(name), 'hypha.db');
  const hasGroves = (): boolean => grovesOnDisk(paths).length > 0;

  function hasData(grove: string): boolean {
    if (grove === PERSONAL_GROVE) return state.get('SELECT 1 FROM projects WHERE grove = ?', grove) !== undefined;
    const sql = 'SELECT 1 FROM projects JOIN session_routes ON project_id = projects.id WHERE grove = ? LIMIT 1';
    // While a project or a renamed grove is on its way here, its sessions are still elsewhere.
    const isArriving = listEntries(state).some(({ kind }) => kind === 'move' || kind === 'rename');
    return state.get(sql, grove) !== undefined && !isArriving;
  }

  /** Opens state.db, which is small enough to check whole, so that damage is known before anything is built. */
  function openState(): Db | DamagedError {
    let db: Db | undefined;
    try {
      db = open(paths.stateDb, STATE_MIGRATIONS, hasGroves);
      health.verify(db);
      return db;
    } catch (error) {
      db?.close();
      if (error instanceof DamagedError) return error;
      throw error;
    }
  }

  /** The list of groves changes first, so after a kill the folder may still have its old name. */
  function followRename(name: string): void {
    const entry = listEntries(state).find(({ kind, target }) => kind === 'rename' && target === name);
    if (entry && existsSync(folderOf(entry.grove)) && !existsSync(folderOf(name))) {
      movePath(folderOf(entry.grove), folderOf(name));
    }
  }

  function openGrove(name: string): Grove {
    followRename(name);
    const db = open(fileOf(name), GROVE_MIGRATIONS, () => hasData(name));
    const recorder = recorders.get(name) ?? createRecorder();
    recorders.set(name, recorder);
    const grove = { ...db, name, attachments: join(paths.groves, name, 'attachments'), recorder, nextId: rowIds.next };
    try {
      noteRowIds(db);
      resumeRecording(grove, () => linkOfGrove(state, name)?.id, clock);
    } catch (error) {
      db.close();
      throw error;
    }
    return grove;
  }

  function noteRowIds(db: Db): void {
    for (const table of [
      'prompt_batches',
      'activities',
      'remarks',
      'attachments',
      'spores',
      'spore_sources',
      'spore_revisions',
      'spore_proposals',
      'spore_anchors',
      'skills',
      'injections',
      'canopy_entries',
      'task_runs',
      'agent_runs',
      'run_turns',
      'run_writes',
    ]) {
      rowIds.seen(db.get<{ id: number | null }>(`SELECT max(id) AS id FROM ${table}`)?.id ?? 0);
    }
  }

  function release(name: string): void {
    leastRecentFirst.get(name)?.close();
    leastRecentFirst.delete(name);
    caching.delete(name);
  }

  function dropCache({ name, run }: Grove): void {
    caching.delete(name);
    // A damaged grove refuses it, which is no concern of the one that is being used.
    orNothing(() => run('PRAGMA shrink_memory'));
  }

  rebuildLostState(paths);
  const opened = openState();
  const state = opened instanceof DamagedError ? health.standIn(paths.stateDb, openInMemory(STATE_MIGRATIONS)) : opened;
  const groveNames = (): string[] =>
    state.all<{ name: string }>('SELECT name FROM groves ORDER BY name').map((row) => row.name);
  const missing = groveNames()
    .filter((name) => !existsSync(fileOf(name)) && hasData(name))
    .map(fileOf);
  let closed = false;

  function grove(name: string): Grove {
    if (closed) throw new Error('The store is closed');
    health.refuseIfDamaged(paths.stateDb);
    health.refuseIfDamaged(fileOf(name));
    const opened = leastRecentFirst.get(name) ?? openGrove(name);
    const toClose = markUsed(leastRecentFirst, opened, MOST_OPEN_GROVES);
    if (toClose) release(toClose.name);
    const toShrink = markUsed(caching, opened, MOST_CACHING_GROVES);
    if (toShrink) dropCache(toShrink);
    return opened;
  }

  return {
    state,
    health,
    missing,
    groveNames,
    withGrove: (name, work) => work(grove(name)),
    createGrove: (name) => void state.run('INSERT INTO groves (name) VALUES (?)', name),
    renameGrove(name, to) {
      release(name);
      state.transaction(() => {
        state.run('UPDATE groves SET name = ? WHERE name = ?', to, name);
        addEntry(state, { kind: 'rename', grove: name, project_id: null, target: to });
      });
      followRename(to);
    },
    removeGrove(name) {
      release(name);
      removeFolder(folderOf(name));
      health.forget(fileOf(name));
      state.run('DELETE FROM groves WHERE name = ?', name);
    },
    close() {
      closed = true;
      for (const name of [...leastRecentFirst.keys()]) release(name);
      state.close();
      health.close();
    },
  };
}
