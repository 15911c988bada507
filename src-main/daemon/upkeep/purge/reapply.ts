import { HyphaError } from '../../../../src-shared/errors.ts';
import { resolvePaths } from '../../../base/paths.ts';
import { allDoomed, PURGED, sessionsMarked } from '../../store/privacy/purges.ts';
import { withDatabase } from '../../store/upkeep/purge-rows.ts';
import { dataPlaces } from './places.ts';
import { sweep } from './sweep.ts';

/**
 * Removes from a folder that is laid out like the home all that its state.db says was deleted or purged: the tables
 * `withheld`, `deleted_projects` and `purged_strings`. It blocks, and nothing else may have the databases open.
 */
export function reapplyPurges(home: string): void {
  const paths = resolvePaths({ HYPHA_HOME: home });
  const { doomed, purged } = withDatabase(paths.stateDb, String, (state) => ({
    doomed: allDoomed(state),
    purged: new Set(sessionsMarked(state, PURGED)),
  }));
  if (Object.values(doomed).every((list) => list.length === 0)) return;
  const { failed } = sweep({
    ...doomed,
    places: [...dataPlaces(paths), paths.config, paths.tasks],
    roots: [],
    spared: [],
    onlyDeleted: doomed.sessions.filter((id) => !purged.has(id)),
    live: false,
    dryRun: false,
  });
  const causes = failed.map(({ path, reason }) => `${path}: ${reason}`).join('; ');
  if (causes) throw new HyphaError('unavailable', `What was purged could not be removed again. ${causes}`);
}
