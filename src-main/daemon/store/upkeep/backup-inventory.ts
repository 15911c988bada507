import { createHash } from 'node:crypto';
import type { RestoreReport } from '../../../../src-shared/operations/backups.ts';
import { groveFile, grovesIn } from '../db/home-layout.ts';
import { hasTable, withReadOnly } from './backup-check.ts';

/** Enough of a home's contents to tell what another one lacks. */
export interface Inventory {
  promptsBySession: Map<string, number>;
  callsBySession: Map<string, number>;
  /** By their text, because one that is noticed again gets another id. */
  spores: Set<string>;
  runs: Set<number>;
  unreadableGroves: string[];
}

export function takeInventory(root: string): Inventory {
  const found: Inventory = {
    promptsBySession: new Map(),
    callsBySession: new Map(),
    spores: new Set(),
    runs: new Set(),
    unreadableGroves: [],
  };
  for (const grove of grovesIn(root)) {
    try {
      withReadOnly(groveFile(root, grove), (db) => {
        const sessions = db.all<{ id: string; prompts: number; calls: number }>(
          `SELECT id, (SELECT count(*) FROM prompt_batches WHERE session_id = sessions.id) AS prompts,
             (SELECT count(*) FROM activities WHERE session_id = sessions.id) AS calls FROM sessions`,
        );
        for (const { id, prompts, calls } of sessions) {
          found.promptsBySession.set(id, prompts);
          found.callsBySession.set(id, calls);
        }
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

/** Counts what `other` has and `home` lacks. */
export function missingFrom(
  home: Inventory,
  other: Inventory,
  isDeleted: (sessionId: string) => boolean = () => false,
): RestoreReport['not_restored'] {
  const sessions = [...other.promptsBySession].filter(([id]) => !isDeleted(id));
  return {
    sessions: sessions.filter(([id]) => !home.promptsBySession.has(id)).length,
    prompts: sessions.reduce((sum, [id, had]) => sum + Math.max(0, had - (home.promptsBySession.get(id) ?? 0)), 0),
    spores: other.spores.difference(home.spores).size,
    runs: other.runs.difference(home.runs).size,
  };
}

/** The sessions of `one` of which `other` has not the same number of turns and calls. */
export function differingSessions(one: Inventory, other: Inventory): string[] {
  const differs = (id: string): boolean =>
    one.promptsBySession.get(id) !== other.promptsBySession.get(id) ||
    one.callsBySession.get(id) !== other.callsBySession.get(id);
  return [...one.promptsBySession.keys()].filter(differs);
}
