export const GROVE_BRIEFINGS = `
-- 1 while the pin is one that the user set, whoever wrote the spore.
ALTER TABLE spores ADD COLUMN pinned_by_user INTEGER NOT NULL DEFAULT 0;
-- A spore that supersedes another takes its pin, which stays the user's.
CREATE TRIGGER user_pin_ends AFTER UPDATE OF pinned ON spores
WHEN old.pinned AND NOT new.pinned AND (old.pinned_by_user OR old.author = 'user')
BEGIN
  UPDATE spores SET pinned_by_user = 0 WHERE id = new.id;
  UPDATE spores SET pinned_by_user = 1 WHERE id = new.superseded_by AND pinned;
END;

DROP INDEX sessions_finished;
CREATE INDEX sessions_finished ON sessions (project_id, branch, last_event_at) WHERE status = 'completed';
`;
