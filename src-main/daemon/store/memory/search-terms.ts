import type { Db } from '../db/database.ts';

/** The terms that the word index holds for some projects. */
export interface Vocabulary {
  /** Those of `terms` that at least `documents` documents hold. */
  known(terms: string[], documents?: number): string[];
  /** The first few that start with `start`. */
  completions(start: string): string[];
}

// Each completion is one more list to read for each kind of document.
const MOST_COMPLETIONS = 24;
// The index also holds the terms of the grove's other projects, which are passed over.
const MOST_TRIED = 200;

function* termsStarting(db: Db, start: string): Generator<string> {
  // The table has a row for each document of a term, so it is entered anew after each term.
  const sql = 'SELECT term FROM search_terms WHERE term >= ? LIMIT 1';
  for (let from = start; ; ) {
    const term = db.get<{ term: string }>(sql, from)?.term;
    if (!term?.startsWith(start)) return;
    yield term;
    from = `${term}!`;
  }
}

export function vocabularyOf(db: Db, projectIds: string[]): Vocabulary {
  function known(terms: string[], documents = 1): string[] {
    const sql = `SELECT typed.value AS term FROM json_each(@terms) AS typed WHERE (
      SELECT 1 FROM search_index WHERE search_index MATCH '"' || typed.value || '"' AND rowid >> 32 IN
        (SELECT id FROM search_shelves WHERE project_id IN (SELECT value FROM json_each(@projects)))
      LIMIT 1 OFFSET +@skipped)`;
    const values = { terms: JSON.stringify(terms), projects: JSON.stringify(projectIds), skipped: documents - 1 };
    return db.all<{ term: string }>(sql, values).map(({ term }) => term);
  }
  return {
    known,
    completions: (start) =>
      termsStarting(db, start)
        .take(MOST_TRIED)
        .flatMap((term) => known([term]))
        .take(MOST_COMPLETIONS)
        .toArray(),
  };
}
