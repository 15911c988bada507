export const GROVE_CONVERGENCE = `
-- A stamp is a reading of the hybrid clock, and compares as text. It is empty until the row is changed in a linked grove.
-- The first covers a spore's text, type, author, files and status, and the second its pin.
ALTER TABLE spores ADD COLUMN text_stamp TEXT NOT NULL DEFAULT '';
ALTER TABLE spores ADD COLUMN pin_stamp TEXT NOT NULL DEFAULT '';
ALTER TABLE skills ADD COLUMN stamp TEXT NOT NULL DEFAULT '';
ALTER TABLE block_maps ADD COLUMN stamp TEXT NOT NULL DEFAULT '';

-- 1 for a spore that never leaves this machine by sync.
ALTER TABLE spores ADD COLUMN stay INTEGER NOT NULL DEFAULT 0;
-- The name of whoever wrote the text, if that was another member of the team.
ALTER TABLE spores ADD COLUMN teammate TEXT;
ALTER TABLE skills ADD COLUMN teammate TEXT;
-- The name of the machine on which the session ran, if sync brought it from another.
ALTER TABLE sessions ADD COLUMN machine TEXT;

-- The uid of the spore that superseded this one on another machine. That spore may arrive later.
ALTER TABLE spores ADD COLUMN successor_uid TEXT;
CREATE INDEX spores_by_successor_uid ON spores (successor_uid) WHERE successor_uid IS NOT NULL;

-- 1 while a spore is superseded only because another says the same. It travels as active, and each machine decides anew.
ALTER TABLE spores ADD COLUMN twin INTEGER NOT NULL DEFAULT 0;
CREATE INDEX spores_that_are_twins ON spores (superseded_by) WHERE twin;
-- A change to the spore that is shown is meant for its twins too, so they are superseded for good, which travels.
CREATE TRIGGER twins_follow_spore AFTER UPDATE OF content, pinned, status ON spores
WHEN old.content != new.content OR old.pinned != new.pinned OR old.status != new.status
BEGIN
  UPDATE spores SET twin = 0, status = 'superseded', pinned = 0 WHERE twin AND superseded_by = new.id;
END;

-- 1 for a text that lost to an edit made on another machine. It is kept while nothing else in the spore holds that text.
ALTER TABLE spore_revisions ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER lost_text_returns AFTER UPDATE OF content ON spores BEGIN
  DELETE FROM spore_revisions WHERE spore_id = new.id AND lost AND content = new.content;
END;

-- 1 once the map has held the user's work, even if a scan has replaced that. No other machine's first scan replaces it.
ALTER TABLE block_maps ADD COLUMN ever_curated INTEGER NOT NULL DEFAULT 0;
UPDATE block_maps SET ever_curated = curated;
`;
