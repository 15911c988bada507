export const STATE_ERASURE = `
-- Purges of a string that hold for one grove only: those that sync brought, and those that it has to carry.
CREATE TABLE grove_purges (
  grove TEXT NOT NULL REFERENCES groves (name) ON UPDATE CASCADE ON DELETE CASCADE,
  -- The salt of its first spelling.
  id TEXT NOT NULL,
  -- Its spellings' salted hashes, as JSON.
  strings TEXT NOT NULL,
  -- 'unsent' or 'sent' if it was made here, and otherwise 'received'.
  status TEXT NOT NULL,
  PRIMARY KEY (grove, id)
) STRICT;

-- The subjects and places that a tombstone has named.
CREATE TABLE sync_erasures (
  link_id TEXT NOT NULL,
  id TEXT NOT NULL,
  -- 1 while the target may still hold a body under this name.
  is_due INTEGER NOT NULL,
  PRIMARY KEY (link_id, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_erasures_due ON sync_erasures (link_id) WHERE is_due;

-- How far each stream has been searched for the grove's purged strings.
CREATE TABLE sync_searches (
  grove TEXT NOT NULL REFERENCES groves (name) ON UPDATE CASCADE ON DELETE CASCADE,
  stream_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (grove, stream_id)
) STRICT, WITHOUT ROWID;
`;
