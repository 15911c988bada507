import { readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { systemClock } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { restoreAlone } from '../../src-main/daemon/restore-alone.ts';
import { CLI_ENTRY } from './process.ts';

/** As `hypha restore` does it when no Hypha is running. */
export const restoreStopped = (path: string, { wholly = false, env = process.env } = {}) =>
  restoreAlone({ env, clock: systemClock, install: describeInstall(CLI_ENTRY) }, path, wholly);

/** Overwrites one table's first page in a closed database, which still opens. */
export function damageTable(file: string, table: string) {
  const db = new Sqlite(file);
  const size = db.pragma('page_size', { simple: true }) as number;
  const page = db.prepare('SELECT rootpage FROM sqlite_schema WHERE name = ?').pluck().get(table) as number;
  db.close();
  writeFileSync(file, readFileSync(file).fill(0xab, (page - 1) * size, page * size));
}
