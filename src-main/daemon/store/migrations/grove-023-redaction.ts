// 2 while the rows have yet to go through today's redaction, and 1 until the file holds no copy of what that removed.
// A release that redacts more sets them to 2 again.
export const GROVE_REDACTION = `
ALTER TABLE sessions ADD COLUMN unredacted INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET unredacted = 2;
CREATE INDEX sessions_to_redact ON sessions (unredacted) WHERE unredacted > 0;

ALTER TABLE projects ADD COLUMN unredacted INTEGER NOT NULL DEFAULT 0;
UPDATE projects SET unredacted = 2;
`;
