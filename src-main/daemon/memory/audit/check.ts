// The audit of one worktree, which runs on the audit's thread. It only reads.
import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import type { AuditFinding } from '../../../../src-shared/operations/audit.ts';
import type { Environment } from '../../../base/paths.ts';
import { redactTyped } from '../../privacy/redaction/redact.ts';
import { findCheckout } from '../../projects/checkout.ts';
import { ignoredAmong } from '../../watcher/anchors/anchoring.ts';
import type { GitOptions } from '../../watcher/git.ts';
import { excerpt } from '../digest/excerpt.ts';
import { headOfCommit } from '../provenance/repository.ts';
import { type Definitions, SYMBOLS, scriptsOf } from './former-names.ts';
import type { Departure } from './former-paths.ts';
import { type Context, findGonePath } from './gone-paths.ts';
import { type History, type Learned, openHistory } from './history.ts';
import { readInstructionFiles } from './instruction-files.ts';
import { type Mention, mentionsIn, visibleLines } from './mentions.ts';
import { isManifestOf, isTaskFile, RUNNERS, type Runner } from './scripts.ts';
import { readWorktree, textAt, unusedAmong, type Worktree } from './worktree.ts';

/** A text to check, and where it is kept. */
export interface Passage {
  file: string;
  /** Of the text's first line. Null if the file has no lines, as a database. */
  line: number | null;
  text: string;
}

export interface WorktreeAudit {
  findings: Omit<AuditFinding, 'project_id' | 'project_name'>[];
  /** The instruction files, from the root. */
  files: string[];
  notices: string[];
  learned: Learned | null;
}

type Source = Passage & Context & { lines: string[] };
type Claim = Mention & { source: Source };
/** A claim that does not hold. With no departure, git never had what it names. */
type Stale = [claim: Claim, departure: Departure | null];

interface Project {
  git: GitOptions;
  worktree: Worktree;
  history: History;
}

const LONGEST_QUOTE = 300;
// Each step searches the history again.
const MOST_RENAMES = 4;

async function stalePaths({ git, worktree, history }: Project, claims: Claim[]): Promise<Stale[]> {
  const gone = claims.flatMap((claim) => {
    const path = findGonePath(claim, claim.source, worktree, history.former);
    return path ? { claim, ...path } : [];
  });
  if (gone.length === 0) return [];
  // What git ignores comes and goes with builds and set-up, and so does a file whose name the code spells out.
  const ignored = new Set(
    await ignoredAmong(
      git.env,
      git.cwd,
      gone.map(({ from }) => from),
    ),
  );
  const unused = await unusedAmong(
    worktree,
    gone.flatMap(({ from, isDoubtful }) => (isDoubtful ? posix.basename(from) : [])),
  );
  return gone
    .filter(({ from, isDoubtful }) => !ignored.has(from) && (!isDoubtful || unused.has(posix.basename(from))))
    .map(({ claim, isMissing, from, to, commit }) => [claim, isMissing ? null : { from, to, commit }]);
}

type AbsentAmong = (names: string[]) => Promise<Set<string>>;

/** What became of each of the absent `names`, following renames to a name that is there now. */
async function trace(
  history: History,
  kind: Definitions,
  names: Set<string>,
  absentAmong: AbsentAmong,
  steps: number = MOST_RENAMES,
): Promise<Map<string, Departure>> {
  if (names.size === 0 || steps === 0) return new Map();
  const removals = [...(await history.removals(kind, [...names]))];
  const goneToo = await absentAmong(removals.flatMap(([, { to }]) => to ?? []));
  const later = await trace(history, kind, goneToo, absentAmong, steps - 1);
  const present = (to: string | null): string | null => (to && goneToo.has(to) ? (later.get(to)?.to ?? null) : to);
  return new Map(removals.map(([name, departure]) => [name, { ...departure, to: present(departure.to) }]));
}

async function staleNames(
  history: History,
  kind: Definitions,
  claims: Claim[],
  absentAmong: AbsentAmong,
): Promise<Stale[]> {
  const absent = await absentAmong(claims.map(({ name }) => name));
  const fates = await trace(history, kind, absent, absentAmong);
  return claims
    .filter(({ name, isAsserted, source }) => fates.has(name) || (absent.has(name) && isAsserted && !source.isGeneric))
    .map((claim) => [claim, fates.get(claim.name) ?? null]);
}

