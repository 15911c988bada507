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
CREATE TRIGGER profile_spore_promoted AFTER UPDATE OF routine ON spores WHEN old.routine != new.routine BEGIN
  DELETE FROM search_unprofiled WHERE spore_id = new.id;
  INSERT INTO search_unprofiled (spore_id) VALUES (new.id);
END;
`;
