import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { toIso } from '../../../base/clock.ts';
import { type BacklogItem, backlogItem, enqueue, nextBurst } from '../../store/watcher/backlog.ts';
import { fingerprintOf, knownPaths, restampEntry } from '../../store/watcher/canopy.ts';
import { isManifest } from '../parse/declarations.ts';
import type { Check } from './files.ts';
import { type Listing, PAGE_PATHS } from './listing.ts';
import { type Pass, withTreeGrove, write } from './pass.ts';
import type { Scopes } from './scopes.ts';

/** Pages of the paths within `scopes` that are indexed, or waiting to be. */
async function* knownWithin(pass: Pass, scopes: Scopes): AsyncGenerator<string[]> {
  const { tree } = pass;
  yield withTreeGrove(pass, (grove) =>
    [...scopes].filter((path) => fingerprintOf(grove, tree, path) ?? backlogItem(grove, tree, path)),
  );
  for (const folder of scopes) {
    let page: string[] = [];
    do {
      await yieldToEvents();
      page = withTreeGrove(pass, (grove) => knownPaths(grove, tree, { folder, after: page.at(-1), limit: PAGE_PATHS }));
      yield page;
    } while (page.length === PAGE_PATHS);
  }
}

/** Compares the listed files, and the known ones that are listed no more, with their entries: a page at a time. */
export async function queueDifferences(pass: Pass, listing: Listing, scopes: Scopes): Promise<void> {
  const { context, request, tree, coverage, memory, result } = pass;
  const burst = withTreeGrove(pass, (grove) => nextBurst(grove, tree));
  const hintOrder = new Map(request.hints.map((path, index) => [path, index]));
  const listed = new Set<string>();

  /** Newest first: by the order of the hints, which is finer than files' times, and then by those. */
  function rankOf({ path, modifiedAt }: Check): number {
    // Indexed late, a manifest would have all the imports before it resolved again, in one transaction.
    if (result.firstScan && isManifest(path)) return -1;
    return hintOrder.get(path) ?? Number.MAX_SAFE_INTEGER - Math.round(modifiedAt);
  }

  function reasonFor({ path, exists }: Check): BacklogItem['reason'] {
    if (!coverage.admits(path)) return 'unwatched';
    if (listing.unmerged.has(path)) return 'conflicted';
    // Without git there is no telling an ignored file from one that is tracked all the same.
    return listed.has(path) || !exists || memory.gitError ? 'changed' : 'unwatched';
  }

  async function compare(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const files = withTreeGrove(pass, (grove) =>
      paths.map((path) => ({
        path,
        indexed: coverage.admits(path) ? fingerprintOf(grove, tree, path) : undefined,
      })),
    );
    const checks = await context.jobs.run('checkFiles', { root: tree.worktree, files });

    const queued = withTreeGrove(pass, (grove) =>
      checks.flatMap((check) => {
        const { path, stamp } = check;
        const reason = reasonFor(check);
        const waiting = backlogItem(grove, tree, path);
        const isNews = waiting
          ? waiting.reason !== reason || waiting.stamp !== stamp
          : check.differs || reason === 'unwatched';
        if (isNews && !waiting) result.detected++;
        return isNews ? [{ path, stamp, reason, burst, rank: rankOf(check), at: toIso(context.clock.now()) }] : [];
      }),
    );
    // A file that was only touched is hashed again until a sweep, so that an ordinary quiet tick writes nothing.
    const touched = checks.filter(
      ({ differs, stamp }, index) =>
        request.detect === 'sweep' && !differs && stamp && stamp !== files[index]?.indexed?.stamp,
    );
    if (queued.length + touched.length === 0) return;
    write(pass, (grove) => {
      for (const item of queued) enqueue(grove, tree, item);
      for (const { path, stamp } of touched) restampEntry(grove, tree, path, stamp);
    });
  }

  for (const page of listing.pages) {
    const paths = page.split('\0').filter(coverage.admits);
    for (const path of paths) listed.add(path);
    await (paths.length > 0 ? compare(paths) : yieldToEvents());
  }
  for await (const page of knownWithin(pass, scopes)) await compare(page.filter((path) => !listed.has(path)));
}
