import type { Db } from '../../store/db/database.ts';
import type { TreeKey } from '../../store/watcher/canopy.ts';
import { type EntryFilter, listEntries, type Page } from '../../store/watcher/canopy-reads.ts';
import type { Workspace } from './workspace.ts';

/** A page of the canopy without the files that tasks may not see. Others take their places, so none is starved. */
export function visibleEntries(
  db: Db,
  tree: TreeKey,
  { isHidden }: Workspace,
  filter: EntryFilter,
  { limit, offset }: Page,
): ReturnType<typeof listEntries> {
  const omit: string[] = [];
  for (;;) {
    // Each round looks twice as far, so that a large hidden folder takes only a few.
    const reach = { limit: offset + limit + omit.length, offset: 0 };
    const { entries, total } = listEntries(db, tree, { ...filter, omit }, reach);
    const hidden = entries.map(({ path }) => path).filter(isHidden);
    if (hidden.length === 0) return { entries: entries.slice(offset, offset + limit), total };
    omit.push(...hidden);
  }
}
