import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src-main/daemon/store/db/database.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { inHome, runHook, spooled } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';

const FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
const open = (...migrations) =>
  openDatabase({ file: inHome('test.db'), migrations, backupFile: (version) => inHome('backups', `${version}.db`) });

function inspect(file) {
  const db = new Sqlite(file, { readonly: true });
  const found = {
    version: db.pragma('user_version', { simple: true }),
    notes: db.prepare('SELECT * FROM notes').all(),
  };
  db.close();
  return found;
}

function numberAs999(file) {
  const db = new Sqlite(file);
  db.pragma('user_version = 999');
  db.close();
  return readFileSync(file);
}

test('a database has WAL and foreign keys on', () => {
  const db = open(FIRST);
  expect([db.get('PRAGMA journal_mode'), db.get('PRAGMA foreign_keys')]).toEqual([
    { journal_mode: 'wal' },
    { foreign_keys: 1 },
  ]);
  db.close();
});

test('migrations run in order, after a backup', () => {
  open(FIRST).close();
  open(FIRST, 'ALTER TABLE notes ADD size INTEGER', 'UPDATE notes SET size = length(text)').close();
  expect(inspect(inHome('test.db'))).toEqual({ version: 3, notes: [{ text: 'kept', size: 4 }] });
  expect(inspect(inHome('backups', '1.db'))).toEqual({ version: 1, notes: [{ text: 'kept' }] });
});

test('a migration that fails leaves nothing half done', () => {
  open(FIRST).close();
  expect(() => open(FIRST, 'DELETE FROM notes; SELECT * FROM nowhere')).toThrow(/no such table: nowhere/);
  expect(inspect(inHome('test.db'))).toEqual({ version: 1, notes: [{ text: 'kept' }] });
});

test('a newer grove is refused untouched, with an alert, and events wait', async () => {
  const first = await startTestDaemon();
  await first.send(claudeSession('s1').start());
  await first.close();
  const file = join(first.paths.groves, 'default', 'hypha.db');
  const before = numberAs999(file);

  const second = await startTestDaemon();
  await runHook(claudeSession('s1').prompt('Hi', 't1'));
  expect(await second.alerts()).toContainEqual(
    expect.objectContaining({
      kind: 'database_unavailable',
      message: expect.stringContaining('newer Hypha (format 999'),
    }),
  );
  await second.close();
  expect(spooled()).toHaveLength(1);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test('a newer state.db stops the start, untouched', async () => {
  const first = await startTestDaemon();
  await first.close();
  const before = numberAs999(first.paths.stateDb);
  await expect(startTestDaemon()).rejects.toThrow(/newer Hypha/);
  expect(readFileSync(first.paths.stateDb).equals(before)).toBe(true);
});
