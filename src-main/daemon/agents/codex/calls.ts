import { quoted } from '../../../base/shell-quote.ts';
import { markLines } from '../diff.ts';
import type { CallFact, CallResult } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';

/** Named and shaped as a hook reports it, whichever version wrote the rollout. */
export type Call = Pick<CallFact, 'name' | 'input'>;

const SHELL_TOOLS = new Set(['shell', 'shell_command', 'exec_command', 'container.exec', 'local_shell']);

const REPORT = /^(?:Exit code:|Chunk ID:|Wall time:|Script (?:completed|failed))/;
const OUTPUT_HEADING = '\nOutput:\n';
const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)$/m;
const REFUSAL =
  /^(?:Script failed|aborted|apply_patch verification failed|(?:exec command|patch) rejected|failed (?:in sandbox|to parse)|execution error|exec_command failed|unsupported call)/;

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

export function outputText(output: unknown): string {
  if (!Array.isArray(output)) return readableOutput(output);
  const parts = listOf(output).map((part) =>
    fieldsOf(part).type === 'input_image' ? '[image]' : (textOf(fieldsOf(part).text) ?? part),
  );
  return readableOutput(parts);
}

/** What the model was told of a call. An exit code is in JSON around the output, in lines above it, or nowhere. */
export function reportedResult(output: unknown): CallResult {
  const wrapper = fieldsOf(textOf(output)?.startsWith('{"output":') && parseOrKeep(output));
  const { exit_code: code } = fieldsOf(wrapper.metadata);
  if (typeof code === 'number') return { success: code === 0, output: outputText(wrapper.output) };

  const text = outputText(output);
  const heading = REPORT.test(text) ? text.indexOf(OUTPUT_HEADING) : -1;
  const body = heading < 0 ? text : text.slice(heading + OUTPUT_HEADING.length);
  const exitCode = EXIT_CODE.exec(text.slice(0, Math.max(0, heading)))?.[1];
  if (exitCode) return { success: exitCode === '0', output: body };
  return { success: REFUSAL.test(text) ? false : null, output: body };
}
