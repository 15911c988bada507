import { basename } from 'node:path';

/** What a shell command does, as far as a cure is concerned. A `rewrite` edits a file's text. */
export type Effect = 'none' | 'format' | 'rewrite' | 'change' | 'install';

const HEREDOC_BODY = /(<<-?\s*['"]?(\w+)['"]?[^\n]*)\n[\s\S]*?(?:\n\s*\2\b|$)/g;
const TOKEN = /&&|\|\||[;|\n]|(?:"(?:\\.|[^"\\])*"?|'[^']*'?|\\.|[^\s;|&"'\\]|&(?!&))+/g;
const OPERATOR = /^(?:&&|\|\||[;|\n])$/;
const ASSIGNMENT = /^\w+=/;
const DISCARDED_OUTPUT = /^(?:2>&1|[12&]?>\/dev\/null)$/;

/** Commands that only look. Failing is their way to answer "no", so a later success is no repair. */
const LOOK_UP =
  /^(?:cd|pwd|ls|tree|cat|head|tail|less|wc|sort|uniq|cut|tr|awk|sed|jq|yq|xxd|md5\w*|sha\w*sum|od|grep|rg|find|fd|which|type|command|file|stat|du|df|ps|pgrep|lsof|env|printenv|echo|printf|date|sleep|true|test|\[\[?|diff|for|do|done|if|then|else|fi|while|git (?:grep|diff))(?: |$)/;
/** Commands that change nothing, and fail only when something is wrong. */
const REPORT =
  /^(?:git (?:status|diff-\S+|log|show\S*|blame|branch|remote|reflog|rev-\S+|ls-\S+|cat-file|count-objects|fsck|check-ignore|merge-base|(?:stash|worktree) list)|gh \S+ (?:view|list|checks|diff))(?: |$)/;
/** Checks, probes and the recording of work, which go on around any cure without being it. */
const ROUTINE =
  /^(?:git (?:add|commit|push|fetch|stash)|gh|curl|(?:\S+ ){1,2}status|\S+ (?:-[ce]|ps|logs|list|ls|doc|env|version|help))(?: |$)|^(?:\S+ ){0,3}\S*(?:test|lint|check|\bvet\b|\btsc\b|jest|spec\b|mypy|clippy)|^(?:go|cargo) (?:build|run)| --(?:help|version|list|get|dry-run)\b/;
const FORMAT = /^(?:\S+ ){0,3}\S*(?:fmt|format|prettier|:fix)\b| --(?:fix|write)\b/;
const REWRITE = /^(?:sed|perl) (?:\S+ )?-\w*i|^(?:cat|echo|printf|tee) .*>/;
const INSTALL =
  /^(?:sudo )?(?:npm|pnpm|yarn|bun|pip3?|python3? -m pip|uv(?: pip)?|poetry|conda|go(?: mod)?|cargo|gem|bundle|composer|dotnet|brew|apt(?:-get)?|mise|rustup|npx \S+) (?:-\S+ )*(?:install|i|ci|add|get|tidy|sync|update|upgrade|require|restore|rebuild)(?: |$)/;

/** Words and operators, without quotes, comments or the text of a here-document. */
function tokensOf(command: string): string[] {
  const script = command
    .replace(HEREDOC_BODY, '$1')
    .replace(/^\s*#.*$/gm, '')
    .replaceAll('\\\n', ' ');
  return (script.match(TOKEN) ?? [])
    .filter((token) => !DISCARDED_OUTPUT.test(token))
    .map((token) => token.replace(/["'\\]/g, ''));
}

/** A text without the parts of its commands that only say where they ran, or where their errors went. */
export const withoutPlumbing = (text: string): string => text.replace(/ 2>&1|(?<=\bgit) -C \S+/g, '');

/** The simple commands of a command line, each as its words. */
function stepsOf(command: string): string[][] {
  const steps: string[][] = [[]];
  for (const token of tokensOf(command)) {
    if (OPERATOR.test(token)) steps.push([]);
    else steps.at(-1)?.push(token);
  }
  return steps.filter((step) => step.length > 0);
}

/** A step's words from its program on, without git's choice of folder. Setting a variable is as good as `true`. */
function invocationOf(step: string[]): string {
  const start = step.findIndex((word) => !ASSIGNMENT.test(word));
  return start < 0 || step[0]?.includes('=$(')
    ? 'true'
    : step
        .slice(start)
        .join(' ')
        .replace(/^git -C \S+/, 'git');
}

function effectOfStep(step: string[]): Effect {
  const invocation = invocationOf(step);
  if (INSTALL.test(invocation)) return 'install';
  if (REWRITE.test(invocation)) return 'rewrite';
  if (/^(?:rm|mv|cp|ln|mkdir|touch|chmod|docker compose up) /.test(invocation)) return 'change';
  if (LOOK_UP.test(invocation) || REPORT.test(invocation)) return 'none';
  if (FORMAT.test(invocation)) return 'format';
  return ROUTINE.test(invocation) ? 'none' : 'change';
}

export function effectOf(command: string): Effect {
  const steps = stepsOf(command);
  // A loop is an agent's way to survey many things.
  const effects = steps.some(([first]) => first === 'do') ? [] : steps.map(effectOfStep);
  return (['install', 'rewrite', 'change', 'format'] as const).find((effect) => effects.includes(effect)) ?? 'none';
}

const isWork = (step: string[]): boolean => !LOOK_UP.test(invocationOf(step));

/** The words of the steps that do a command's work: two runs of one command have the same. None for a look-up. */
export function workingWords(command: string): string[] {
  return stepsOf(command).filter(isWork).flat();
}

/** The program, and what it was asked to do: `['npm', 'lint']` for `npm run lint -- src`. */
export function taskOf(command: string): string[] {
  const steps = stepsOf(command);
  const [program = '', ...rest] = invocationOf(steps.find(isWork) ?? steps[0] ?? []).split(' ');
  return [basename(program), rest.find((word) => word !== 'run' && !word.startsWith('-')) ?? ''];
}

/** No edit cures git or GitHub's client, except through the hooks of a commit or a push. */
export function runsCode(command: string): boolean {
  return stepsOf(command).some((step) => isWork(step) && !/^(?:gh|git (?!commit|push))\b/.test(invocationOf(step)));
}

/** Whether a command's exit code is lost, as in `npm test | tail`, which passes whatever the tests do. */
export function hidesExitCode(command: string): boolean {
  return tokensOf(command).some((token) => OPERATOR.test(token) && token !== '&&');
}
