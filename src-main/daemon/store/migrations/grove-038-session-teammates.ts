export const GROVE_SESSION_TEAMMATES = `
-- The name of whoever ran the session, if that was another member of the team.
ALTER TABLE sessions ADD COLUMN teammate TEXT;
`;
