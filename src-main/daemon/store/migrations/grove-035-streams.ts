// How far sync has come is kept beside the rows that it brought, so that a restore takes both back together.
export const GROVE_STREAMS = `
-- At most one row: the stream that this machine writes.
CREATE TABLE sync_position (
  link TEXT PRIMARY KEY,
  stream TEXT,
  -- The last record that the target has acknowledged.
  number INTEGER NOT NULL DEFAULT 0,
  header BLOB,
  -- The last record of an append whose outcome is not known.
  unsure_number INTEGER,
  unsure_header BLOB,
  -- A hash of the names and the key that the stream has announced.
  greeting TEXT,
  synced_at TEXT
) STRICT;

-- The other streams at the target.
CREATE TABLE sync_streams (
  stream TEXT PRIMARY KEY,
  member TEXT,
  head INTEGER NOT NULL,
  heard_at TEXT,
  read_to INTEGER NOT NULL DEFAULT 0,
  forked INTEGER NOT NULL DEFAULT 0,
  machine_name TEXT,
  person_name TEXT,
  -- The number of the record that gave the names.
  named_by INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Runs of records that were passed over, and are fetched again. Never their bodies.
CREATE TABLE sync_waiting (
  stream TEXT NOT NULL,
  first INTEGER NOT NULL,
  last INTEGER NOT NULL,
  reason TEXT NOT NULL,
  since TEXT NOT NULL,
  PRIMARY KEY (stream, first)
) STRICT, WITHOUT ROWID;
`;
