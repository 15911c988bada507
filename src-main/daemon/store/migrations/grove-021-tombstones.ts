/** state.db has the same table, for the whole home. */
export const TOMBSTONES_TABLE = `
-- What the user deleted. Never content.
CREATE TABLE tombstones (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  -- Whose it was, if that is known. No foreign key: a tombstone outlives its project.
  project_id TEXT,
  -- Empty if the time was not recorded.
  deleted_at TEXT NOT NULL,
  purged INTEGER NOT NULL,
  PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;`;

/**
 * The tombstones of a grove from before this migration, which kept spores' uids among the longer hashes of texts.
 * An import could leave the uid of a spore that is still here, and was forgotten only on another machine.
 */
export const EARLIER_GROVE_TOMBSTONES = `
SELECT 'spore' AS kind, hash AS id, project_id, '' AS deleted_at, 0 AS purged
FROM forgotten_texts WHERE length(hash) = 32 AND hash NOT IN (SELECT uid FROM spores)`;

export const GROVE_TOMBSTONES = `
${TOMBSTONES_TABLE}
INSERT OR IGNORE INTO tombstones ${EARLIER_GROVE_TOMBSTONES};
DELETE FROM forgotten_texts WHERE length(hash) = 32;

-- A turn's lasting id. It is made of the agent's own ids, so every machine that reads the transcript arrives at it.
ALTER TABLE prompt_batches ADD COLUMN uid TEXT
  GENERATED ALWAYS AS (session_id || '/' || coalesce(transcript_key, hook_key, turn_id, started_at)) VIRTUAL;
`;
