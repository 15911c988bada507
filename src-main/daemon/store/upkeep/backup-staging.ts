import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';
import { removeFile } from '../../../base/files.ts';
import { isSafeName } from '../../../base/paths.ts';
import { isDamage, isEmptied, isMarkedDamaged } from '../db/damage.ts';
import { type Db, openDatabase, wrap } from '../db/database.ts';
import * as layout from '../db/home-layout.ts';
import { GROVE_MIGRATIONS, STATE_MIGRATIONS } from '../migrations/index.ts';
import type { Store } from '../store.ts';
import { createRecorder } from '../sync/outgoing.ts';
import { checkCopy } from './backup-check.ts';
import { copyDurably } from './backup-files.ts';
import { attachmentNames } from './relocation.ts';

interface StagingRequest {
  backup: string;
  home: string;
  /** An empty folder on the home's disk. */
  staged: string;
}

/**
 * Makes a copy of a backup that is ready to become the home: checked, and of today's format. The backup itself is
 * only read. Returns how many of its attachments are nowhere to be found.
 */
export function stageBackup({ backup, home, staged }: StagingRequest): number {
  function stage(fileIn: (root: string) => string, migrations: readonly string[]): void {
    // What a restore replaced may still have commits in its log.
    for (const suffix of ['', '-wal']) copyDurably(fileIn(backup) + suffix, fileIn(staged) + suffix);
    checkCopy(fileIn(staged), fileIn(backup), migrations);
  }

  const allAttachments = [backup, home].flatMap((root) =>
    layout.grovesIn(root).map((grove) => layout.attachmentsFolder(root, grove)),
  );

  function stageAttachment(grove: string, name: string): boolean {
    // A file is named by its content, so any will do for a grove that lacks it, as when its project was moving.
    const folders = [layout.attachmentsFolder(backup, grove), ...allAttachments];
    const target = join(layout.attachmentsFolder(staged, grove), name);
    return isSafeName(name) && folders.some((folder) => copyDurably(join(folder, name), target));
  }

  stage(layout.stateFile, STATE_MIGRATIONS);
  withState(staged, (state) => requireGroves(state, backup));
  for (const name of layout.SETTINGS_FILES) copyDurably(join(backup, name), join(staged, name));
  return layout.grovesIn(backup).flatMap((grove) => {
    stage((root) => layout.groveFile(root, grove), GROVE_MIGRATIONS);
    return withGrove(staged, grove, attachmentNames).filter((name) => !stageAttachment(grove, name));
  }).length;
}

/** Throws unless `backup` has the database of every grove that `state` has sessions or personal memory in. */
export function requireGroves(state: Db, backup: string): void {
  const groves = state.all<{ name: string; needed: number }>(
    `SELECT name, EXISTS (SELECT 1 FROM projects JOIN session_routes ON project_id = id WHERE grove = groves.name)
       AND NOT EXISTS (SELECT 1 FROM journal) AS needed
     FROM groves`,
  );
  for (const { name, needed } of groves) {
    if (!isSafeName(name)) throw new Error(`It lists a grove whose name cannot be a folder's: "${name}".`);
    const file = layout.groveFile(backup, name);
    if ((needed || name === PERSONAL_GROVE) && !existsSync(file)) throw new Error(`${file} is missing.`);
  }
}

export function withState<Result>(staged: string, work: (state: Db) => Result): Result {
  return withDatabase(layout.stateFile(staged), STATE_MIGRATIONS, work);
}

export function withGrove<Result>(staged: string, grove: string, work: (grove: Db) => Result): Result {
  return withDatabase(layout.groveFile(staged, grove), GROVE_MIGRATIONS, work);
}

/**
 * A read-only store on a folder that is laid out like the home. It leaves out each database that is known to be damaged
 * or is of another format, and is null if state.db is one of those.
 */
export function openCopy(root: string): Pick<Store, 'state' | 'groveNames' | 'withGrove' | 'close'> | null {
  const state = openReadable(layout.stateFile(root), STATE_MIGRATIONS);
  if (!state) return null;
  const groves = new Map<string, Db>();
  for (const name of layout.grovesIn(root)) {
    const db = openReadable(layout.groveFile(root, name), GROVE_MIGRATIONS);
    if (db) groves.set(name, db);
  }
  const recorder = createRecorder();
  const nextId = (): never => {
    throw new Error(`${root} is only to be read.`);
  };
  return {
    state,
    groveNames: () => [...groves.keys()],
    withGrove: (name, work) =>
      work({ ...(groves.get(name) as Db), name, attachments: layout.attachmentsFolder(root, name), nextId, recorder }),
    close() {
      for (const db of [state, ...groves.values()]) db.close();
    },
  };
}

function openReadable(file: string, migrations: readonly string[]): Db | null {
  if (!existsSync(file) || isEmptied(file) || isMarkedDamaged(file)) return null;
  const connection = new Sqlite(file, { readonly: true });
  try {
    if (connection.pragma('user_version', { simple: true }) === migrations.length) return wrap(connection);
  } catch (error) {
    if (!isDamage(error)) throw error;
  }
  connection.close();
  return null;
}

function withDatabase<Result>(file: string, migrations: readonly string[], work: (db: Db) => Result): Result {
  // The backup is already the copy from before the migration.
  const needless = `${file}.before-migration`;
  const db = openDatabase({ file, migrations, backupFile: () => needless });
  try {
    removeFile(needless);
    return work(db);
  } finally {
    db.close();
  }
}
