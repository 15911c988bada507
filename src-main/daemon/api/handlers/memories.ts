import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { memoryOperations } from '../../../../src-shared/operations/memories.ts';
import { ensurePersonalProject, PERSONAL } from '../../projects/personal.ts';
import { type ProjectRow, projectByAnyId } from '../../store/projects/projects.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, refuseExcluded } from './scope.ts';

export function memoryHandlers(services: Services): Handlers<keyof typeof memoryOperations> {
  const { store, projects } = services;
  const { imported } = services.memory;

  /** Checks the folder at once, and registers its project only when asked. */
  function projectIn(given: string, caller: Caller): () => ProjectRow {
    if (given === PERSONAL.id) return () => ensurePersonalProject(store);
    const folder = callerPath(services, caller, given);
    const known = projectByAnyId(store.state, given) ?? projects.find(folder);
    if (!known && !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new HyphaError('not_found', `${folder} is neither a folder nor a project that Hypha knows.`);
    }
    refuseExcluded(services, known?.root ?? folder);
    return () => known ?? projects.place(folder).project;
  }

  return {
    memories_preview: async ({ env }) => ({ sources: await imported.preview(env) }),
    async memories_import({ sources, place, env }, caller) {
      const places = place.map((pair): [string, () => ProjectRow] => {
        const sign = pair.indexOf('=');
        return [pair.slice(0, sign), projectIn(pair.slice(sign + 1), caller)];
      });
      return { sources: await imported.import({ sources, env, places: new Map(places) }) };
    },
    memories_unfollow: async ({ sources }) => ({ unfollowed: await imported.unfollow(sources) }),
  };
}
