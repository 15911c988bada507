import { existsSync } from 'node:fs';
import { awakeProjectIds } from '../../runtime/power/projects.ts';
import { type ProjectRow, projectById } from '../../store/projects/projects.ts';
import { unresolvedOfKinds } from '../../store/runtime/alerts.ts';
import { optionsOf } from '../../store/watcher/watches.ts';
import type { WatcherContext } from '../context.ts';
import { PATIENCE_MS } from '../index/trouble.ts';

/**
 * A tree without its folder does not tick, so no tick can report it. Only a project in use raises the alert: the
 * folder of one that has been asleep was most likely deleted on purpose.
 */
export function createMissingFolderCheck(context: WatcherContext): () => void {
  const { store, projects, alerts, clock } = context;
  const missingSince = new Map<string, number>();

  function missingProject(id: string): ProjectRow | undefined {
    const project = projectById(store.state, id);
    if (!project || existsSync(project.root) || projects.isExcluded(project.root)) return undefined;
    return optionsOf(store.state, id)?.armed ? project : undefined;
  }

  return () => {
    const reported = unresolvedOfKinds(store.state, ['watch_folder_missing']).map(({ key }) => key);
    for (const id of new Set([...reported, ...missingSince.keys(), ...awakeProjectIds(context)])) {
      const project = missingProject(id);
      if (!project) {
        missingSince.delete(id);
        alerts.resolve('watch_folder_missing', id);
        continue;
      }
      const since = missingSince.get(id) ?? clock.now();
      missingSince.set(id, since);
      if (clock.now() - since < PATIENCE_MS || reported.includes(id)) continue;
      alerts.raise({
        kind: 'watch_folder_missing',
        key: id,
        projectId: id,
        message: `${project.root} is missing, so ${project.name} is not watched. Its index is kept as it was.`,
        suggestedAction: `Bring the folder back, or run \`hypha watch stop --project ${id}\`.`,
      });
    }
  };
}