async function staleScripts({ worktree, history }: Project, runner: Runner, claims: Claim[]): Promise<Stale[]> {
  if (claims.length === 0) return [];
  const manifests = worktree.files.filter((path) => isManifestOf(runner, path));
  const defined = new Set<string>();
  for (const path of manifests)
    for (const [name] of (await textAt(worktree.root, path)).matchAll(runner.defined)) defined.add(name);
  const isDefined = (name: string): boolean =>
    defined.has(name) || worktree.files.some((path) => isTaskFile(path, name));
  const stale = await staleNames(
    history,
    scriptsOf(runner),
    claims,
    async (names) => new Set([...new Set(names)].filter((name) => !isDefined(name))),
  );
  return stale.filter(([, departure]) => departure || manifests.length > 0);
}

function describe([claim, departure]: Stale): WorktreeAudit['findings'] {
  const { source, row, name } = claim;
  const text = source.lines[row] ?? '';
  const became = departure?.to ?? null;
  // A line that has the new name too is about the change.
  if (became && !name.includes(became) && text.split(/[^\w$:./@-]+|[.:](?!\w)/).includes(became)) return [];
  const isFolder = (departure?.from ?? name).endsWith('/');
  const commit = departure?.commit ? headOfCommit(departure.commit) : null;
  return [
    {
      file: source.file,
      line: source.line === null ? null : source.line + row,
      text: excerpt(redactTyped(text).replace(/\s+/g, ' ').trim(), LONGEST_QUOTE),
      kind: claim.kind !== 'path' ? claim.kind : isFolder ? 'folder' : 'file',
      name,
      status: became ? 'renamed' : departure ? 'removed' : 'missing',
      became,
      was_in: departure?.from ?? null,
      commit: commit && { ...commit, subject: redactTyped(commit.subject) },
    },
  ];
}

/** A file's paths may start from its folder, or from any above it. */
function basesOf(path: string): string[] {
  const folders = path.split('/').slice(0, -1);
  return [...folders.map((_, index) => folders.slice(0, folders.length - index).join('/')), ''];
}

function claimsOf(passage: Passage, bases: string[], isGeneric: boolean): Claim[] {
  const source = { ...passage, bases, isGeneric, lines: visibleLines(passage.text) };
  const once = new Map(mentionsIn(passage.text).map((mention) => [`${mention.row} ${mention.name}`, mention]));
  return [...once.values()].map((mention) => ({ ...mention, source }));
}

export async function auditWorktree(input: {
  root: string;
  env: Environment;
  memories: Passage[];
  learned: Learned | null;
}): Promise<WorktreeAudit> {
  const git = { cwd: realpathSync.native(input.root), env: input.env };
  const worktree = await readWorktree(git, findCheckout(git.cwd) !== null);
  const { files, notices } = readInstructionFiles(worktree);
  const claims = [
    ...files.flatMap(({ path, text, isGeneric }) => claimsOf({ file: path, line: 1, text }, basesOf(path), isGeneric)),
    ...input.memories.flatMap((memory) => claimsOf(memory, [''], false)),
  ];
  const read = { files: files.map(({ path }) => path), notices };
  if (claims.length === 0) return { ...read, findings: [], learned: input.learned };

  const history = await openHistory(git, worktree, input.learned);
  const project = { git, worktree, history };
  const { path = [], symbol = [] } = Object.groupBy(claims, ({ kind }) => kind);
  const stale = [
    await stalePaths(project, path),
    await staleNames(
      history,
      SYMBOLS,
      symbol.filter(({ source }) => !source.isGeneric),
      (names) => unusedAmong(worktree, names),
    ),
  ];
  for (const [name, runner] of Object.entries(RUNNERS)) {
    const calls = claims.filter((claim) => claim.kind === 'script' && claim.runner === name);
    stale.push(await staleScripts(project, runner, calls));
  }
  for (const gap of history.gaps) notices.push(`Removals and renames in ${git.cwd} may be missed, because ${gap}.`);
  const findings = stale
    .flat()
    .flatMap(describe)
    .sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0));
  return { ...read, findings, learned: history.learned };
}
