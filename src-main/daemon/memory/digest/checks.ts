import { basename } from 'node:path';

export const CHECK_KINDS = ['build', 'test', 'lint', 'types', 'format'] as const;
type CheckKind = (typeof CHECK_KINDS)[number];

/** A command that builds, tests or lints. */
export interface Check {
  kind: CheckKind;
  /** As it was run, without its pipes and redirections. */
  command: string;
  /** Its words up to the one that says what it does: `go test` of `go test ./tax -run TestRound`. */
  stem: string;
  /** Where the same line had changed to, as it was spelled. */
  folder?: string;
}

/** Task names, which are much the same for every runner, and the tools that are named for no task. */
const NAMES: [CheckKind, RegExp][] = [
  ['format', /^(?:fmt|format|gofmt|gofumpt|rustfmt|prettier|black|isort|spotless|swiftformat)$/],
  ['types', /^(?:typecheck|types?|tsc|mypy|pyright|dialyzer)$/],
  [
    'lint',
    /^(?:\w*lint|clippy|vet|ruff|flake8|biome|rubocop|credo|phpstan|phpcs|detekt|checkstyle|staticcheck|shellcheck|analyze)$/,
  ],
  ['test', /^(?:(?:py|c|vi|unit|nex|doc)?tests?|r?spec|e2e|jest|mocha|phpunit|pest|tox|nox|bats|verify)$/],
  ['build', /^(?:\w*build|compile|assemble)$/],
  ['lint', /^check$/],
];
const BUILDS_BY_DEFAULT = /^(?:make|ninja)(?: -\S+(?: \S+)?)*$/;

/** Programs whose arguments are files or text, and may be called "test" or "build" without running either. */
const RUNS_NO_TASK = new Set(
  `git gh glab ls cat head tail less wc grep rg ag find fd tree sed awk jq diff echo printf test [ [[ cd pushd rm rmdir
   mkdir touch cp mv ln chmod stat file du which type command man open code curl wget kill pkill pgrep ps sleep export
   source for while if then do else case tar unzip brew apt apt-get pip pip3 ssh psql sqlite3`.split(/\s+/),
);
const ONLY_ASKS = /^(?:--version|--help|-h|install|add|remove|uninstall|init|get|list|ls|show|info|view|why|help)$/;

const QUOTED_OR_PLAIN = String.raw`(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|[<>]&|&>|[^'"\\;&|\n])+`;
const SIMPLE_COMMAND = new RegExp(String.raw`(?<piped>(?<!\|)\|(?!\|))?(?<text>${QUOTED_OR_PLAIN})`, 'g');
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+/g;
const REDIRECTION = /^(?:\d*|&)[<>]/;
const ASSIGNMENT = /^\w+=/;
// Marks a command that would not run the same way again, or text that is not a command at all.
const UNREPEATABLE = /[$`(){}#]|\[redacted\]/;
// The program, a runner's subcommand and a workspace's name come before the task at most.
const WORDS_TO_THE_TASK = 5;
const LONGEST_COMMAND = 120;

function wordsOf(text: string): string[] {
  const words = text.replaceAll('\\\n', ' ').match(WORD) ?? [];
  const end = words.findIndex((word) => REDIRECTION.test(word));
  const own = end < 0 ? words : words.slice(0, end);
  return own.slice(own[0] === 'timeout' ? 2 : own[0] === 'time' ? 1 : 0);
}

/** A script counts by its name, so `./scripts/run-tests.sh` is a test. Any other path is only an argument. */
function kindOf(word: string, isProgram: boolean): CheckKind | undefined {
  const name = isProgram || word.endsWith('.sh') ? basename(word).replace(/\.\w+$/, '') : word;
  if (!/^:?\w[\w:-]*$/.test(name)) return undefined;
  const parts = name.split(/[:_-]|(?<=[a-z])(?=[A-Z])/).map((part) => part.toLowerCase());
  return parts.flatMap((part) => NAMES.find(([, names]) => names.test(part))?.[0] ?? []).at(0);
}

function checkOf(words: string[]): Check | undefined {
  const command = words.join(' ');
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  const run = start < 0 ? [] : words.slice(start);
  if (RUNS_NO_TASK.has(run[0] ?? '') || run.some((word) => ONLY_ASKS.test(word))) return undefined;
  if (command.length > LONGEST_COMMAND || UNREPEATABLE.test(command)) return undefined;
  for (const [index, word] of run.slice(0, WORDS_TO_THE_TASK).entries()) {
    const kind = kindOf(word, index === 0);
    if (kind) return { kind, command, stem: run.slice(0, index + 1).join(' ') };
  }
  return BUILDS_BY_DEFAULT.test(run.join(' ')) ? { kind: 'build', command, stem: run[0] as string } : undefined;
}

/** The checks in a shell's command line. */
export function checksIn(line: string): Check[] {
  // What follows a here-document's mark is text.
  const [commands = ''] = line.split('<<');
  const checks: Check[] = [];
  let folder: string | undefined;
  for (const { groups } of commands.matchAll(SIMPLE_COMMAND)) {
    const words = groups?.piped ? [] : wordsOf(groups?.text ?? '');
    if (words[0] === 'cd') folder = words[1]?.replace(/^(['"])(.*)\1$/, '$2');
    const check = checkOf(words);
    if (check) checks.push({ ...check, folder });
  }
  return checks;
}
