export const GROVE_ARRIVALS = `
-- JSON: the uids of the user's own revisions that this one replaced. A sync target holds them until it is removed.
ALTER TABLE skills ADD COLUMN predecessors TEXT NOT NULL DEFAULT '[]';

-- What a spore cites of a session that sync has not brought yet.
CREATE TABLE sync_awaited_turns (
  session TEXT NOT NULL,
  spore_id INTEGER NOT NULL REFERENCES spores (id) ON DELETE CASCADE,
  -- JSON: the keys that identify the turn, or null for the session as a whole.
  turn TEXT NOT NULL,
  -- 1 if the spore overturns the turn, and 0 if the turn is its source.
  overturns INTEGER NOT NULL,
  PRIMARY KEY (session, spore_id, turn, overturns)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_awaited_turns_by_spore ON sync_awaited_turns (spore_id);
`;
