import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { AGENT_PROFILES } from '../../../../src-shared/agents.ts';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { isMissing, readWithin } from '../../../base/files.ts';
import { decodeText } from '../../../base/text.ts';
import { includesIn } from './mentions.ts';
import { pathInside, type Worktree } from './worktree.ts';

export interface InstructionFile {
  /** From the root, with links resolved. */
  path: string;
  text: string;
  /** A skill, a command or a subagent. These are often written for any project, and name files that it may not have. */
  isGeneric: boolean;
}

const PROFILES = Object.values(AGENT_PROFILES);
const anyOf = (...names: (string | readonly string[] | undefined)[]): string =>
  `(?:${names
    .flatMap((name) => name ?? [])
    .join('|')
    .replaceAll('.', '\\.')})`;
// The names given here are shared by all agents, or belong to one that Hypha does not capture.
const AGENT_FOLDER = anyOf('.agent', '.agents', '.roo', '.windsurf', ...PROFILES.map((each) => each.projectFolders));
const INSTRUCTIONS_NAME = anyOf('AGENT', 'AGENTS', ...PROFILES.map((each) => each.instructionsName));
const RULES_PATH = anyOf('.roorules', '.windsurfrules', ...PROFILES.map((each) => each.rulesPath));
const endingIn = (...patterns: string[]): RegExp => new RegExp(`(?:^|/)(?:${patterns.join('|')})$`);
const INSTRUCTIONS = endingIn(
  `${INSTRUCTIONS_NAME}(?:\\.local|\\.override)?\\.md`,
  // Where names ignore case, as on macOS, the agent loads these too.
  '(?:^|\\.claude/)(?:claude|agents|gemini)\\.md',
  '\\.github/copilot-instructions\\.md',
  `${RULES_PATH}(?:/.+\\.md)?`,
  `${AGENT_FOLDER}/(?:rules|instructions)/.+\\.mdc?`,
);
const GENERIC = endingIn(`${AGENT_FOLDER}/(?:(?:agents|commands|prompts)/.+\\.md|skills/.+/SKILL\\.md)`);
const HOLDS_RULES = endingIn(`${AGENT_FOLDER}/(?:rules/)?`, `${RULES_PATH}/`);
const DOCUMENT = /\.(?:mdx?|mdc|txt|rst)$/i;
// As deep as Claude Code follows them.
const DEEPEST_INCLUDE = 4;

/** People keep their own instructions out of git. An agent's folder may also hold whole worktrees, which are skipped. */
function ignoredCandidates({ root, ignored }: Worktree): string[] {
  function filesIn(folder: string, recursive: boolean): string[] {
    if (!existsSync(join(root, folder))) return [];
    return readdirSync(join(root, folder), { recursive, encoding: 'utf8' }).map((name) =>
      posix.join(folder, name.replaceAll('\\', '/')),
    );
  }
  return ignored.flatMap((path) => {
    if (!HOLDS_RULES.test(path)) return path;
    return path.endsWith('rules/') ? filesIn(path, true) : [...filesIn(path, false), ...filesIn(`${path}rules/`, true)];
  });
}

/** The worktree's instruction files and the documents that they include, once each. Nothing outside it is read. */
export function readInstructionFiles(worktree: Worktree): { files: InstructionFile[]; notices: string[] } {
  const { root } = worktree;
  const candidates = [...worktree.files, ...ignoredCandidates(worktree)];
  const files = new Map<string, InstructionFile>();
  const notices: string[] = [];

  function read(file: string, depth: number, isGeneric: boolean): void {
    try {
      const real = realpathSync.native(file);
      const path = pathInside(root, real);
      if (!path || files.has(path) || !statSync(real).isFile()) return;
      const text = decodeText(readWithin(LIMITS.instructionFile, real));
      files.set(path, { path, text, isGeneric });
      if (isGeneric || depth === DEEPEST_INCLUDE) return;
      for (const include of includesIn(text).filter((name) => DOCUMENT.test(name)))
        read(resolve(dirname(real), include), depth + 1, false);
    } catch (error) {
      if (!isMissing(error)) notices.push(`${file} was not checked: ${errorMessage(error)}`);
    }
  }

  for (const path of candidates) if (INSTRUCTIONS.test(path)) read(join(root, path), 0, false);
  for (const path of candidates) if (GENERIC.test(path)) read(join(root, path), 0, true);
  return { files: [...files.values()], notices };
}
