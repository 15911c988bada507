export const STATE_LEFT_OUT = `
-- When the user chose to leave the project's history out. What happened before then comes in only by an import.
ALTER TABLE left_out_projects ADD COLUMN chosen_at TEXT NOT NULL DEFAULT '';
UPDATE left_out_projects SET chosen_at = strftime('%Y-%m-%dT%H:%M:%fZ');
`;
