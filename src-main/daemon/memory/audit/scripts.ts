// The task runners whose scripts the audit knows: how a command calls one, and how a manifest defines one.

export interface Runner {
  /** Its first group is the script's name. */
  call: RegExp;
  /** The names of its manifests, as globs. */
  manifests: string[];
  /** Matches a manifest's line that defines a name, which is its first group. */
  definition: RegExp;
  /** Finds all that a manifest may define, however it is laid out. It errs towards too much. */
  defined: RegExp;
}

const NAME = String.raw`(?!run )([A-Za-z_][\w:.-]*\w)(?![\w:.-]*[\w/*<{$=])`;
const FLAGS = String.raw`(?: +(?:(?:--filter|--prefix|--cwd|--dir|--workspace|workspace|-[CFfw]) +\S+|-\S+))*`;
const calling = (program: string, verb = ''): RegExp =>
  new RegExp(String.raw`(?<![\w./-])(?:${program})${FLAGS}${verb}${FLAGS} +${NAME}`, 'g');

// Without `run`, these are the package manager's own commands, even if a script once had the name.
const BUILT_IN = 'add|audit|ci|init|install|link|pack|publish|remove|update|upgrade|version';

const JSON_KEYS = { definition: /^\s*"([^"]+)"\s*:\s*"/, defined: /[\w:.-]+(?="\s*:)/g };
const RULES = { definition: /^@?([\w-][\w.-]*)[^:=#]*:(?!=)/, defined: /(?<=^(?![\s#.])[^:\n]{0,200})[\w.-]+/gm };

export const RUNNERS = {
  // A dependency counts as a definition, since `pnpm vitest` runs one.
  package: {
    call: calling('npm|pnpm|yarn|bun', `(?: +run(?:-script)?|(?! +(?:${BUILT_IN})(?![\\w:-])))`),
    manifests: ['package.json'],
    ...JSON_KEYS,
  },
  deno: { call: calling('deno task'), manifests: ['deno.json', 'deno.jsonc'], ...JSON_KEYS },
  make: { call: calling('make'), manifests: ['Makefile', 'makefile', 'GNUmakefile', '*.mk'], ...RULES },
  just: { call: calling('just'), manifests: ['justfile', 'Justfile', '.justfile', '*.just'], ...RULES },
  task: {
    call: calling('task'),
    manifests: ['Taskfile.yml', 'Taskfile.yaml'],
    definition: /^ {2}([\w:.-]+):/,
    defined: /\w[\w:-]*\w/g,
  },
  mise: {
    call: calling('mise run'),
    manifests: ['mise.toml', '.mise.toml'],
    definition: /^\[tasks\."?([^"\]]+)/,
    // A table's name, a key or an alias, but no word of a command: `go test` defines no `test`.
    defined: /(?<=^\[tasks\.["']?|\balias *=[^=]{0,200})[\w:.-]+|[\w:-]+(?=["']?(?:\.\w+)? *=)/gm,
  },
} satisfies Record<string, Runner>;
export type RunnerName = keyof typeof RUNNERS;

export function isManifestOf({ manifests }: Runner, path: string): boolean {
  return manifests.some((name) => `/${path}`.endsWith(name.startsWith('*') ? name.slice(1) : `/${name}`));
}

/** Whether a runner can take the script from this file, as mise takes `lint:go` from `mise-tasks/lint/go`. */
export function isTaskFile(path: string, script: string): boolean {
  const task = /(?:^|\/)\.?mise[-/]tasks\/(.+?)(?:\/_default)?(?:\.\w+)?$/.exec(path)?.[1];
  return task?.replaceAll('/', ':') === script;
}
