export const STATE_LINKS = `
-- The groves that sync. A link's key and password are in keys/.
CREATE TABLE sync_links (
  id TEXT PRIMARY KEY,
  grove TEXT NOT NULL UNIQUE REFERENCES groves (name) ON UPDATE CASCADE,
  target TEXT NOT NULL,
  share TEXT NOT NULL,
  fixes INTEGER NOT NULL,
  imported INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
`;
