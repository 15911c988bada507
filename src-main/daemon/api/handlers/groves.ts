import { join } from 'node:path';
import type { GroveSummary, groveOperations } from '../../../../src-shared/operations/groves.ts';
import { folderBytes } from '../../../base/disk-usage.ts';
import { UNPLACED } from '../../projects/directory.ts';
import { limitGrove, providersOfGrove } from '../../store/projects/grove-limits.ts';
import { listProjects } from '../../store/projects/projects.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { requireProvider } from './models.ts';

export function groveHandlers(services: Services): Handlers<keyof typeof groveOperations> {
  const { store, paths, upkeep } = services;

  async function groves(): Promise<{ groves: GroveSummary[] }> {
    const projects = listProjects(store.state).filter((project) => project.id !== UNPLACED.id);
    const summaries = store.groveNames().map(async (name) => ({
      name,
      project_count: projects.filter((project) => project.grove === name).length,
      providers: providersOfGrove(store.state, name),
      bytes: await folderBytes(join(paths.groves, name)),
    }));
    return { groves: await Promise.all(summaries) };
  }

  return {
    groves,
    groves_create: ({ name }) => upkeep.changes.createGrove(name).then(groves),
    groves_rename: ({ name, to }) => upkeep.changes.renameGrove(name, to).then(groves),
    groves_limit({ name, providers, any }) {
      upkeep.changes.requireGrove(name);
      for (const provider of providers) requireProvider(services, provider);
      limitGrove(store.state, name, any ? null : [...new Set(providers)]);
      return groves();
    },
    groves_remove: ({ name }) => upkeep.changes.removeGrove(name).then(groves),
  };
}
