export const GROVE_TURNS = `
-- 1 if the user took the turn back. It stays in the timeline, and is never recalled.
ALTER TABLE prompt_batches ADD COLUMN rewound INTEGER NOT NULL DEFAULT 0;
`;
