export const GROVE_TURNS = `
-- 1 if the user took the turn back. It stays in the timeline, and is never recalled.
ALTER TABLE prompt_batches ADD COLUMN rewound INTEGER NOT NULL DEFAULT 0;

-- 1 if the title was given to the session, and not made from its prompts.
ALTER TABLE sessions ADD COLUMN named INTEGER NOT NULL DEFAULT 0;

-- 1 until rows that an older release stored have been mended.
ALTER TABLE sessions ADD COLUMN unmended INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET unmended = 1;
CREATE INDEX sessions_to_mend ON sessions (id) WHERE unmended;

-- 1 once something in the file has been kept out, which the agent's summaries may repeat.
ALTER TABLE transcripts ADD COLUMN partly_withheld INTEGER NOT NULL DEFAULT 0;
`;
