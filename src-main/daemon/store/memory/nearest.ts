import { unit as unitVector } from '../../../base/vectors.ts';
import { type Db, openForReading } from '../db/database.ts';
import { filterValues, passesFilter, type SearchFilter } from './search-filter.ts';
import type { Kind } from './search-index.ts';
import { type PassagePlace, signsOf } from './vectors.ts';

export interface NearestQuery {
  file: string;
  projectIds: string[];
  model: string;
  embedding: Float32Array;
  kinds: readonly Kind[];
  filter?: SearchFilter;
}

/** A text, at the position of its nearest passage. */
export interface Neighbour extends PassagePlace {
  id: number;
  session_id: string | null;
  /** A cosine: 1 is the same meaning. */
  similarity: number;
}

type StoredPassage = Omit<Neighbour, 'similarity'> & { vector: Uint8Array };

// One passage may mention a subject in passing, so what its whole session is about counts too.
const SESSION_SHARE = 0.3;
// Signs only estimate a cosine, so many more sessions are read than a ranking uses.
const SESSIONS_READ = 80;
// Few sessions may have the kind that is asked for.
const MOST_SESSIONS_TRIED = 1000;
export const MOST_NEIGHBOURS = 400;
const IN_PROJECTS = 'project_id IN (SELECT value FROM json_each(@projects))';
const SESSION_MAY_PASS = `EXISTS (SELECT 1 FROM sessions WHERE id = summed.session_id
    AND (@agent IS NULL OR agent = @agent) AND (@since IS NULL OR last_event_at >= @since)
    AND (@until IS NULL OR started_at <= @until))
  AND (@file IS NULL OR EXISTS (SELECT 1 FROM prompt_batches AS turn
    WHERE turn.session_id = summed.session_id AND ${passesFilter('batch', 'turn.id')}))`;
const PASSAGE_PASSES = `iif(stored.source = 'batch',
  ${passesFilter('batch', 'stored.source_id')}, ${passesFilter('remark', 'stored.source_id')})`;

const inSession = (passage: number, session: number): number => passage + SESSION_SHARE * (session - passage);

/** `unit` has length 1. A vector of zeros is near nothing. */
function cosine(unit: Float32Array, vector: Uint8Array): number {
  let product = 0;
  let squares = 0;
  for (let index = 0; index < unit.length; index++) {
    const signed = ((vector[index] as number) << 24) >> 24;
    product += signed * (unit[index] as number);
    squares += signed * signed;
  }
  return product / Math.sqrt(squares) || 0;
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** How many signs differ between the query and the passage that is most like it. */
function fewestDifferences(query: Int32Array, signs: Uint8Array): number {
  const words = new DataView(signs.buffer, signs.byteOffset, signs.length);
  let fewest = query.length * 32;
  for (let at = 0; at < signs.length; ) {
    let differences = 0;
    for (let index = 0; index < query.length; index++, at += 4)
      differences += countBits((query[index] as number) ^ words.getInt32(at, true));
    if (differences < fewest) fewest = differences;
  }
  return fewest;
}

function nearestPassages(db: Db, { projectIds, model, embedding, kinds, filter }: NearestQuery): Neighbour[] {
  const unit = unitVector(embedding);
  const querySigns = new Int32Array(signsOf(unit).buffer);
  const values = {
    ...filterValues(filter ?? {}),
    model,
    dimensions: unit.length,
    projects: JSON.stringify(projectIds),
    kinds: JSON.stringify(kinds),
  };
  const where = (passes: string): string =>
    `model = @model AND length(vector) = @dimensions ${filter ? `AND ${passes}` : ''}`;

  const found = db
    .all<StoredPassage>(
      `SELECT 'spore' AS kind, spore_id AS id, NULL AS session_id, position, vector
       FROM spore_vectors JOIN spores ON spores.id = spore_id
       WHERE ${IN_PROJECTS} AND ${where(passesFilter('spore', 'spores.id'))} AND @isAsked`,
      { ...values, isAsked: Number(kinds.includes('spore')) },
    )
    .map(({ vector, ...place }): Neighbour => ({ ...place, similarity: cosine(unit, vector) }));
  if (kinds.every((kind) => kind === 'spore')) return found;

  const sessions = db
    .all<{ id: string; vector: Uint8Array; signs: Uint8Array }>(
      `SELECT session_id AS id, vector, signs FROM session_vectors AS summed
       WHERE ${IN_PROJECTS} AND ${where(SESSION_MAY_PASS)}`,
      values,
    )
    .map(({ id, vector, signs }) => {
      const whole = cosine(unit, vector);
      // The share of signs that differ estimates the angle between two vectors.
      const angle = (Math.PI * fewestDifferences(querySigns, signs)) / unit.length;
      return { id, whole, estimate: inSession(Math.cos(angle), whole) };
    })
    .sort((a, b) => b.estimate - a.estimate);

  const passagesOfSession = `SELECT kind, source_id AS id, position, vector FROM passage_vectors AS stored
    WHERE session_id = @id AND kind IN (SELECT value FROM json_each(@kinds)) AND ${where(PASSAGE_PASSES)}`;
  let read = 0;
  for (const { id: session_id, whole } of sessions.slice(0, MOST_SESSIONS_TRIED)) {
    const passages = db.all<StoredPassage>(passagesOfSession, { ...values, id: session_id });
    for (const { kind, id, position, vector } of passages)
      found.push({ kind, id, position, session_id, similarity: inSession(cosine(unit, vector), whole) });
    if (passages.length > 0 && ++read === SESSIONS_READ) break;
  }
  return found;
}

export const textKey = ({ kind, id }: { kind: Kind; id: number }): string => `${kind} ${id}`;

/** Nearest first. Its work grows with the history, so it has a connection of its own and belongs on the job thread. */
export function findNearest(query: NearestQuery): Neighbour[] {
  const db = openForReading(query.file);
  try {
    const texts = new Map<string, Neighbour>();
    for (const passage of nearestPassages(db, query).sort((a, b) => b.similarity - a.similarity || b.id - a.id)) {
      if (!texts.has(textKey(passage))) texts.set(textKey(passage), passage);
      if (texts.size === MOST_NEIGHBOURS) break;
    }
    return [...texts.values()];
  } finally {
    db.close();
  }
}

/** The keys of those texts, among the rows with these ids, that `findNearest` can find. */
export function embeddedTexts(db: Db, model: string, ids: number[]): string[] {
  return db
    .all<{ kind: Kind; id: number }>(
      `SELECT DISTINCT kind, source_id AS id
       FROM json_each(@ids) CROSS JOIN passage_vectors AS stored ON source_id = value
       CROSS JOIN session_vectors AS summed USING (session_id)
       WHERE position <= 0 AND stored.model = @model AND summed.model = @model
       UNION ALL SELECT 'spore', spore_id FROM json_each(@ids) CROSS JOIN spore_vectors ON spore_id = value
       WHERE model = @model`,
      { model, ids: JSON.stringify([...new Set(ids)]) },
    )
    .map(textKey);
}
