import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Injection, RecalledItem } from '../../../../src-shared/operations/recall.ts';
import type { Db } from '../db/database.ts';
import type { Grove } from '../store.ts';

export type Occasion = 'start' | 'resume' | 'compaction' | 'subagent' | 'prompt' | 'tool';

interface InjectionRow {
  kind: Injection['kind'];
  occasion: Occasion;
  prompt_batch_id: number | null;
  delivery_id: string | null;
  at: string;
}

export interface ItemRow extends RecalledItem {
  batch_id: number | null;
  /** Its spore is in the personal grove. */
  personal?: true;
}

export interface ToldItem extends Pick<ItemRow, 'spore_id' | 'session_id' | 'batch_id'> {
  kind: Injection['kind'];
}

export interface SporeNote {
  id: number;
  type: string;
  pinned: 0 | 1;
  content: string;
  updated_at: string;
  teammate: string | null;
  personal?: true;
}

/** SQL: the columns of a `SporeNote`. */
export const SPORE_NOTE = 'id, type, pinned, content, updated_at, teammate';

export interface Workplace {
  project_id: string;
  worktree: string | null;
  branch: string | null;
  /** Absent in a preview. */
  agent?: AgentName;
}

/** Who would be told a spore: the agent, unless it is a preview, and the folder of the project that it works in. */
export interface Audience {
  agent: AgentName | null;
  root: string;
}

/** SQL: whether a row of `spores` is a fix that Hypha noticed, which only its own error brings. */
export const IS_AUTOMATIC_FIX = "(author = 'hypha' AND type = 'fix')";
/** SQL: whether a row of `spores` may be told to an `Audience` unasked. An agent is not told what it loads by itself. */
export const IS_FOR_AUDIENCE = `(NOT routine AND NOT ${IS_AUTOMATIC_FIX}
  AND (loaded_by = @agent AND coalesce(loaded_in, @root) = @root) IS NOT TRUE)`;

export function insertInjection(grove: Grove, sessionId: string, row: InjectionRow, items: ItemRow[]): void {
  const id = grove.nextId();
  grove.run(
    `INSERT INTO injections (id, session_id, prompt_batch_id, kind, occasion, delivery_id, at)
     VALUES (@id, @sessionId, @prompt_batch_id, @kind, @occasion, @delivery_id, @at)`,
    { ...row, id, sessionId },
  );
  for (const [position, item] of items.entries()) {
    // No copy of a personal spore is kept in another grove, where forgetting it would not reach.
    const source = item.personal
      ? { personal_spore_id: item.spore_id, spore_id: null, text: null }
      : { personal_spore_id: null };
    grove.run(
      `INSERT INTO injection_items
         (injection_id, position, spore_id, personal_spore_id, source_session_id, source_batch_id, prompt_number, reason, text)
       VALUES (@id, @position, @spore_id, @personal_spore_id, @session_id, @batch_id, @prompt_number, @reason, @text)`,
      { ...item, ...source, id, position },
    );
  }
}

const INJECTION_ROWS = 'SELECT id, kind, occasion, prompt_batch_id, delivery_id, at FROM injections';

function injectionRows(db: Db, sessionId: string): (InjectionRow & { id: number })[] {
  return db.all(`${INJECTION_ROWS} WHERE session_id = ? ORDER BY id`, sessionId);
}

/** Not one of a subagent. */
export function lastBriefing(db: Db, sessionId: string): InjectionRow | undefined {
  const sql = `${INJECTION_ROWS} WHERE session_id = ? AND kind = 'briefing' AND occasion != 'subagent'
    ORDER BY id DESC LIMIT 1`;
  return db.get(sql, sessionId);
}

export function wasDeliveryAnswered(db: Db, sessionId: string, deliveryId: string): boolean {
  const sql = 'SELECT 1 FROM injections INDEXED BY injections_by_delivery WHERE delivery_id = ? AND session_id = ?';
  return db.get(sql, deliveryId, sessionId) !== undefined;
}

export function wasPromptAnswered(db: Db, batchId: number): boolean {
  return db.get("SELECT 1 FROM injections WHERE prompt_batch_id = ? AND occasion = 'prompt'", batchId) !== undefined;
}

/** `personalText` gives what a personal spore says today, unless it has been forgotten. */
export function listInjections(
  db: Db,
  sessionId: string,
  personalText: (id: number) => string | undefined,
): Injection[] {
  return injectionRows(db, sessionId).map(({ id, kind, prompt_batch_id, at }) => {
    const items = db
      .all<RecalledItem & { personal_spore_id: number | null }>(
        `SELECT spore_id, personal_spore_id, source_session_id AS session_id, prompt_number,
         coalesce(text, '(removed)') AS text, coalesce(reason, 'Its source has been forgotten or deleted') AS reason
       FROM injection_items WHERE injection_id = ? ORDER BY position`,
        id,
      )
      .map(({ personal_spore_id, ...item }) => {
        const text = personal_spore_id === null ? undefined : personalText(personal_spore_id);
        return text === undefined ? item : { ...item, spore_id: personal_spore_id, text };
      });
    return { id, kind, prompt_batch_id, at, items };
  });
}

/** What a subagent was told is not in the session's own context. */
export function toldItems(db: Db, sessionId: string): ToldItem[] {
  return db.all(
    `SELECT kind, coalesce(spore_id, personal_spore_id) AS spore_id, source_session_id AS session_id, source_batch_id AS batch_id
     FROM injections JOIN injection_items ON injection_id = id WHERE injections.session_id = ? AND occasion != 'subagent'`,
    sessionId,
  );
}

/** Not the fixes that Hypha noticed, which are told when their error comes back. A task's many spores come last. */
export function recentSpores(db: Db, projectId: string, audience: Audience, limit: number): SporeNote[] {
  return db.all(
    `SELECT ${SPORE_NOTE} FROM spores
     WHERE project_id = @projectId AND status = 'active' AND pinned = 0 AND ${IS_FOR_AUDIENCE}
     ORDER BY author IN ('task', 'imported'), updated_at DESC, id DESC LIMIT @limit`,
    { ...audience, projectId, limit },
  );
}
