export const GROVE_REVISIONS = `
-- What a spore was before each edit. The editor made the edit, and the author wrote the text that it replaced.
CREATE TABLE spore_revisions (
  id INTEGER PRIMARY KEY,
  spore_id INTEGER NOT NULL REFERENCES spores (id) ON DELETE CASCADE,
  editor TEXT NOT NULL,
  edited_at TEXT NOT NULL,
  author TEXT NOT NULL,
  type TEXT NOT NULL,
  files TEXT NOT NULL,
  content TEXT NOT NULL
) STRICT;
CREATE INDEX spore_revisions_by_spore ON spore_revisions (spore_id);

-- Changes to the user's spores that await the user's decision. What is null, in SQL or JSON, would stay as it is.
CREATE TABLE spore_proposals (
  id INTEGER PRIMARY KEY,
  spore_id INTEGER NOT NULL REFERENCES spores (id) ON DELETE CASCADE,
  session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
  action TEXT NOT NULL,
  author TEXT NOT NULL,
  created_at TEXT NOT NULL,
  unpin INTEGER NOT NULL,
  type TEXT,
  files TEXT NOT NULL,
  symbols TEXT NOT NULL,
  content TEXT
) STRICT;
CREATE INDEX spore_proposals_by_spore ON spore_proposals (spore_id);
CREATE INDEX spore_proposals_by_session ON spore_proposals (session_id);
-- A task proposes one spore's text in the place of another, and that copy must not outlive the spore.
CREATE TRIGGER proposed_copy_ends BEFORE DELETE ON spores BEGIN
  DELETE FROM spore_proposals
  WHERE content IN (SELECT old.content UNION ALL SELECT content FROM spore_revisions WHERE spore_id = old.id)
    AND (SELECT project_id FROM spores WHERE id = spore_id) = old.project_id;
END;

-- Who set these pins was not recorded, and any may be the user's.
UPDATE spores SET pinned_by_user = 1 WHERE pinned;

-- The sketch of the code when it was anchored. A place's own sketch follows every edit.
ALTER TABLE spore_anchors ADD COLUMN sketch TEXT NOT NULL DEFAULT '[]';
UPDATE spore_anchors SET sketch = coalesce((SELECT likeness -> 'sketch' FROM anchor_places
  WHERE anchor_id = spore_anchors.id ORDER BY position LIMIT 1), '[]');

-- A checksum of what lies before the offset, by which a file that was rewritten in place is noticed.
ALTER TABLE transcripts ADD COLUMN checksum INTEGER;
`;
