import type { AgentName } from '../../../src-shared/agents.ts';
import type { Injection, RecalledItem } from '../../../src-shared/operations/recall.ts';
import type { Db } from './database.ts';
import type { Grove } from './store.ts';

export type Occasion = 'start' | 'resume' | 'compaction' | 'prompt' | 'tool';

export interface InjectionRow {
  kind: Injection['kind'];
  occasion: Occasion;
  prompt_batch_id: number | null;
  delivery_id: string | null;
  at: string;
}

export interface ItemRow extends RecalledItem {
  batch_id: number | null;
}

export interface ToldItem extends Pick<ItemRow, 'spore_id' | 'batch_id'> {
  kind: Injection['kind'];
}

export interface SporeNote {
  id: number;
  type: string;
  pinned: 0 | 1;
  content: string;
  updated_at: string;
}

export interface TurnNote {
  id: number;
  prompt_number: number;
  started_at: string;
  prompt: string;
  answer: string | null;
}

export interface ThreadRow {
  id: string;
  agent: AgentName;
  last_event_at: string;
}

export interface Workplace {
  project_id: string;
  worktree: string | null;
  branch: string | null;
}

const SPORE_NOTES = `SELECT id, type, pinned, content, updated_at FROM spores WHERE project_id = ? AND status = 'active'`;

export function insertInjection(grove: Grove, sessionId: string, row: InjectionRow, items: ItemRow[]): void {
  const id = grove.nextId();
  grove.run(
    `INSERT INTO injections (id, session_id, prompt_batch_id, kind, occasion, delivery_id, at)
     VALUES (@id, @sessionId, @prompt_batch_id, @kind, @occasion, @delivery_id, @at)`,
    { ...row, id, sessionId },
  );
  for (const [position, item] of items.entries()) {
    grove.run(
      `INSERT INTO injection_items
         (injection_id, position, spore_id, source_session_id, source_batch_id, prompt_number, reason, text)
       VALUES (@id, @position, @spore_id, @session_id, @batch_id, @prompt_number, @reason, @text)`,
      { ...item, id, position },
    );
  }
}

export function injectionRows(db: Db, sessionId: string): (InjectionRow & { id: number })[] {
  return db.all(
    'SELECT id, kind, occasion, prompt_batch_id, delivery_id, at FROM injections WHERE session_id = ? ORDER BY id',
    sessionId,
  );
}

export function listInjections(db: Db, sessionId: string): Injection[] {
  return injectionRows(db, sessionId).map(({ id, kind, prompt_batch_id, at }) => {
    const items = db.all<RecalledItem>(
      `SELECT spore_id, source_session_id AS session_id, prompt_number,
         coalesce(text, '(removed)') AS text, coalesce(reason, 'Its source has been forgotten or deleted') AS reason
       FROM injection_items WHERE injection_id = ? ORDER BY position`,
      id,
    );
    return { id, kind, prompt_batch_id, at, items };
  });
}

export function toldItems(db: Db, sessionId: string): ToldItem[] {
  return db.all(
    `SELECT kind, spore_id, source_batch_id AS batch_id
     FROM injections JOIN injection_items ON injection_id = id WHERE injections.session_id = ?`,
    sessionId,
  );
}

export function pinnedSpores(db: Db, projectId: string, limit: number): SporeNote[] {
  return db.all(`${SPORE_NOTES} AND pinned = 1 ORDER BY updated_at DESC, id DESC LIMIT ?`, projectId, limit);
}

/** Fixes that Hypha noticed come last: they are many, and are told when their error comes back. */
export function recentSpores(db: Db, projectId: string, limit: number): SporeNote[] {
  return db.all(
    `${SPORE_NOTES} AND pinned = 0 ORDER BY error_signature IS NOT NULL, updated_at DESC, id DESC LIMIT ?`,
    projectId,
    limit,
  );
}

export function finishedThreads(db: Db, place: Workplace, limit: number): ThreadRow[] {
  return db.all(
    `SELECT id, agent, last_event_at FROM sessions
     WHERE project_id = @project_id AND worktree IS @worktree AND branch IS @branch
       AND status = 'completed' AND title IS NOT NULL
     ORDER BY last_event_at DESC LIMIT @limit`,
    { ...place, limit },
  );
}

/** A person's turns, newest first, with as much of each text as a note could show. */
export function lastTurns(db: Db, sessionId: string, limit: number): TurnNote[] {
  return db.all(
    `SELECT id, prompt_number, started_at, substr(user_prompt, 1, 2000) AS prompt, substr(response, 1, 2000) AS answer
     FROM prompt_batches WHERE session_id = ? AND origin = 'human' AND user_prompt != ''
     ORDER BY prompt_number DESC LIMIT ?`,
    sessionId,
    limit,
  );
}
