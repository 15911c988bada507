const requeue = (source: string): string =>
  `INSERT OR IGNORE INTO search_queue SELECT source, new.id FROM search_progress
   WHERE source = '${source}' AND new.id <= last_id;`;

export const GROVE_SEARCH_REMARKS = `
INSERT INTO search_progress VALUES ('remark', 0);

CREATE TRIGGER search_remark_added AFTER INSERT ON remarks BEGIN ${requeue('remark')} END;
CREATE TRIGGER search_remark_changed AFTER UPDATE OF kind, text ON remarks BEGIN ${requeue('remark')} END;
CREATE TRIGGER search_remark_removed AFTER DELETE ON remarks
BEGIN DELETE FROM search_documents WHERE source_id = old.id AND source = 'remark'; END;
CREATE TRIGGER search_remarks_moved AFTER UPDATE OF project_id ON sessions WHEN old.project_id != new.project_id BEGIN
  INSERT OR IGNORE INTO search_queue SELECT 'remark', id FROM remarks
  WHERE session_id = new.id AND id <= (SELECT last_id FROM search_progress WHERE source = 'remark');
END;

CREATE TRIGGER search_activity_corrected AFTER UPDATE OF refused, file_paths ON activities
WHEN (new.refused, new.file_paths) IS NOT (old.refused, old.file_paths)
BEGIN ${requeue('activity')} END;
`;
