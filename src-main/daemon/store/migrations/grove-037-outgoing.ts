export const GROVE_OUTGOING = `
-- At most one row: the link for which changes are noted, and what it sends.
CREATE TABLE sync_recording (
  link TEXT PRIMARY KEY,
  machine TEXT NOT NULL,
  share TEXT NOT NULL,
  fixes INTEGER NOT NULL,
  imported INTEGER NOT NULL,
  -- How many times the path rules had changed when the parked changes were judged.
  rule_changes INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What has changed and is not sent yet. It names rows, and holds none of their text.
CREATE TABLE sync_outgoing (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  -- For a part of a session: the number of its turn, what it is, and its row.
  turn INTEGER NOT NULL,
  part TEXT NOT NULL,
  row_id INTEGER NOT NULL,
  -- The order of sending. Null while it is parked, because it is excluded or withheld.
  position INTEGER,
  -- Rises with each change, so that one made while the row is being sent is sent too.
  version INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (kind, id, turn, part, row_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_outgoing_in_order ON sync_outgoing (position);
`;
