import type { RunWrite } from '../../../../src-shared/operations/runs.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';

/** `input` and `output` are JSON. */
export type WriteRow = Omit<RunWrite, 'input'> & { id: number; input: string; output: string | null };

export function writesOf(db: Db, runId: number): WriteRow[] {
  return db.all(
    'SELECT id, phase, item, tool, input, status, output FROM run_writes WHERE run_id = ? ORDER BY id',
    runId,
  );
}

export function enterWrite(grove: Grove, runId: number, write: Omit<WriteRow, 'id' | 'output'>): number {
  const id = grove.nextId();
  const sql = 'INSERT INTO run_writes VALUES (@id, @runId, @phase, @item, @tool, @input, @status, NULL)';
  grove.run(sql, { ...write, id, runId });
  return id;
}

export function confirmWrite(db: Db, id: number, output: string): void {
  db.run("UPDATE run_writes SET status = 'written', output = ? WHERE id = ?", output, id);
}

export function withdrawWrite(db: Db, id: number): void {
  db.run('DELETE FROM run_writes WHERE id = ?', id);
}
