import { quoted } from '../../../base/shell-quote.ts';
import { markLines } from '../diff.ts';
import type { CallFact, CallResult } from '../facts.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';
import { outputText } from './results.ts';

/** Named and shaped as a hook reports it, whichever version wrote the rollout. */
export type Call = Pick<CallFact, 'name' | 'input'>;

const SHELL_TOOLS = new Set(['shell', 'shell_command', 'exec_command', 'container.exec', 'local_shell']);

/** A call as the model made it. */
export function requestedCall(request: Fields): Call {
  // A tool that is built into the model's API has no name but its item's type.
  const name = textOf(request.name) ?? String(request.type).replace(/_call$/, '');
  const input = request.input ?? parseOrKeep(request.arguments) ?? request.action ?? {};
  const fields = fieldsOf(input);
  if (SHELL_TOOLS.has(name)) return shellCall(fields.cmd ?? fields.command ?? input);
  if (name === 'apply_patch') return { name, input: { command: fields.input ?? input } };
  if (name === 'exec') return { name, input: { script: input } };
  const namespace = textOf(request.namespace) ?? '';
  const separator = namespace.startsWith('mcp__') && !namespace.endsWith('__') ? '__' : '';
  return { name: namespace + separator + name, input };
}

/** A call as Codex carried it out. Null for an item that does not tell both what ran and what came of it. */
export function completedCall(item: Fields, cwd: string | undefined): (Call & { result: CallResult }) | null {
  // A call that was declined printed nothing, so its status is all that tells it from a failure.
  const silence = item.status === 'declined' ? 'declined' : '';
  const ended = (output: unknown): CallResult => ({ success: succeeded(item), output: outputText(output) || silence });
  const printed = [item.stdout, item.stderr].filter(textOf).join('\n');
  switch (item.type) {
    case 'CommandExecution':
      return { ...shellCall(item.command), result: ended(item.aggregated_output ?? printed) };
    case 'FileChange':
      return { name: 'apply_patch', input: { command: patchOfChanges(item.changes, cwd) }, result: ended(printed) };
    case 'McpToolCall': {
      const name = ['mcp', textOf(item.server), textOf(item.tool)].join('__');
      return { name, input: item.arguments ?? {}, result: ended(item.result ?? fieldsOf(item.error).message) };
    }
    default:
      return null;
  }
}

/** Judges an item, or the event that older versions write when a call ends. */
export function succeeded({ exit_code: code, status, success, result }: Fields): boolean {
  if (typeof code === 'number') return code === 0;
  const { Ok: reply = result, Err: error } = fieldsOf(result);
  return status !== 'failed' && status !== 'declined' && success !== false && !error && !fieldsOf(reply).isError;
}

function shellCall(command: unknown): Call {
  if (!Array.isArray(command)) return { name: 'Bash', input: { command } };
  const words = listOf(command).filter((word) => typeof word === 'string');
  if (words[0] === 'apply_patch') return { name: 'apply_patch', input: { command: words[1] } };
  const throughShell =
    words.length > 2 && /sh(?:\.exe)?$/.test(words[0] ?? '') && /^-(?:l?c|Command)$/.test(words.at(-2) ?? '');
  return { name: 'Bash', input: { command: throughShell ? words.at(-1) : words.map(asTyped).join(' ') } };
}

function asTyped(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word);
}

/** A script's patch is recorded only by its effect, under absolute paths. This words it as the patch again. */
function patchOfChanges(changes: unknown, cwd: string | undefined): string {
  const near = (path: string): string =>
    cwd && path.startsWith(cwd) && /^[/\\]/.test(path.slice(cwd.length)) ? path.slice(cwd.length + 1) : path;
  const files = Object.entries(fieldsOf(changes)).flatMap(([path, change]) => {
    const { type, content, unified_diff: diff, move_path: movedTo } = fieldsOf(change);
    if (type === 'add') return [`*** Add File: ${near(path)}`, ...markLines('+', textOf(content) ?? '')];
    if (type === 'delete') return [`*** Delete File: ${near(path)}`];
    const move = typeof movedTo === 'string' ? [`*** Move to: ${near(movedTo)}`] : [];
    return [`*** Update File: ${near(path)}`, ...move, (textOf(diff) ?? '').replace(/\n$/, '')];
  });
  return ['*** Begin Patch', ...files, '*** End Patch', ''].join('\n');
}
