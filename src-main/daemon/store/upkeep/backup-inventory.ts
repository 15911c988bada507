import { createHash } from 'node:crypto';
import { hasTable, withReadOnly } from './backup-check.ts';
import { groveFile, grovesIn } from './backup-layout.ts';

/** Enough of a home's contents to tell what another one lacks. */
export interface Inventory {
  promptsBySession: Map<string, number>;
  /** By their text, because one that is noticed again gets another id. */
  spores: Set<string>;
  runs: Set<number>;
  unreadableGroves: string[];
}

export function takeInventory(root: string): Inventory {
  const found: Inventory = { promptsBySession: new Map(), spores: new Set(), runs: new Set(), unreadableGroves: [] };
  for (const grove of grovesIn(root)) {
    try {
      withReadOnly(groveFile(root, grove), (db) => {
        const sessions = db.all<{ id: string; prompts: number }>(
          'SELECT id, (SELECT count(*) FROM prompt_batches WHERE session_id = sessions.id) AS prompts FROM sessions',
        );
        for (const { id, prompts } of sessions) found.promptsBySession.set(id, prompts);
        const column = <Value>(name: string, table: string): Value[] =>
          hasTable(db, table)
            ? db.all<{ value: Value }>(`SELECT ${name} AS value FROM ${table}`).map((row) => row.value)
            : [];
        for (const text of column<string>('content', 'spores')) {
          found.spores.add(createHash('sha256').update(text).digest('base64'));
        }
        for (const id of column<number>('id', 'task_runs')) found.runs.add(id);
      });
    } catch {
      found.unreadableGroves.push(grove);
    }
  }
  return found;
}
