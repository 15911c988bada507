import type { Db } from '../db/database.ts';
import { filterValues, passesFilter, type SearchFilter } from './search-filter.ts';
import { type Kind, SOURCE_OF, type Source } from './search-index.ts';

interface PeriodQuery {
  projectIds: string[];
  kinds: readonly Kind[];
  filter: SearchFilter;
  limit: number;
}

interface DatedDocument {
  kind: Kind;
  id: number;
  session_id: string | null;
  at: string;
}

const IN_PROJECTS = 'project_id IN (SELECT value FROM json_each(@projects))';
const ROWS: Record<Source, string> = {
  spore: `SELECT id, updated_at AS at FROM spores WHERE ${IN_PROJECTS}`,
  batch: 'SELECT id, started_at AS at FROM prompt_batches WHERE session_id = @session',
  remark: 'SELECT id, at FROM remarks WHERE session_id = @session',
  activity: 'SELECT id, started_at AS at FROM activities WHERE session_id = @session',
};

export const latestFirst = (a: DatedDocument, b: DatedDocument): number => b.at.localeCompare(a.at) || b.id - a.id;

/** The latest documents that pass the filter. Sessions are read from the last one back, only as far as is needed. */
export function latestDocuments(db: Db, { projectIds, kinds, filter, limit }: PeriodQuery): DatedDocument[] {
  const values = { ...filterValues(filter), projects: JSON.stringify(projectIds), kinds: JSON.stringify(kinds) };
  const read = (source: Source, session: string | null): DatedDocument[] =>
    db.all(
      `SELECT kind, listed.id, document.session_id, listed.at FROM (${ROWS[source]}) AS listed
       CROSS JOIN search_documents AS document ON source_id = listed.id AND source = '${source}'
       CROSS JOIN search_shelves AS shelf ON shelf.id = document.id >> 32
       WHERE kind IN (SELECT value FROM json_each(@kinds)) AND ${passesFilter(source, 'listed.id')}`,
      { ...values, session },
    );
  const sessions = db.all<{ id: string; last_event_at: string }>(
    `SELECT id, last_event_at FROM sessions WHERE ${IN_PROJECTS} AND (@since IS NULL OR last_event_at >= @since)
       AND (@until IS NULL OR started_at <= @until) ORDER BY last_event_at DESC`,
    values,
  );
  const sources = new Set(kinds.map((kind) => SOURCE_OF[kind]));
  const keep = (documents: DatedDocument[]): DatedDocument[] => documents.sort(latestFirst).slice(0, limit);
  let latest = keep(sources.delete('spore') ? read('spore', null) : []);
  for (const { id, last_event_at } of sessions) {
    if (last_event_at < (latest[limit - 1]?.at ?? '')) break;
    const found = [...sources].flatMap((source) => read(source, id));
    if (found.length > 0) latest = keep(latest.concat(found));
  }
  return latest;
}
