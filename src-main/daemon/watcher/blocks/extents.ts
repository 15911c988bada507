import { createHash, type Hash } from 'node:crypto';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { isMissing } from '../../../base/files.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import type { Store } from '../../store/store.ts';
import type { WatcherContext } from '../context.ts';
import type { Tree } from '../tick.ts';
import { treeKey } from '../tick.ts';
import { type Member, type Role, roleMatcher } from './globs.ts';
import { filePages, importsOf } from './grove-reads.ts';

/** What one block's globs match. */
export interface Extent {
  filesByRole: Partial<Record<Role, number>>;
  pathsHash: string;
  contentHash: string;
  /** How many imports lead to each other block, by its index. */
  imports: Map<number, number>;
}

interface Survey<Block> {
  blocks: [Block, Extent][];
  unmapped: string[];
}

export interface Surveyor {
  survey<Block extends { members: Member[] }>(tree: Tree, blocks: Block[]): Promise<Survey<Block>>;
  /** The canopy has changed: in one tree, or perhaps in all. */
  outdate(tree?: Tree): void;
}

interface Measures {
  extents: Extent[];
  unmapped: string[];
}

// Enough for the trees that a user looks at or works in at one time.
const REMEMBERED_TREES = 8;

/** Files must be added in the order of their paths. */
function addToContentHash(hash: Hash, path: string, contentHash: string): void {
  hash.update(`${path}\0${contentHash}\0`);
}

async function measure(store: Store, tree: Tree, memberLists: Member[][]): Promise<Measures> {
  const tallies = memberLists.map((members, index) => ({
    index,
    roleOf: roleMatcher(members),
    filesByRole: {} as Extent['filesByRole'],
    paths: createHash('sha256'),
    content: createHash('sha256'),
    imports: new Map<number, number>(),
  }));
  const owners = new Map<string, typeof tallies>();
  const ownersOf = (path: string): typeof tallies => {
    const found = owners.get(path) ?? tallies.filter(({ roleOf }) => roleOf(path));
    owners.set(path, found);
    return found;
  };
  const unmapped: string[] = [];

  for await (const page of filePages(store, tree)) {
    for (const { path, content_hash } of page) {
      if (ownersOf(path).length === 0) unmapped.push(path);
      for (const { roleOf, filesByRole, paths, content } of ownersOf(path)) {
        const role = roleOf(path) as Role;
        filesByRole[role] = (filesByRole[role] ?? 0) + 1;
        paths.update(`${path}\0`);
        addToContentHash(content, path, content_hash);
      }
    }
    for (const { path, target } of importsOf(store, tree, page)) {
      const targets = ownersOf(target);
      for (const { imports } of ownersOf(path).filter((owner) => !targets.includes(owner))) {
        for (const { index } of targets) imports.set(index, (imports.get(index) ?? 0) + 1);
      }
    }
  }
  const extents = tallies.map(({ filesByRole, paths, content, imports }) => ({
    filesByRole,
    pathsHash: paths.digest('hex'),
    contentHash: content.digest('hex'),
    imports,
  }));
  return { extents, unmapped };
}

/** Matches globs against the canopy, and keeps the result until either changes. */
export function createSurveyor(store: Store): Surveyor {
  type Pass = { globs: string; begun: boolean; outdated: boolean; result: Promise<Measures> };
  const passes = new RecentMap<string, Pass>(REMEMBERED_TREES);

  function passFor(tree: Tree, memberLists: Member[][]): Pass {
    const globs = JSON.stringify(memberLists);
    const previous = passes.get(treeKey(tree));
    if (previous?.globs === globs && !previous.outdated) return previous;
    // Passes run in turn, so a page that keeps refreshing during a first scan has one running and one waiting.
    const result = Promise.allSettled([previous?.result]).then(() => {
      pass.begun = true;
      return measure(store, tree, memberLists);
    });
    const pass: Pass = { globs, begun: false, outdated: false, result };
    result.catch(() => {
      pass.outdated = true;
    });
    passes.set(treeKey(tree), pass);
    return pass;
  }

  return {
    async survey(tree, blocks) {
      const memberLists = blocks.map(({ members }) => members);
      const { extents, unmapped } = await passFor(tree, memberLists).result;
      return { blocks: blocks.map((block, index) => [block, extents[index] as Extent]), unmapped };
    },
    outdate(tree) {
      for (const [key, pass] of passes) if (pass.begun && (!tree || key === treeKey(tree))) pass.outdated = true;
    },
  };
}

/** A block's content in the canopy, and what the disk says of it. */
interface BlockContent {
  hash: string;
  /** When any of its files was last written or moved. */
  changedAt: number;
  /** A file that is no longer as the canopy has it, so that `hash` is not of the present content. */
  unindexed: string | undefined;
}

/** Uses ctime, which a move or a restored mtime does not hide. */
function changeTime(file: string): Promise<number> {
  return lstat(file).then(
    ({ ctimeMs }) => Math.floor(ctimeMs),
    (error) => (isMissing(error) ? 0 : Promise.reject(error)),
  );
}

/** Null for a block with no indexed file. A receipt must not vouch for content that the canopy only remembers. */
export async function contentOnDisk(
  { store, jobs }: WatcherContext,
  tree: Tree,
  members: Member[],
): Promise<BlockContent | null> {
  const roleOf = roleMatcher(members);
  const content = createHash('sha256');
  let changedAt: number | undefined;
  let unindexed: string | undefined;
  for await (const page of filePages(store, tree)) {
    const own = page.filter(({ path }) => roleOf(path));
    if (own.length === 0) continue;
    for (const { path, content_hash } of own) addToContentHash(content, path, content_hash);
    const files = own.map(({ path, content_hash: hash, size, stamp }) => ({ path, indexed: { hash, size, stamp } }));
    const checks = await jobs.run('checkFiles', { root: tree.worktree, files });
    unindexed ??= checks.find(({ differs }) => differs)?.path;
    const times = await Promise.all(own.map(({ path }) => changeTime(join(tree.worktree, path))));
    changedAt = Math.max(changedAt ?? 0, ...times);
  }
  return changedAt === undefined ? null : { hash: content.digest('hex'), changedAt, unindexed };
}
