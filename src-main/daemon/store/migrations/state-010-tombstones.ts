import { TOMBSTONES_TABLE } from './grove-021-tombstones.ts';

const OF_DELETED_SESSIONS = "at = '' AND session_id IN (SELECT session_id FROM withheld WHERE marker = 'deleted')";

/** The tombstones of a state.db from before this migration. */
export const EARLIER_STATE_TOMBSTONES = `
SELECT 'session' AS kind, session_id AS id, NULL AS project_id, '' AS deleted_at, max(marker = 'purged') AS purged
  FROM withheld WHERE marker IN ('deleted', 'purged') GROUP BY session_id
UNION ALL SELECT 'turn', key, NULL, '', 0 FROM withheld_turns WHERE ${OF_DELETED_SESSIONS}
UNION ALL SELECT 'project', id, coalesce(merged_into, id), '', 0 FROM deleted_projects
UNION ALL SELECT 'origin', hash, NULL, at, 0 FROM deleted_origins`;

export const STATE_TOMBSTONES = `
${TOMBSTONES_TABLE}
INSERT INTO tombstones ${EARLIER_STATE_TOMBSTONES};
DELETE FROM withheld_turns WHERE ${OF_DELETED_SESSIONS};
DELETE FROM withheld WHERE marker IN ('deleted', 'purged');
DROP TABLE deleted_projects;
DROP TABLE deleted_origins;
`;
