import type { Freshness, Spore } from '../../../../src-shared/operations/spores.ts';
import { decodeText } from '../../../base/text.ts';
import type { Db } from '../../store/db/database.ts';
import { isSettled, settledWorktrees } from '../../store/watcher/anchor-changes.ts';
import type { Address, Anchor, Shaped } from '../../store/watcher/anchors.ts';
import * as rows from '../../store/watcher/anchors.ts';
import { fingerprintOf } from '../../store/watcher/canopy.ts';
import { isAsKnown, isOnDisk, readIfShort } from '../index/disk.ts';
import type { Tree } from '../tick.ts';
import { describeAddress, isReworded, isRewritten, isSameAddress, resemblance, symbolAt } from './code-identity.ts';
import { locate } from './locate.ts';

type Verdict = Pick<Spore, 'freshness' | 'warning' | 'anchors'>;

interface Finding {
  at: Address;
  freshness: Freshness;
}

// A warning leads its note, and must leave room for the spore.
const MOST_NAMED = 3;
// Code that was never pulled looks just like code that has changed or gone.
const OR_NOT_PULLED = ", or its author's code has not reached this checkout";

/** The canopy lags behind the disk, and leaves out what is not watched. */
function isMissedByCanopy(db: Db, tree: Tree, path: string): boolean {
  const indexed = rows.indexedFile(db, tree, path);
  return indexed ? indexed.unparsed !== null : isOnDisk(tree, path);
}

/** The watcher's last sketch of the file settles most cases. A lower resemblance may only mean that the file has grown. */
function keepsItsWords(tree: Tree, { sketch, places }: Anchor, { path, shape }: Shaped): boolean {
  const seen = places.find(({ likeness }) => likeness.shape === shape)?.likeness.sketch;
  if (sketch.length === 0 || (seen && resemblance(sketch, seen) >= 1 / 2)) return true;
  const bytes = readIfShort(tree, path);
  return bytes ? !isReworded(sketch, decodeText(bytes)) : !seen;
}

/** Any change to a symbol counts. A whole file holds until most of its symbols have changed, or with none, its words. */
function holds(db: Db, tree: Tree, anchor: Anchor, found: Shaped): boolean {
  const { shapes, parts } = anchor;
  const { path, name, shape } = found;
  if (shapes.includes(shape)) return true;
  if (name !== null) return false;
  if (parts.length === 0) return keepsItsWords(tree, anchor, found);
  return isMissedByCanopy(db, tree, path) || !isRewritten(parts, rows.symbolsIn(db, tree, path));
}

/** The first hook of a session comes before the watcher has woken, or has ever seen the worktree. */
function isAheadOfCanopy(db: Db, tree: Tree, { path, name }: Address): boolean {
  if (name === null) return !isOnDisk(tree, path);
  const indexed = fingerprintOf(db, tree, path);
  return !indexed || !isAsKnown(tree, path, indexed);
}

function examine(db: Db, tree: Tree, anchor: Anchor): Finding {
  const found = locate(db, tree, anchor);
  const held = found && holds(db, tree, anchor, found);
  if (held && !isAheadOfCanopy(db, tree, found)) return { at: found, freshness: 'fresh' };
  // The spore may be newer than the canopy.
  const untouched = anchor.places.find(
    ({ path, likeness }) => anchor.shapes.includes(likeness.shape) && isAsKnown(tree, path, likeness),
  );
  if (untouched) return { at: untouched, freshness: 'fresh' };
  if (found) return { at: found, freshness: held ? 'unknown' : 'needs_check' };
  const isSure = isSettled(db, tree) && !anchor.places.some(({ path }) => isMissedByCanopy(db, tree, path));
  return { at: anchor.places[0], freshness: isSure ? 'gone' : 'unknown' };
}

/** While some of its subject is left, a spore may still hold. */
function overall(findings: Finding[]): Freshness {
  const states = new Set(findings.map(({ freshness }) => freshness));
  if (states.size <= 1) return findings[0]?.freshness ?? 'unknown';
  return states.has('gone') || states.has('needs_check') ? 'needs_check' : 'unknown';
}

function warningOf(findings: Finding[]): string | null {
  const troubles = findings.flatMap(({ at, freshness }) => {
    if (freshness === 'gone') return `${describeAddress(at)} is gone`;
    if (freshness === 'unknown') return `${describeAddress(at)} may have changed`;
    if (freshness === 'fresh') return [];
    return `${at.name === null ? 'most of ' : ''}${describeAddress(at)} has changed`;
  });
  const more = troubles.length > MOST_NAMED ? `, and ${troubles.length - MOST_NAMED} more` : '';
  return troubles.length > 0 ? troubles.slice(0, MOST_NAMED).join(', ') + more : null;
}

/** Whether a spore holds in one worktree. Cheap enough for a hook, and writes nothing. */
export function judge(db: Db, tree: Tree, sporeId: number): Verdict {
  const findings = rows
    .anchorsOf(db, sporeId)
    .map((anchor) => examine(db, tree, anchor))
    // Overloads share one address, which counts as changed if any of them has.
    .sort((a, b) => Number(a.freshness === 'fresh') - Number(b.freshness === 'fresh'))
    .filter(({ at }, index, all) => all.findIndex((other) => isSameAddress(other.at, at)) === index);
  const warning = warningOf(findings);
  return {
    freshness: overall(findings),
    warning: warning && rows.isTeammatesSpore(db, sporeId) ? warning + OR_NOT_PULLED : warning,
    anchors: findings.map(({ at, freshness }) => ({ path: at.path, symbol: symbolAt(at), freshness })),
  };
}

/** The spore as seen from a worktree, with the other worktrees in which it still holds. */
export function withFreshness(db: Db, worktree: string, spore: Omit<Spore, keyof Verdict | 'fresh_in'>): Spore {
  const judgeIn = (folder: string): Verdict => judge(db, { projectId: spore.project_id, worktree: folder }, spore.id);
  const verdict = judgeIn(worktree);
  const others = verdict.warning ? settledWorktrees(db, spore.project_id) : [];
  return { ...spore, ...verdict, fresh_in: others.filter((other) => judgeIn(other).freshness === 'fresh') };
}

/** The spores that an agent in this worktree may be told, judged only as they are taken. */
export function* recallable<Item extends { id: number }>(
  db: Db,
  tree: Tree,
  spores: Iterable<Item>,
): Generator<Item & Pick<Verdict, 'warning'>> {
  for (const spore of spores) {
    const { freshness, warning } = judge(db, tree, spore.id);
    if (freshness !== 'gone') yield { ...spore, warning };
  }
}
