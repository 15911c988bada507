// What is known about a file that an agent has just read or changed.
import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Db } from '../db/database.ts';
import { IN_TREE, type Tree } from '../watcher/canopy.ts';
import { IS_EDIT, IS_NOT_REWOUND } from './digests.ts';
import { type Audience, IS_FOR_AUDIENCE, SPORE_NOTE, type SporeNote } from './injections.ts';

export interface LiveSession {
  id: string;
  agent: AgentName;
  title: string | null;
  cwd: string | null;
  worktree: string | null;
  last_event_at: string;
  /** 1 while a turn is under way. */
  in_turn: number;
}

export interface DatedEdit {
  file_path: string | null;
  file_paths: string | null;
  at: string;
}

export interface SymbolLines {
  path: string;
  name: string;
  parent: string | null;
  line: number;
  end_line: number;
}

/** This machine's sessions that have some work to show, have not ended and have been heard from since then, the latest first. */
export function sessionsLiveSince(db: Db, projectId: string, since: string): LiveSession[] {
  return db.all(
    `SELECT id, agent, title, cwd, worktree, last_event_at,
       (SELECT status FROM prompt_batches WHERE session_id = sessions.id ORDER BY prompt_number DESC LIMIT 1)
         IS 'active' AS in_turn
     FROM sessions INDEXED BY sessions_by_project
     WHERE project_id = ? AND last_event_at >= ? AND status = 'active' AND source != 'imported' AND machine IS NULL
       AND (title IS NOT NULL OR EXISTS (SELECT 1 FROM prompt_batches WHERE session_id = sessions.id)
         OR EXISTS (SELECT 1 FROM activities WHERE session_id = sessions.id))
     ORDER BY last_event_at DESC`,
    projectId,
    since,
  );
}

// A list of paths is JSON, in which a name may be spelled otherwise, so the caller looks through those itself.
const EDITS_NAMING = `activities INDEXED BY activities_edited_files
  WHERE session_id = +@sessionId AND ${IS_EDIT} AND (file_paths IS NOT NULL OR instr(file_path, @name))`;

/** The latest edit of each path that may have this name, the latest first. */
export function editsSince(db: Db, sessionId: string, name: string, since: string): DatedEdit[] {
  return db.all(
    `SELECT file_path, file_paths, max(started_at) AS at FROM ${EDITS_NAMING} AND started_at >= +@since
     GROUP BY file_path, file_paths ORDER BY at DESC`,
    { sessionId, name, since },
  );
}

/** The edited paths that may have this name, without those of edits that were taken back. */
export function keptEditsNaming(db: Db, sessionId: string, name: string): Omit<DatedEdit, 'at'>[] {
  return db.all(`SELECT DISTINCT file_path, file_paths FROM ${EDITS_NAMING} AND ${IS_NOT_REWOUND}`, {
    sessionId,
    name,
  });
}

/** The spores that name a file or have been anchored in it, except those that came from the asking session. */
export function sporesAboutFile(
  db: Db,
  query: Audience & { projectId: string; path: string; sessionId: string },
): SporeNote[] {
  return db.all(
    `SELECT ${SPORE_NOTE} FROM (
       SELECT spore_id FROM spore_files WHERE path = @path
       UNION SELECT spore_id FROM anchor_places CROSS JOIN spore_anchors ON id = anchor_id WHERE path = @path
     ) CROSS JOIN spores ON id = spore_id
     WHERE project_id = @projectId AND status = 'active' AND type != 'rule' AND ${IS_FOR_AUDIENCE}
       AND NOT EXISTS (SELECT 1 FROM spore_sources WHERE spore_id = spores.id AND session_id = @sessionId)
     ORDER BY pinned DESC, author IN ('task', 'imported'), updated_at DESC, id DESC`,
    query,
  );
}

export function symbolLinesIn(db: Db, tree: Tree, path: string): SymbolLines[] {
  return db.all(
    `SELECT path, name, parent, line, end_line FROM canopy_entries CROSS JOIN canopy_symbols ON entry_id = id
     WHERE ${IN_TREE} AND path = @path`,
    { ...tree, path },
  );
}
