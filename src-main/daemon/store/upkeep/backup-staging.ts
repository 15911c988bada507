import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isSafeName } from '../../../base/paths.ts';
import { type Db, openDatabase } from '../db/database.ts';
import { GROVE_MIGRATIONS, STATE_MIGRATIONS } from '../migrations/index.ts';
import { checkCopy } from './backup-check.ts';
import { copyDurably } from './backup-files.ts';
import * as layout from './backup-layout.ts';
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

/** Throws unless `backup` has the database of every grove that `state` has sessions in. */
export function requireGroves(state: Db, backup: string): void {
  const groves = state.all<{ name: string; needed: number }>(
    `SELECT name, EXISTS (SELECT 1 FROM projects JOIN session_routes ON project_id = id WHERE grove = groves.name)
       AND NOT EXISTS (SELECT 1 FROM journal) AS needed
     FROM groves`,
  );
  for (const { name, needed } of groves) {
    if (!isSafeName(name)) throw new Error(`It lists a grove whose name cannot be a folder's: "${name}".`);
    const file = layout.groveFile(backup, name);
    if (needed && !existsSync(file)) throw new Error(`${file} is missing.`);
  }
}

export function withState<Result>(staged: string, work: (state: Db) => Result): Result {
  return withDatabase(layout.stateFile(staged), STATE_MIGRATIONS, work);
}

export function withGrove<Result>(staged: string, grove: string, work: (grove: Db) => Result): Result {
  return withDatabase(layout.groveFile(staged, grove), GROVE_MIGRATIONS, work);
}

function withDatabase<Result>(file: string, migrations: readonly string[], work: (db: Db) => Result): Result {
  // The backup is already the copy from before the migration.
  const needless = `${file}.before-migration`;
  const db = openDatabase({ file, migrations, backupFile: () => needless });
  try {
    rmSync(needless, { force: true });
    return work(db);
  } finally {
    db.close();
  }
}
