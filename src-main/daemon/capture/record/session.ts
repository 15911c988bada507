import type { AgentName } from '../../../../src-shared/agents.ts';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { insertSession, placeSession, type SessionRow, sessionRow } from '../../store/capture/sessions.ts';
import { copyProjectToGrove, isDeleted } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import type { CaptureContext } from '../jobs.ts';

interface Sighting {
  sessionId: string;
  agent: AgentName;
  cwd?: string;
  /** The git remote that the agent recorded, which places a folder that has gone. */
  remote?: string;
  at: string;
}

/** The session's row, created if it is new. Call it inside the grove's transaction. Throws if it was deleted. */
export function ensureSession(
  { store, projects, registry }: CaptureContext,
  grove: Grove,
  { sessionId, agent, cwd, remote, at }: Sighting,
): SessionRow {
  const project = registry.route(sessionId, cwd, remote);
  const row = sessionRow(grove, sessionId);
  if (row?.project_id === project.id) return row;
  if (isDeleted(store.state, sessionId)) throw new HyphaError('not_found', `Session ${sessionId} has been deleted.`);

  copyProjectToGrove(grove, project);
  const { worktree = null, branch = null } = cwd ? projects.place(cwd, { remote }) : (row ?? {});
  const place = { id: sessionId, project_id: project.id, cwd: cwd ?? row?.cwd ?? null, worktree, branch };
  if (row) placeSession(grove, place);
  else insertSession(grove, { ...place, agent, at });
  return sessionRow(grove, sessionId) as SessionRow;
}
