// Cursor's own databases, which it writes meanwhile. Each read is one short statement by an index, outside any
// transaction, so that none keeps Cursor waiting. They also hold its credentials, so only known keys are read.

import { LIMITS } from '../../../../src-shared/limits.ts';
import { decodeText } from '../../../base/text.ts';
import { openForeignDatabase } from '../foreign-database.ts';
import { parseOrKeep } from '../values.ts';

export interface Store {
  /** Both give the JSON under a key: undefined where there is none, and its text where it is damaged or too large. */
  record(key: string): unknown;
  item(key: string): unknown;
  /** Each chat's id, with a mark that changes when the chat does. No value is read for it. */
  chats(): { id: string; revision: string }[];
  [Symbol.dispose](): void;
}

const RECORDS = 'cursorDiskKV';

export function openStore(file: string): Store {
  const db = openForeignDatabase(file);

  const has = (table: string): boolean =>
    db.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').get(table) !== undefined;

  function readerOf(table: string): (key: string) => unknown {
    if (!has(table)) return () => undefined;
    const value = `iif(octet_length(value) > ${LIMITS.transcriptDocument.most}, 'too large', value)`;
    const select = db.prepare<[string], unknown>(`SELECT ${value} FROM ${table} WHERE key = ?`).pluck();
    return (key) => {
      const stored = select.get(key);
      return parseOrKeep(stored instanceof Uint8Array ? decodeText(stored) : stored) ?? undefined;
    };
  }

  function chats(): { id: string; revision: string }[] {
    if (!has(RECORDS)) return [];
    // ";" is the character after ":". A row that is written again gets a new rowid, or at least a new length.
    const keys = db.prepare(`SELECT key FROM ${RECORDS} WHERE key > 'composerData:' AND key < 'composerData;'`);
    const revision = db.prepare(
      `SELECT printf('%s/%d:%d:%d',
         (SELECT rowid || ':' || octet_length(value) FROM ${RECORDS} WHERE key = 'composerData:' || @id),
         total, newest, (SELECT octet_length(value) FROM ${RECORDS} WHERE rowid = newest))
       FROM (SELECT count(*) AS total, max(rowid) AS newest FROM ${RECORDS}
             WHERE key > 'bubbleId:' || @id || ':' AND key < 'bubbleId:' || @id || ';')`,
    );
    const ids = (keys.pluck().all() as string[]).map((key) => key.slice(key.indexOf(':') + 1));
    return ids.map((id) => ({ id, revision: revision.pluck().get({ id }) as string }));
  }

  try {
    return { record: readerOf(RECORDS), item: readerOf('ItemTable'), chats, [Symbol.dispose]: () => void db.close() };
  } catch (error) {
    db.close();
    throw error;
  }
}
