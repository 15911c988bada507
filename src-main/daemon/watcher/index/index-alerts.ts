import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, toIso } from '../../../base/clock.ts';
import { listFolder } from '../../../base/files.ts';
import type { AlertDraft, Alerts } from '../../runtime/alerts/alerts.ts';
import { troubledItems } from '../../store/watcher/backlog.ts';
import { countEntries, malformedManifests } from '../../store/watcher/canopy.ts';
import type { Tree } from '../tick.ts';
import { Deferral, type Pass, withTreeGrove } from './pass.ts';

// How long indexing waits for a merge or a rebase. One that lasts longer is waiting for a person.
export const PATIENCE_MS = 5 * MINUTE;
// A file that is being replaced fails once, or twice at most.
const FAILURES_BEFORE_ALERT = 3;
const MOST_EVIDENCE = 10;
// A folder that loses more files than this, and all it had, is more likely an unmounted disk.
const FEW_FILES = 20;

const MARKERS = Object.entries({
  'rebase-merge': 'a rebase is in progress',
  'rebase-apply': 'a rebase is in progress',
  MERGE_HEAD: 'a merge is in progress',
  CHERRY_PICK_HEAD: 'a cherry-pick is in progress',
  BISECT_LOG: 'a bisect is in progress',
  'index.lock': "git's index is locked",
});

const TROUBLES = {
  waiting: 'watch_deferred',
  conflicts: 'watch_deferred',
  files: 'watch_failed',
  names: 'watch_failed',
  manifests: 'manifest_malformed',
} as const;
type Trouble = keyof typeof TROUBLES;

const keyOf = (trouble: Trouble, tree: Tree): string => `${trouble}:${tree.projectId}:${tree.worktree}`;

/** Raises the alert, or with no draft resolves it. Saying the same again writes nothing. */
function report({ context, tree, memory }: Pass, trouble: Trouble, draft?: Omit<AlertDraft, 'kind'>): void {
  const [kind, key] = [TROUBLES[trouble], keyOf(trouble, tree)];
  if (!draft) context.alerts.resolve(kind, key);
  else if (memory.reported.get(trouble) !== draft.message) {
    context.alerts.raise({ ...draft, kind, key, projectId: tree.projectId });
  }
  memory.reported.set(trouble, draft?.message);
}

export function resolveTroubles(alerts: Alerts, tree: Tree): void {
  for (const [trouble, kind] of Object.entries(TROUBLES)) alerts.resolve(kind, keyOf(trouble as Trouble, tree));
}

function hasLasted({ context, memory }: Pass): boolean {
  memory.waitingSince ??= context.clock.now();
  return context.clock.now() - memory.waitingSince >= PATIENCE_MS;
}

function reasonToWait(pass: Pass): string | undefined {
  const { tree, memory } = pass;
  const { gitDir } = memory;
  if (gitDir) return MARKERS.find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
  const emptied =
    listFolder(tree.worktree).length === 0 && withTreeGrove(pass, (grove) => countEntries(grove, tree)) > FEW_FILES;
  return emptied ? 'the folder is suddenly empty' : undefined;
}

/** Defers the tick while the files are in flux, but not for ever. */
export function deferIfUnsettled(pass: Pass): void {
  const reason = reasonToWait(pass);
  if (!reason) {
    pass.memory.waitingSince = undefined;
    report(pass, 'waiting');
  } else if (hasLasted(pass)) {
    report(pass, 'waiting', {
      message: `In ${pass.tree.worktree}, ${reason}. After ${PATIENCE_MS / MINUTE} minutes, the files are indexed as they are.`,
      suggestedAction: 'Finish or abort what git is doing. If no git is running, delete a leftover index.lock.',
    });
  } else throw new Deferral(reason);
}

function reportFiles(pass: Pass, trouble: Trouble, lines: string[], cause: string, suggestedAction: string): void {
  const files = lines.length === 1 ? 'One file is' : `${lines.length} files are`;
  const message = `${files} not indexed in ${pass.tree.worktree}: ${cause}.`;
  const evidence = lines.slice(0, MOST_EVIDENCE);
  report(pass, trouble, lines.length > 0 ? { message, evidence, suggestedAction } : undefined);
}

export function reportMisnamed(pass: Pass, paths: string[]): void {
  reportFiles(pass, 'names', paths, 'a name must be UTF-8', 'Rename the files, or exclude their folder.');
}

export function reportHeldFiles(pass: Pass): void {
  const items = withTreeGrove(pass, (grove) => troubledItems(grove, pass.tree));
  const longAgo = toIso(pass.context.clock.now() - PATIENCE_MS);
  reportFiles(
    pass,
    'conflicts',
    items.filter((item) => item.reason === 'conflicted' && item.queuedAt <= longAgo).map((item) => item.path),
    'git has unresolved conflicts',
    'Resolve the conflicts, then run `git add`.',
  );
  reportFiles(
    pass,
    'files',
    items.filter((item) => item.failures >= FAILURES_BEFORE_ALERT).map((item) => `${item.path}: ${item.error}`),
    'reading or parsing keeps failing',
    'Check the permissions, or ignore the files in git.',
  );
}

/** Reports manifests in the root that have stayed broken. Deeper ones may be templates or test fixtures. */
export function reportMalformedManifests(pass: Pass): void {
  const longAgo = toIso(pass.context.clock.now() - PATIENCE_MS);
  const paths = withTreeGrove(pass, (grove) => malformedManifests(grove, pass.tree))
    .filter(({ path, indexedAt }) => !path.includes('/') && indexedAt <= longAgo)
    .map(({ path }) => path);
  const draft = {
    message: `There is a syntax error in ${paths.join(' and ')} of ${pass.tree.worktree}, so imports may not be resolved.`,
    suggestedAction: 'Correct it. Until then, importers, test companions and links between blocks may be missing.',
  };
  report(pass, 'manifests', paths.length > 0 ? draft : undefined);
}
