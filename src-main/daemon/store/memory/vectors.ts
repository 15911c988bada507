import Sqlite from 'better-sqlite3';
import type { Db } from '../db/database.ts';
import { filterValues, passesFilter, type SearchFilter } from './search-filter.ts';

export const VECTOR_SOURCES = ['spore', 'batch'] as const;
export type VectorSource = (typeof VECTOR_SOURCES)[number];

export interface Passage {
  id: number;
  session_id: string | null;
  text: string;
}

// Lengths are in characters, and fit the smallest context that embedding models commonly have.
const SOURCES = {
  spore: {
    vectors: 'spore_vectors',
    from: 'spores AS item',
    session: 'NULL',
    ready: "item.status = 'active'",
    text: 'substr(content, 1, 1500)',
  },
  batch: {
    vectors: 'batch_vectors',
    from: 'prompt_batches AS item JOIN sessions ON sessions.id = item.session_id',
    session: 'item.session_id',
    ready: "item.status = 'completed' AND item.origin = 'human' AND item.user_prompt != ''",
    text: "substr(user_prompt, 1, 600) || char(10) || substr(coalesce(response, ''), 1, 900)",
  },
};

const IN_PROJECTS = 'project_id IN (SELECT value FROM json_each(@projects))';

/** The newest passages below `beforeId` that have no vector from `model`. */
export function passagesToEmbed(
  db: Db,
  source: VectorSource,
  { projectIds, ...page }: { projectIds: string[]; model: string; beforeId: number; limit: number },
): Passage[] {
  const { vectors, from, ready, session, text } = SOURCES[source];
  return db.all(
    `SELECT item.id, ${session} AS session_id, ${text} AS text FROM ${from}
     WHERE item.id < @beforeId AND ${ready} AND +${IN_PROJECTS}
       AND NOT EXISTS (SELECT 1 FROM ${vectors} WHERE id = item.id AND model = @model)
     ORDER BY item.id DESC LIMIT @limit`,
    { ...page, projects: JSON.stringify(projectIds) },
  );
}

/** Does nothing if the passage has changed or gone while the provider was working. */
export function saveVector(
  db: Db,
  source: VectorSource,
  passage: Passage,
  model: string,
  embedding: Float32Array,
): void {
  const { vectors, from, text } = SOURCES[source];
  db.run(
    `INSERT OR REPLACE INTO ${vectors} SELECT item.id, @model, @embedding FROM ${from} WHERE item.id = @id AND ${text} = @text`,
    { ...passage, model, embedding },
  );
}

export interface NearestQuery {
  file: string;
  /** The path of sqlite-vec's library. */
  extension: string;
  projectIds: string[];
  model: string;
  embedding: Float32Array;
  filter?: SearchFilter;
  limit: number;
}

export interface Neighbour {
  source: VectorSource;
  id: number;
  session_id: string | null;
  /** Cosine distance: 0 is the same meaning. Null for a vector of zeros. */
  distance: number | null;
}

/** Reads every vector, so it has a connection of its own and belongs on the job thread. */
export function nearestVectors({ file, extension, projectIds, filter = {}, ...query }: NearestQuery): Neighbour[] {
  const db = new Sqlite(file, { readonly: true });
  try {
    db.loadExtension(extension);
    return VECTOR_SOURCES.flatMap((source) => {
      const { vectors, from, ready, session } = SOURCES[source];
      const nearest = db.prepare(
        `SELECT '${source}' AS source, item.id, ${session} AS session_id,
           vec_distance_cosine(embedding, @embedding) AS distance
         FROM ${from} JOIN ${vectors} ON ${vectors}.id = item.id
         WHERE ${ready} AND ${IN_PROJECTS} AND model = @model AND length(embedding) = length(@embedding)
           AND ${passesFilter(source, `${vectors}.id`)}
         ORDER BY distance NULLS LAST LIMIT @limit`,
      );
      return nearest.all({ ...query, ...filterValues(filter), projects: JSON.stringify(projectIds) }) as Neighbour[];
    });
  } finally {
    db.close();
  }
}
