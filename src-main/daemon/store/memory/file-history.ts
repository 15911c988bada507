import type { AgentName } from '../../../../src-shared/agents.ts';
import { shownMachine } from '../capture/conversation.ts';
import type { Db } from '../db/database.ts';
import { type EditedFiles, IS_EDIT, type SessionFolders } from './digests.ts';

interface FileEdit extends EditedFiles, SessionFolders {
  session_id: string;
  prompt_batch_id: number | null;
  agent: AgentName;
  machine: string | null;
  at: string;
}

interface EditingTurn {
  prompt_number: number;
  prompt: string | null;
  rewound: 0 | 1;
}

/** A project's edits that mention the name of a file or folder, which is the same in every worktree. The latest first. */
export function editsNaming(db: Db, projectId: string, name: string): FileEdit[] {
  // The index holds every column that is read from a call. A refused call has not succeeded.
  return db.all(
    `SELECT session_id, prompt_batch_id, agent, ${shownMachine('s')}, a.started_at AS at,
       cwd, worktree, root, file_path, file_paths
     FROM projects p JOIN sessions s ON project_id = p.id
       CROSS JOIN activities a INDEXED BY activities_edited_files ON session_id = s.id
     WHERE p.id = @projectId AND ${IS_EDIT} AND instr(concat_ws(' ', cwd, file_path, file_paths), @name)
     ORDER BY a.started_at DESC, a.id DESC`,
    { projectId, name },
  );
}

export function editingTurn(db: Db, id: number): EditingTurn | undefined {
  return db.get('SELECT prompt_number, user_prompt AS prompt, rewound FROM prompt_batches WHERE id = ?', id);
}

/** The files, from the project's root, that its active spores are about. */
export function sporePaths(db: Db, projectId: string): string[] {
  const sql = `SELECT DISTINCT path FROM spores JOIN spore_files ON spore_id = spores.id
    WHERE project_id = ? AND status = 'active'`;
  return db.all<{ path: string }>(sql, projectId).map(({ path }) => path);
}

/** The paths that hold `text`, among the files that the watcher has seen in the project. */
export function indexedPaths(db: Db, projectId: string, text: string): string[] {
  const sql = 'SELECT DISTINCT path FROM canopy_entries WHERE project_id = ? AND instr(path, ?)';
  return db.all<{ path: string }>(sql, projectId, text).map(({ path }) => path);
}
