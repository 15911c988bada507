import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { READ_ONLY } from '../../watcher/git.ts';
import type { Workspace } from '../code/workspace.ts';
import { type Grammar, parseArguments, withPattern } from './options.ts';

// Every command reads commits or the index, never the working tree, for which git would run a repository's filters.

interface Plan {
  /** The command with all that goes before the paths. */
  shown: string[];
  /** A command that lists the files which `shown` would tell of, where those are more than `paths`. */
  listed?: string[];
  paths: string[];
}

const DIFF_FLAGS = '-p -s -w --stat --name-only --name-status';
const GRAMMARS = new Map<string, Grammar>([
  ['log', { flags: `${DIFF_FLAGS} -i --oneline`, valued: '-n -G -S -U --grep --since --until', counts: true }],
  ['show', { flags: `${DIFF_FLAGS} --oneline`, valued: '-U' }],
  ['diff', { flags: DIFF_FLAGS, valued: '-U' }],
  ['blame', { flags: '-s -w', valued: '-L' }],
  ['grep', { flags: '-c -E -F -i -I -l -n -v -w', valued: '-A -B -C -e' }],
  ['ls-files', {}],
]);

// These overrule a repository's settings that would start a program, or reach into files that were not named.
const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', '--no-renames', '--no-color', '--submodule=short'];
const PLAIN_LOG = [...PLAIN_DIFF, '--no-follow', '--no-notes', '--pretty=medium'];
// Without a bound, each call would walk the whole history.
const MOST_COMMITS = '-n50';
// A few milliseconds of look-ups, after which a waiting hook gets its turn.
const CHECKED_AT_ONCE = 20;
// Leaving a file out of a log lets older commits in, whose files have to be checked in turn.
const MOST_ROUNDS = 5;
// The pathspecs must fit on one command line.
const MOST_PATHSPECS = 300;

/** Only commits: the id of a blob or a tree, or `commit:path`, would get round the check of paths. */
function commits(revision: string): string {
  const parts = revision.split(/(\.{2,3})/);
  if (parts.length > 3 || !parts.every((part, index) => index === 1 || /^(\w[\w./~^-]*)?$/.test(part))) {
    throw new HyphaError('forbidden', `"${revision}" is not a commit or a range. Paths go after --.`);
  }
  return parts.map((part, index) => (index === 1 ? part : `${part || 'HEAD'}^{commit}`)).join('');
}

function plan(command: string, args: string[]): Plan {
  const grammar = GRAMMARS.get(command);
  if (!grammar) {
    throw new HyphaError(
      'forbidden',
      `git may not be given ${command}. Begin with: ${[...GRAMMARS.keys()].join(' ')}.`,
    );
  }
  const parsed = parseArguments(`git ${command}`, args, grammar);
  const { options, operands, rest } = parsed;
  const paths = [...operands, ...rest];
  if (command === 'ls-files') return { shown: [command], listed: [command], paths };
  if (command === 'grep') {
    const search = withPattern(parsed);
    const start = [command, '--cached', '--no-textconv', '--no-recurse-submodules', '--no-color', ...search.options];
    return { shown: start, listed: [...start, '-l'], paths: search.paths };
  }
  if (command === 'blame') {
    if (paths.length !== 1) throw new HyphaError('invalid_input', 'Name one file for git blame.');
    return { shown: [command, '--no-textconv', ...options, 'HEAD'], paths };
  }

  const revisions = operands.map(commits);
  if (command === 'diff' && !operands.some((operand) => operand.includes('..'))) {
    if (revisions.length === 0)
      throw new HyphaError('invalid_input', 'git diff compares commits here. Name one or two.');
    if (revisions.length === 1) revisions.push('HEAD');
  }
  const start = command === 'diff' ? [command, ...PLAIN_DIFF] : [command, ...PLAIN_LOG];
  if (command === 'log') start.push(MOST_COMMITS);
  const choosing = options.filter((option) => !DIFF_FLAGS.split(' ').includes(option));
  const namesOnly = ['--name-only', ...(command === 'diff' ? [] : ['--format='])];
  return {
    shown: [...start, ...options, ...revisions],
    listed: [...start, ...choosing, ...namesOnly, ...revisions],
    paths: rest,
  };
}

async function hiddenAmong(listing: string, workspace: Workspace): Promise<string[]> {
  const hidden: string[] = [];
  const files = new Set(listing.split('\0').map((file) => file.replace(/^\n/, '')));
  for (const [index, file] of [...files].entries()) {
    if (file && workspace.isHidden(file)) hidden.push(file);
    if (index % CHECKED_AT_ONCE === 0) await yieldToEvents();
  }
  return hidden;
}

/** The arguments that are run, or a refusal. `ask` runs git and gives all of its output. */
export async function guardGit(
  [command = '', ...args]: string[],
  workspace: Workspace,
  ask: (args: string[]) => Promise<string>,
): Promise<string[]> {
  // Outside a repository, git diff compares any two files.
  if (!existsSync(join(workspace.root, '.git'))) throw new HyphaError('not_found', 'The project is not in git.');
  const { shown, listed, paths } = plan(command, args);
  const located = paths.map((path) => workspace.locate(path) || '.');
  if (!listed) return [...READ_ONLY, ...shown, '--', ...located];

  const pathspecs = located.map((path) => `:(literal)${path}`);
  const whole = (words: string[]): string[] => [...READ_ONLY, ...words, '--', ...pathspecs];
  for (let round = 0; round < MOST_ROUNDS && pathspecs.length <= MOST_PATHSPECS; round++) {
    const hidden = await hiddenAmong(await ask(whole(listed.toSpliced(1, 0, '-z'))), workspace);
    if (hidden.length === 0) return whole(shown);
    pathspecs.push(...hidden.slice(0, MOST_PATHSPECS + 1).map((file) => `:(exclude,literal)${file}`));
  }
  throw new HyphaError('forbidden', 'That takes in too many excluded or secret files. Name some paths after --.');
}
