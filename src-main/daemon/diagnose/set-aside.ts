import { statSync } from 'node:fs';
import { join } from 'node:path';
import { agentName } from '../../../src-shared/agents.ts';
import { listFolder, orNothing, readJsonObject } from '../../base/files.ts';
import type { Paths } from '../../base/paths.ts';
import { guessOrigin } from '../capture/payload-origin.ts';
import type { Sighting } from './sightings.ts';

/** An event that reached the daemon and was not understood. */
interface SetAsideEvent {
  file: string;
  agent: string;
  at: string;
  cause: string;
  /** Empty when the payload names none. */
  sessionId: string;
  folder: string | null;
}

// A changed format fails on every call, so the newest few tell as much as all.
const MOST_READ = 50;

/** Newest first. */
export function setAsideEvents(paths: Paths): SetAsideEvent[] {
  return listFolder(paths.setAside)
    .map((name) => join(paths.setAside, name))
    .map((file) => ({ file, time: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time)
    .slice(0, MOST_READ)
    .map(({ file }) => {
      const { agent, at, cause, payload } = readJsonObject(file) ?? {};
      const { sessionId, cwd: folder = null } = guessOrigin(String(payload));
      return { file, agent: String(agent), at: String(at), cause: String(cause), sessionId, folder };
    });
}

/** When an agent changes its format, set-aside events are all that its hooks leave of a session. */
export function setAsideSessions(paths: Paths, id?: string): Sighting[] {
  return (orNothing(() => setAsideEvents(paths)) ?? []).flatMap(({ sessionId, folder, at, ...event }) => {
    const agent = agentName.safeParse(event.agent).data;
    if (!agent || !sessionId || (id && id !== sessionId)) return [];
    return { id: sessionId, agent, folder, transcriptPath: null, at: Date.parse(at) || 0 };
  });
}
