import { AGENT_NAMES, type AgentName } from '../../../src-shared/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { toIso } from '../../base/clock.ts';
import { isMemoryToolFolder } from '../projects/memory-tools.ts';
import { inspectIfSound, sessionsWithIds } from '../store/capture/inspect.ts';
import { isDeleted } from '../store/projects/projects.ts';
import type { Surroundings } from './examination.ts';
import { gateOf, whyNotStored } from './kept-out.ts';
import { locateFolder, projectFolder } from './project-folder.ts';
import {
  bufferedSession,
  latestBuffers,
  mergeSightings,
  type Sighting,
  sessionsOnDisk,
  setAsideSessions,
  spooledEvents,
  storedSessions,
} from './sightings.ts';

interface Search {
  agents: readonly AgentName[];
  /** A folder of the project. Without one, every project. */
  folder: string | undefined;
  limit: number;
}

// A buffer that has no rows yet is among the latest few.
const BUFFERS_READ = 5;

/** Recent sessions from wherever they left a trace, newest first. Those that the user deleted are left out. */
export function findSessions(surroundings: Surroundings, { agents, folder, limit }: Search): Sighting[] {
  const { paths } = surroundings;
  const place = folder ? locateFolder(surroundings, folder) : undefined;
  const query = { agents, projectId: place?.known?.id, limit };
  const stored = place && !place.known ? [] : storedSessions(paths, query);
  const traces = [
    ...latestBuffers(paths, BUFFERS_READ).flatMap((id) => bufferedSession(paths, id) ?? []),
    ...spooledEvents(paths).filter(({ id }) => id),
    ...agents.flatMap((agent) => sessionsOnDisk(surroundings, agent)),
    ...setAsideSessions(paths),
  ].filter((trace) => agents.includes(trace.agent) && !isMemoryToolFolder(trace.folder));
  const here = [...Map.groupBy(traces, (trace) => trace.folder)].flatMap(([ranIn, group]) =>
    !place || (ranIn && locateFolder(surroundings, ranIn).root === place.root) ? group : [],
  );
  const found = mergeSightings([...stored, ...here]);
  return inspectIfSound(paths.stateDb, (state) => found.filter(({ id }) => !isDeleted(state, id))) ?? found;
}

/** Recent sessions for the user to choose from, with those that were never captured first. */
export function listSessions(
  surroundings: Surroundings,
  { agent, project, cwd, limit }: { agent?: AgentName; project?: string; cwd?: string; limit: number },
): Output<'doctor_sessions'> {
  const folder = projectFolder(surroundings, project, cwd);
  const found = findSessions(surroundings, { agents: agent ? [agent] : AGENT_NAMES, folder, limit });
  const gate = gateOf(surroundings);
  const unstored = ({ id, folder }: Sighting): 'left_out' | 'never' =>
    whyNotStored(surroundings, id, folder, gate) === 'left_out' ? 'left_out' : 'never';
  // A stored session may be too old for the query above, or under another project.
  const unseen = found.flatMap(({ id, source }) => (source ? [] : id));
  const storedElsewhere = Map.groupBy(sessionsWithIds(surroundings.paths, unseen), ({ id }) => id);
  const sessions = found.map((sighting): Output<'doctor_sessions'>['sessions'][number] => {
    const stored = sighting.source ? sighting : storedElsewhere.get(sighting.id)?.[0];
    return {
      id: sighting.id,
      agent: sighting.agent,
      folder: sighting.folder,
      title: stored?.title ?? null,
      at: toIso(sighting.at),
      capture: !stored ? unstored(sighting) : stored.source === 'recovered' ? 'recovered' : 'captured',
    };
  });
  sessions.sort((a, b) => Number(b.capture === 'never') - Number(a.capture === 'never'));
  return { sessions: sessions.slice(0, limit) };
}
