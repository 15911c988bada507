import type { Hit } from '../../../../src-shared/operations/search.ts';
import { shownMachine } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';
import type { Source } from './search-index.ts';

export interface HitPlace
  extends Pick<Hit, 'session_id' | 'session_title' | 'prompt_number' | 'agent' | 'machine' | 'at' | 'file_path'> {
  teammate?: string | null;
  rewound: 0 | 1 | null;
  /** Of a remark: whether it is a plan that the user refused. */
  rejected?: 0 | 1;
}

const SESSION = `sessions.id AS session_id, title AS session_title, agent, ${shownMachine('sessions')},
  prompt_number, rewound`;
const PLACES: Record<Source, string> = {
  batch: `SELECT ${SESSION}, item.started_at AS at, NULL AS file_path
    FROM prompt_batches AS item JOIN sessions ON sessions.id = item.session_id`,
  remark: `SELECT ${SESSION}, at, NULL AS file_path, kind = 'rejected_plan' AS rejected
    FROM remarks AS item JOIN sessions ON sessions.id = item.session_id
    LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id`,
  activity: `SELECT ${SESSION}, item.started_at AS at, file_path
    FROM activities AS item JOIN sessions ON sessions.id = item.session_id
    LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id`,
  spore: `SELECT ${SESSION}, item.teammate, updated_at AS at,
      (SELECT min(path) FROM spore_files WHERE spore_id = item.id) AS file_path
    FROM spores AS item
    LEFT JOIN spore_sources AS origin ON origin.id = (SELECT min(id) FROM spore_sources WHERE spore_id = item.id)
    LEFT JOIN sessions ON sessions.id = origin.session_id
    LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id`,
};

/** Where and when a row happened. A spore's place is its first source. */
export function hitPlace(db: Db, source: Source, id: number): HitPlace | undefined {
  return db.get(`${PLACES[source]} WHERE item.id = ?`, id);
}

/** Each session's length, as the number of index terms in its prose. A session that has only calls is left out. */
export function sessionLengths(db: Db, sessionIds: string[]): Map<string, number> {
  const rows = db.all<{ id: string; length: number }>(
    `SELECT session_id AS id, sum(length) AS length FROM search_documents
     WHERE source != 'activity' AND session_id IN (SELECT value FROM json_each(?)) GROUP BY session_id`,
    JSON.stringify(sessionIds),
  );
  return new Map(rows.map(({ id, length }) => [id, length]));
}
