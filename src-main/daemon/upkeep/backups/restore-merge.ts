import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Exported } from '../../../../src-shared/export-format.ts';
import type { MergeReport } from '../../../../src-shared/operations/exchange.ts';
import { sporeWithUid } from '../../store/memory/spores.ts';
import { listProjectsAndPersonal, projectsMergedInto } from '../../store/projects/projects.ts';
import type { Store } from '../../store/store.ts';
import { openCopy } from '../../store/upkeep/backup-staging.ts';
import { projectItems } from '../../sync/export.ts';
import { createMerge, emptyReport } from '../../sync/import.ts';
import type { UpkeepContext } from '../context.ts';

export interface HomeMerge {
  /** A folder that is laid out like the home. It is only read. */
  root: string;
  /** Its sessions that differ from the home's. The others are not read. */
  sessions: string[];
  /** It is older than the home, so a spore, skill or map that the home has stays as it is. */
  isOlder: boolean;
}

// A slice is merged in one go, so this bounds how long a hook can wait.
const RECORDS_PER_SLICE = 50;

/** A project that the home knows keeps its folder, grove and limit, though it may have been moved or merged since. */
function asKnownHere({ state }: Store, record: Exported<'project'>): Exported<'project'> {
  const known = listProjectsAndPersonal(state).find(({ id }) =>
    [id, ...projectsMergedInto(state, id).map((former) => former.id)].includes(record.project),
  );
  return known
    ? { ...record, root: known.root || null, remote: known.remote, providers: null, personal_opt_out: false }
    : record;
}

/** Merges another copy of the home into this one, as an export and an import would. Doing it twice adds nothing. */
export async function mergeHome(
  context: UpkeepContext,
  { root, sessions, isOlder }: HomeMerge,
  signal?: AbortSignal,
): Promise<MergeReport> {
  const report = emptyReport();
  const copy = openCopy(root);
  if (!copy) return report;
  try {
    const source = { ...context, store: { ...context.store, ...copy } };
    const wanted = new Set(sessions);
    for (const project of listProjectsAndPersonal(copy.state).filter(({ grove }) =>
      copy.groveNames().includes(grove),
    )) {
      const sporeId = (uid: string): number | undefined =>
        copy.withGrove(project.grove, (grove) => sporeWithUid(grove, uid));
      // The skills are the user's own, and were reviewed when they were written.
      const choices = { approve_skills: true, drop_limits: false, dry_run: false };
      const merge = createMerge(context, { ...choices, restoring: { isOlder, sporeId } }, report);
      let merged = 0;
      for (const item of projectItems(source, project.id, undefined, wanted)) {
        if (!item || item.type === 'missing_attachment') continue;
        merge.take(item.type === 'project' ? asKnownHere(context.store, item) : item);
        if (++merged % RECORDS_PER_SLICE !== 0) continue;
        await nextTurn();
        signal?.throwIfAborted();
      }
      merge.finish();
    }
    return report;
  } finally {
    copy.close();
  }
}
