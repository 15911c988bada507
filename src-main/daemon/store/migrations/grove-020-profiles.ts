/** The old terms go at once, because the text that they stand for may have been purged. */
const outdate = (owner: 'session_id' | 'spore_id', id: string): string => `
  UPDATE search_profiles SET terms = x'' WHERE ${owner} = ${id} AND terms != x'';
  INSERT INTO search_unprofiled (${owner}) VALUES (${id}) ON CONFLICT DO NOTHING;`;

const OUTDATE_SESSION = `BEGIN ${outdate('session_id', 'new.session_id')} END;`;

// Derived, like the other search_ tables: they never move with a project, and these triggers have them filled.
export const GROVE_PROFILES = `
-- The words of one session or one spore, as recall compares them with a prompt. A new version gets a new id.
CREATE TABLE search_profiles (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id TEXT NOT NULL,
  session_id TEXT UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
  spore_id INTEGER UNIQUE REFERENCES spores (id) ON DELETE CASCADE,
  at TEXT NOT NULL,
  terms BLOB NOT NULL
) STRICT;
CREATE INDEX search_profiles_by_project ON search_profiles (project_id, at);

CREATE TABLE search_unprofiled (
  id INTEGER PRIMARY KEY,
  session_id TEXT UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
  spore_id INTEGER UNIQUE REFERENCES spores (id) ON DELETE CASCADE
) STRICT;
INSERT INTO search_unprofiled (session_id) SELECT id FROM sessions ORDER BY last_event_at;
INSERT INTO search_unprofiled (spore_id) SELECT id FROM spores;

CREATE TRIGGER profile_turn_added AFTER INSERT ON prompt_batches WHEN new.user_prompt IS NOT NULL OR new.response IS NOT NULL
${OUTDATE_SESSION}
-- A turn that is under way changes with every call, so it counts once it has an answer or is over.
CREATE TRIGGER profile_turn_changed
AFTER UPDATE OF user_prompt, response, response_source, origin, status, rewound ON prompt_batches
WHEN new.status != 'active' OR new.response_source != 'interim' OR old.user_prompt != new.user_prompt
${OUTDATE_SESSION}
CREATE TRIGGER profile_file_changed AFTER UPDATE OF file_path, file_paths ON activities
WHEN old.file_path != new.file_path OR old.file_paths != new.file_paths
${OUTDATE_SESSION}
CREATE TRIGGER profile_remark_added AFTER INSERT ON remarks ${OUTDATE_SESSION}
CREATE TRIGGER profile_remark_changed AFTER UPDATE OF kind, text ON remarks ${OUTDATE_SESSION}
CREATE TRIGGER profile_session_moved AFTER UPDATE OF project_id ON sessions WHEN old.project_id != new.project_id
BEGIN DELETE FROM search_profiles WHERE session_id = new.id; ${outdate('session_id', 'new.id')} END;

CREATE TRIGGER profile_spore_added AFTER INSERT ON spores BEGIN ${outdate('spore_id', 'new.id')} END;
CREATE TRIGGER profile_spore_changed AFTER UPDATE OF content, status, type, project_id ON spores
WHEN (old.content, old.status, old.type, old.project_id) != (new.content, new.status, new.type, new.project_id)
BEGIN ${outdate('spore_id', 'new.id')} END;
`;
