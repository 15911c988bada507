export const STATE_IDENTITY = `
-- They identify a repository in another folder or on another machine. The first is kept only if it has no remote.
ALTER TABLE projects ADD COLUMN first_commit TEXT;
ALTER TABLE projects ADD COLUMN last_commit TEXT;

-- The folders that a project has left, so that a rule which covered it there goes on covering it.
CREATE TABLE former_roots (
  project_id TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
  root TEXT NOT NULL,
  left_at TEXT NOT NULL,
  PRIMARY KEY (project_id, root)
) STRICT, WITHOUT ROWID;
`;
