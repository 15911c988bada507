import { existsSync } from 'node:fs';
import { isSafeName } from '../../base/paths.ts';
import { bufferFile } from '../capture/hooks/buffer.ts';
import { type InspectedGate, inspectGate } from '../privacy/gate.ts';
import type { Reason } from '../privacy/reasons.ts';
import { namesOf } from '../projects/directory.ts';
import { inspectIfSound } from '../store/capture/inspect.ts';
import { routeOf } from '../store/projects/projects.ts';
import type { Surroundings } from './examination.ts';
import { locateFolder } from './project-folder.ts';

/** The daemon's gate, read from the home's files. */
export function gateOf(surroundings: Surroundings): InspectedGate {
  return inspectGate({
    ...surroundings,
    readState: (query) => inspectIfSound(surroundings.paths.stateDb, query),
    namesOf: (folder) => namesOf(folder, locateFolder(surroundings, folder)),
  });
}

/** Why nothing of a session is stored. Leaving a project out accounts only for a session that Hypha has not met. */
export function whyNotStored(
  surroundings: Surroundings,
  sessionId: string,
  folder: string | null,
  gate: InspectedGate = gateOf(surroundings),
): Reason | null {
  const { paths } = surroundings;
  const isMet =
    (isSafeName(sessionId) && existsSync(bufferFile(paths, sessionId))) ||
    inspectIfSound(paths.stateDb, (state) => routeOf(state, sessionId));
  return gate.whyNotIn({ sessionId, root: isMet ? undefined : folder ? locateFolder(surroundings, folder).root : '' });
}
