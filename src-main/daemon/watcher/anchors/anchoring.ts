import { HyphaError } from '../../../../src-shared/errors.ts';
import type { JobRunner } from '../../../base/job-runner.ts';
import type { Environment } from '../../../base/paths.ts';
import { withProject } from '../../projects/project-grove.ts';
import type { Grove, Store } from '../../store/store.ts';
import type { Address, Anchor, NewAnchor } from '../../store/watcher/anchors.ts';
import * as rows from '../../store/watcher/anchors.ts';
import { runGit } from '../git.ts';
import type { Tree } from '../tick.ts';
import { isSameAddress, partsOf, symbolAt } from './code-identity.ts';
import { locate, namesakeFiles, withPlace } from './locate.ts';
import { placeOf, type Sighting, type surveyFiles } from './sightings.ts';

const WORD = /[\p{L}\p{N}_$]+/gu;
const COMPOUND = /[_$]|.\p{Lu}/u;
// A shorter bare word, such as "a" or "id", is English or a local variable.
const SHORTEST_BARE_WORD = 3;

/** Whether `total`, `Cart.total`, `Cart#total` or `Cart::total` means this symbol. */
function matchesSpelling(symbol: Address, spelling: string): boolean {
  const name = spelling.replace(/\(\)$/, '');
  return symbol.name === name || symbolAt(symbol) === name || symbolAt(symbol) === name.replace(/::|(?<=\w)#/, '.');
}

function wordsOf(text: string): { asCode: Set<string>; bare: Set<string> } {
  const asCode = new Set<string>();
  const bare = new Set<string>();
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const [before, after] = [text.slice(Math.max(0, index - 2), index), text.charAt(index + word.length)];
    if (COMPOUND.test(word) || /(`|\S[.#]|::)$/.test(before) || /[`(]/.test(after)) asCode.add(word);
    else if (word.length >= SHORTEST_BARE_WORD) bare.add(word);
  }
  return { asCode, bare };
}

/** The symbols that a text is about. A bare word may be plain English, so it counts only if nothing is written as code. */
function mentionedIn<Symbol extends Address>(text: string, symbols: Symbol[]): Symbol[] {
  const fileNames = new Set(symbols.flatMap(({ path }) => [path, path.slice(path.lastIndexOf('/') + 1)]));
  const { asCode, bare } = wordsOf([...fileNames].reduce((rest, name) => rest.replaceAll(name, ' '), text));
  const among = (words: Set<string>): Symbol[] => symbols.filter(({ name }) => name !== null && words.has(name));
  const named = among(asCode).length > 0 ? among(asCode) : among(bare);
  const isQualified = ({ parent }: Address): boolean => parent !== null && (asCode.has(parent) || bare.has(parent));
  return (
    named
      // `Cart.total` is not about `Order.total`,
      .filter((one) => isQualified(one) || !named.some((other) => other.name === one.name && isQualified(other)))
      // nor about the rest of `Cart`.
      .filter((one) => !named.some((other) => other.parent === one.name && other.path === one.path && other !== one))
  );
}

export interface AnchoringContext {
  env: Environment;
  store: Store;
  jobs: JobRunner<{ surveyFiles: typeof surveyFiles }>;
}

export type Survey = (paths: string[]) => Promise<Sighting[]>;

/** Reads each file once, however many anchors ask for it. */
export function surveyOf({ jobs }: Pick<AnchoringContext, 'jobs'>, { worktree }: Tree): Survey {
  const read = new Map<string, Sighting[]>();
  return async (paths) => {
    for (const path of paths.filter((one) => !read.has(one))) {
      read.set(path, await jobs.run('surveyFiles', { worktree, paths: [path] }));
    }
    return paths.flatMap((path) => read.get(path) ?? []);
  };
}

export interface Subject {
  text: string;
  files: string[];
  /** Symbol names as the spore's author wrote them. With none, the text is searched for the files' symbols. */
  symbols?: string[];
  /** The spore that is being confirmed, edited or replaced. */
  earlier?: { id: number; content: string };
}

export interface Anchoring {
  /** The subject's files under their present paths, with those that hold its symbols. */
  files: string[];
  anchors: NewAnchor[];
  /** Earlier anchors in files that this worktree does not have. */
  absent: NewAnchor[];
}

type Earlier = Anchor & { at: Address };

/** A file that is still there stays, though a symbol has moved out of it. */
function presentPaths(grove: Grove, tree: Tree, path: string, earlier: Earlier[]): string[] {
  const inside = earlier.filter(({ places }) => places.some((place) => place.path === path));
  return inside.length > 0 && !rows.indexedFile(grove, tree, path) ? inside.map(({ at }) => at.path) : [path];
}

function fileDeclaring(grove: Grove, tree: Tree, spelling: string): string {
  const name =
    spelling
      .replace(/\(\)$/, '')
      .split(/\.|::|(?<=\w)#/)
      .at(-1) ?? spelling;
  const symbols = rows.symbolsCalled(grove, tree, name).filter((symbol) => matchesSpelling(symbol, spelling));
  const [path, ...others] = new Set(symbols.map((symbol) => symbol.path));
  if (path && others.length === 0) return path;
  const cause = path ? `is in ${others.length + 1} files, such as ${path} and ${others[0]}` : 'is not in the index';
  throw new HyphaError('invalid_input', `The symbol "${spelling}" ${cause}. Give its file as well.`);
}

/** An ignored file comes and goes with builds, and differs between worktrees, so its absence says nothing. */
export async function ignoredAmong(env: Environment, cwd: string, paths: string[]): Promise<string[]> {
  // `git check-ignore` fails when no path is ignored, and in a folder without git.
  const listed = await runGit(['check-ignore', '-z', '--stdin'], { cwd, env, input: paths.join('\0') }).catch(() => '');
  return listed.split('\0');
}

function symbolsSpelled(spelling: string, symbols: Sighting[], files: string[]): Sighting[] {
  const meant = symbols.filter((symbol) => matchesSpelling(symbol, spelling));
  if (meant.length > 0) return meant;
  throw new HyphaError('invalid_input', `There is no symbol "${spelling}" in ${files.join(', ')}.`);
}

/** The earlier anchors that the new text still refers to, by a symbol's present name or an old one. */
function carriedOver({ text, symbols }: Subject, earlier: Earlier[]): Earlier[] {
  if (symbols) return [];
  return earlier.filter(({ named, places }) => named || mentionedIn(text, places).length > 0);
}

/** The files to anchor in, with the replaced spore's anchors in them and those of its anchors that carry over. */
function placesToRead(
  grove: Grove,
  tree: Tree,
  subject: Subject,
): { files: string[]; earlier: Earlier[]; carried: Earlier[] } {
  const earlier = (subject.earlier ? rows.anchorsOf(grove, subject.earlier.id) : [])
    .filter(({ places }) => places.some(({ path }) => subject.files.includes(path)))
    .map((anchor) => ({ ...anchor, at: locate(grove, tree, anchor) ?? anchor.places[0] }));
  const carried = carriedOver(subject, earlier);
  const unplaced = subject.files.length === 0 ? (subject.symbols ?? []) : [];
  const files = new Set([
    ...subject.files.flatMap((path) => presentPaths(grove, tree, path, earlier)),
    ...carried.map(({ at }) => at.path),
    ...unplaced.map((spelling) => fileDeclaring(grove, tree, spelling)),
  ]);
  return { files: [...files], earlier, carried };
}

/** Looks at the disk, not at the canopy, which may not yet have the edit that the spore is about. Writes nothing. */
export async function takeAnchors(
  context: AnchoringContext,
  tree: Tree,
  subject: Subject,
  survey: Survey = surveyOf(context, tree),
): Promise<Anchoring> {
  const { env, store } = context;
  const { text, symbols: spellings = [] } = subject;
  const { earlier, carried, files } = withProject(store, tree.projectId, (grove) => placesToRead(grove, tree, subject));
  if (files.length === 0) return { files, anchors: [], absent: [] };

  const [seen, ignored] = await Promise.all([survey(files), ignoredAmong(env, tree.worktree, files)]);
  const symbols = seen.filter(({ name }) => name !== null);
  const at = (anchors: Earlier[]): Sighting[] =>
    symbols.filter((symbol) => anchors.some((anchor) => isSameAddress(anchor.at, symbol)));
  const named = [
    ...spellings.flatMap((spelling) => symbolsSpelled(spelling, symbols, files)),
    ...at(carried.filter((anchor) => anchor.named)),
  ];
  const chosen = named.length > 0 ? named : [...at(carried), ...mentionedIn(text, symbols)];
  const wholeFiles = seen.filter(({ name, path }) => name === null && !chosen.some((one) => one.path === path));

  function anchorTo(sighting: Sighting): NewAnchor {
    const before = earlier.filter((anchor) => isSameAddress(anchor.at, sighting));
    // The same words are still true of the code for which they were written, on another branch.
    const stillTrue = subject.earlier?.content === text ? before.flatMap(({ shapes }) => shapes) : [];
    const copies = withProject(store, tree.projectId, (grove) => namesakeFiles(grove, tree, sighting));
    return {
      named: named.includes(sighting),
      shapes: [...new Set([sighting.shape, ...stillTrue])],
      parts: sighting.name === null ? partsOf(symbols.filter(({ path }) => path === sighting.path)) : [],
      sketch: sighting.sketch,
      places: withPlace(before[0]?.places ?? [], placeOf(sighting, seen, copies)),
    };
  }

  return {
    files,
    anchors: [...new Set([...chosen, ...wholeFiles])].filter(({ path }) => !ignored.includes(path)).map(anchorTo),
    absent: earlier.filter((anchor) => !seen.some(({ path }) => path === anchor.at.path)),
  };
}
