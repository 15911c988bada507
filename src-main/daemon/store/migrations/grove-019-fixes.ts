const judgeAgain = (batchId: string): string => `UPDATE spores SET judged = 0
  WHERE author = 'hypha' AND id IN (SELECT spore_id FROM spore_sources WHERE prompt_batch_id = ${batchId});`;

export const GROVE_FIXES = `
-- The error lines of each failed command, as digests. A failure that has none gets one row with an empty signature.
CREATE TABLE failure_lines (
  activity_id INTEGER NOT NULL REFERENCES activities (id) ON DELETE CASCADE,
  signature TEXT NOT NULL,
  -- These two differ between failures that have only the line in common.
  context TEXT NOT NULL,
  command TEXT NOT NULL,
  PRIMARY KEY (activity_id, signature)
) STRICT, WITHOUT ROWID;
CREATE INDEX failure_lines_by_signature ON failure_lines (signature);
CREATE TRIGGER failure_changed AFTER UPDATE OF success, refused, output ON activities
WHEN old.success = 0 AND old.action = 'shell'
  AND (new.success IS NOT 0 OR new.refused != old.refused OR new.output IS NOT old.output)
BEGIN
  DELETE FROM failure_lines WHERE activity_id = new.id;
  UPDATE sessions SET unsifted = 1 WHERE id = new.session_id;
END;

-- For a fix that Hypha noticed: 0 until it has been held against its sessions' calls, to see if it is worth keeping.
ALTER TABLE spores ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;
CREATE INDEX spores_unjudged ON spores (status) WHERE author = 'hypha' AND judged = 0;
CREATE INDEX spores_dormant ON spores (id) WHERE status = 'dormant';
CREATE TRIGGER judge_after_rewind AFTER UPDATE OF rewound ON prompt_batches WHEN new.rewound > old.rewound
BEGIN ${judgeAgain('new.id')} END;
CREATE TRIGGER judge_after_refusal AFTER UPDATE OF refused ON activities
WHEN new.refused > old.refused AND new.id IN (SELECT activity_id FROM fix_calls)
BEGIN ${judgeAgain('new.prompt_batch_id')} END;

UPDATE sessions SET unsifted = 1 WHERE EXISTS (
  SELECT 1 FROM activities WHERE session_id = sessions.id AND action = 'shell' AND success = 0
);
`;
