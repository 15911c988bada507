// Records that were lost at the target are made good by sending the past again.
export const GROVE_RESENDING = `
-- JSON: for each stream, the number up to which the past that is being sent stands in for it.
ALTER TABLE sync_position ADD COLUMN resending TEXT;
-- How far this machine has come in looking through its own stream for gaps.
ALTER TABLE sync_position ADD COLUMN checked_to INTEGER NOT NULL DEFAULT 0;
-- Its writer has sent again what it held up to this number.
ALTER TABLE sync_streams ADD COLUMN resent_to INTEGER NOT NULL DEFAULT 0;
`;
