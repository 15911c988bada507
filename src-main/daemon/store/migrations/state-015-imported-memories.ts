export const STATE_IMPORTED_MEMORIES = `
-- The agents whose own memories the user chose to follow, each with the variables, as JSON, that locate them.
CREATE TABLE followed_memories (
  source TEXT PRIMARY KEY,
  env TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- What became of each memory in this machine's stores. The store, the key and the version are hashes. Never content.
CREATE TABLE imported_memories (
  store TEXT NOT NULL,
  key TEXT NOT NULL,
  version TEXT NOT NULL,
  -- Both are null for a memory that has always been withheld. A row outlives its spore, so that it stays forgotten.
  spore_uid TEXT,
  project_id TEXT,
  -- 0 once the memory has left its store.
  present INTEGER NOT NULL,
  PRIMARY KEY (store, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX imported_memories_by_spore ON imported_memories (spore_uid);

-- The project that the user said is meant where a memory has only a project's name. The name is a hash.
CREATE TABLE memory_places (
  name TEXT PRIMARY KEY,
  project_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;
`;
