export const GROVE_REMARKS = `
-- What was said in a turn besides its prompt and its answer.
CREATE TABLE remarks (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  prompt_batch_id INTEGER REFERENCES prompt_batches (id) ON DELETE SET NULL,
  -- The call that carried it, if one did.
  activity_id INTEGER REFERENCES activities (id) ON DELETE CASCADE,
  kind TEXT NOT NULL,
  -- The same whenever it is seen again.
  key TEXT NOT NULL,
  at TEXT NOT NULL,
  text TEXT NOT NULL,
  UNIQUE (session_id, key)
) STRICT;
CREATE INDEX remarks_by_batch ON remarks (prompt_batch_id);
CREATE INDEX remarks_by_activity ON remarks (activity_id);

-- 1 if the user, a rule or a sandbox stopped the call, so that it has not failed.
ALTER TABLE activities ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
-- Set only for a call that touches several files: a JSON array of all of them, as the agent spelled them.
ALTER TABLE activities ADD COLUMN file_paths TEXT;

CREATE TRIGGER remarks_follow_call AFTER UPDATE OF prompt_batch_id ON activities
WHEN new.prompt_batch_id IS NOT old.prompt_batch_id
BEGIN UPDATE remarks SET prompt_batch_id = new.prompt_batch_id WHERE activity_id = new.id; END;

-- Sessions whose calls were stored with no regard to remarks, refusals and files, and how far they have been gone over.
CREATE TABLE call_backlog (
  session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
  after_key TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO call_backlog (session_id) SELECT id FROM sessions;
`;
