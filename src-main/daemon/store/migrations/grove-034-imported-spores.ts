export const GROVE_IMPORTED_SPORES = `
-- Set only for a spore that was made of another program's memory: the program, and where it keeps that memory.
ALTER TABLE spores ADD COLUMN imported_from TEXT;
ALTER TABLE spores ADD COLUMN imported_path TEXT;
ALTER TABLE spores ADD COLUMN imported_line INTEGER;
-- The agent that loads this text by itself, and the project folder in which it does, if not in all.
ALTER TABLE spores ADD COLUMN loaded_by TEXT;
ALTER TABLE spores ADD COLUMN loaded_in TEXT;
-- 1 for a record of what was done or seen, which can be searched but is never told unasked.
ALTER TABLE spores ADD COLUMN routine INTEGER NOT NULL DEFAULT 0;
-- An observation that stops being routine is indexed, embedded and profiled as a spore.
CREATE TRIGGER spore_promoted AFTER UPDATE OF routine ON spores WHEN old.routine AND NOT new.routine BEGIN
  INSERT OR IGNORE INTO search_queue SELECT source, new.id FROM search_progress WHERE source = 'spore' AND new.id <= last_id;
  UPDATE search_embedding_texts SET state = 'waiting' WHERE source = 'spore' AND source_id = new.id;
  DELETE FROM search_unprofiled WHERE spore_id = new.id;
  INSERT INTO search_unprofiled (spore_id) VALUES (new.id);
END;
`;
