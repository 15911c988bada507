// Which turns, remarks and spores have been embedded. While a model is chosen, triggers queue what is added or changed.
import type { Db } from '../db/database.ts';
import { type PassageKind, VECTOR_SOURCES, type VectorOwner, type VectorSource } from './vectors.ts';

export type EmbeddingState = 'waiting' | 'done' | 'set_aside' | 'withheld';
export type Texts = Partial<Record<PassageKind, string | null>>;

export interface QueuedText extends VectorOwner {
  project_id: string;
}

const SOURCES: Record<VectorSource, { table: string; at: string; texts: string }> = {
  spore: { table: 'spores', at: 'updated_at', texts: "iif(status = 'active' AND NOT routine, content, NULL) AS spore" },
  batch: {
    table: 'prompt_batches',
    at: 'started_at',
    // A command that the agent did not answer, such as /clear, says nothing. An answer changes until its turn ends.
    texts: `iif(NOT rewound AND (origin = 'human' OR origin = 'command' AND response != ''), user_prompt, NULL) AS prompt,
      iif(NOT rewound AND status != 'active', response, NULL) AS answer`,
  },
  remark: {
    table: 'remarks',
    at: 'at',
    texts: Object.entries({ plan: "'plan', 'rejected_plan'", decision: "'decision'", correction: "'correction'" })
      .map(
        ([kind, stored]) => `iif(kind IN (${stored})
          AND NOT EXISTS (SELECT 1 FROM prompt_batches WHERE id = prompt_batch_id AND rewound), text, NULL) AS ${kind}`,
      )
      .join(', '),
  },
};

/** With another model than before, every text is to be listed again. With null, nothing is queued any more. */
export function setQueueModel(db: Db, model: string | null): void {
  const before = db.get<{ model: string }>('SELECT model FROM search_embedding_sources')?.model ?? null;
  if (before === model) return;
  db.transaction(() => {
    db.run('DELETE FROM search_embedding_sources');
    for (const source of model ? VECTOR_SOURCES : [])
      db.run('INSERT INTO search_embedding_sources VALUES (?, ?, ?)', source, model, Number.MAX_SAFE_INTEGER);
  });
}

/** Queues some of the texts that are older than the choice of model. Returns whether more may be left. */
export function listTexts(db: Db, limit: number): boolean {
  const unlisted = db.get<{ source: VectorSource; listed_from: number }>(
    'SELECT source, listed_from FROM search_embedding_sources WHERE listed_from > 0',
  );
  if (!unlisted) return false;
  const { table, at } = SOURCES[unlisted.source];
  db.transaction(() => {
    const listed = db.all<{ id: number }>(
      `INSERT INTO search_embedding_texts
       SELECT @source, id, 'waiting', ${at} FROM ${table} WHERE id < @listed_from ORDER BY id DESC LIMIT @limit
       ON CONFLICT DO UPDATE SET state = 'waiting' RETURNING source_id AS id`,
      { ...unlisted, limit },
    );
    const lowest = listed.length < limit ? 0 : Math.min(...listed.map(({ id }) => id));
    db.run('UPDATE search_embedding_sources SET listed_from = ? WHERE source = ?', lowest, unlisted.source);
  });
  return true;
}

/** Queues some of the texts that were set aside or withheld. Returns whether there were any. */
export function requeueSkipped(db: Db, limit: number): boolean {
  const sql = `UPDATE search_embedding_texts SET state = 'waiting' WHERE (source, source_id) IN
    (SELECT source, source_id FROM search_embedding_texts
     WHERE state != 'done' AND state IN ('set_aside', 'withheld') LIMIT ?)`;
  return db.run(sql, limit) > 0;
}

/** Newest first. */
export function waitingTexts(db: Db, limit: number): QueuedText[] {
  return db.all(
    `SELECT queued.source, source_id AS id, sessions.id AS session_id,
       coalesce(sessions.project_id, spores.project_id) AS project_id
     FROM search_embedding_texts AS queued
     LEFT JOIN prompt_batches AS batch ON queued.source = 'batch' AND batch.id = source_id
     LEFT JOIN remarks ON queued.source = 'remark' AND remarks.id = source_id
     LEFT JOIN spores ON queued.source = 'spore' AND spores.id = source_id
     LEFT JOIN sessions ON sessions.id = coalesce(batch.session_id, remarks.session_id)
     WHERE state != 'done' AND state = 'waiting' ORDER BY queued.at DESC LIMIT ?`,
    limit,
  );
}

/** What is to be embedded of a row. Undefined once the row has gone. */
export function textsOf(db: Db, { source, id }: VectorOwner): Texts | undefined {
  const { table, texts } = SOURCES[source];
  return db.get(`SELECT ${texts} FROM ${table} WHERE id = ?`, id);
}

export function setEmbeddingState(db: Db, { source, id }: VectorOwner, state: EmbeddingState): void {
  db.run('UPDATE search_embedding_texts SET state = ? WHERE source = ? AND source_id = ?', state, source, id);
}

export interface TextCount {
  source: VectorSource;
  state: EmbeddingState;
  texts: number;
}

/** Triggers keep these counts. Those left by another model count as waiting until every text is listed again. */
export function countTexts(db: Db, model: string): TextCount[] {
  return db.all(
    `SELECT source, iif(model = ? AND listed_from = 0, state, 'waiting') AS state, texts
     FROM search_embedding_counts LEFT JOIN search_embedding_sources USING (source) WHERE texts > 0`,
    model,
  );
}

/** Whether any text waits for `model`, or has yet to be listed for it. */
export function hasTextsLeft(db: Db, model: string): boolean {
  const listed = db.all('SELECT 1 FROM search_embedding_sources WHERE model = ? AND listed_from = 0', model);
  return listed.length < VECTOR_SOURCES.length || countTexts(db, model).some(({ state }) => state === 'waiting');
}
