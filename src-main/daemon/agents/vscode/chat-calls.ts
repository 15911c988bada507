// A saved request tells of its calls twice: `toolCallRounds` has what the model sent, and the response's invocations
// have what the user saw. Only the first has the arguments, and only the second the outcome.
import type { CallResult } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, isoTime, listOf, parseOrKeep, textOf } from '../values.ts';
import { pathOfUri } from './folders.ts';
import { describeCall, SKIPPED_BY_USER } from './tools.ts';

interface ChatCall {
  name: string;
  input: unknown;
  result: CallResult;
  at?: string;
}

/** The editor's id for a tool, and the name that the model and the hooks give it. */
const TOOL_NAMES = new Map([
  ['copilot_readFile', 'read_file'],
  ['copilot_createFile', 'create_file'],
  ['copilot_insertEdit', 'insert_edit_into_file'],
  ['copilot_replaceString', 'replace_string_in_file'],
  ['copilot_multiReplaceString', 'multi_replace_string_in_file'],
  ['copilot_applyPatch', 'apply_patch'],
  ['copilot_runInTerminal', 'run_in_terminal'],
  ['copilot_findFiles', 'file_search'],
  ['copilot_findTextInFiles', 'grep_search'],
  ['copilot_searchCodebase', 'semantic_search'],
  ['copilot_listDirectory', 'list_dir'],
  ['copilot_fetchWebPage', 'fetch_webpage'],
]);
// The editor's ToolConfirmKind for a call that was denied, and for one that was skipped.
const NOT_ALLOWED = new Set<unknown>([0, 5]);

export const isInvocation = (part: Fields): boolean => part.kind === 'toolInvocationSerialized';

export function callsOf(request: Fields): ChatCall[] {
  const parts = listOf(request.response).map(fieldsOf);
  const { toolCallRounds: rounds, toolCallResults: results } = fieldsOf(fieldsOf(request.result).metadata);
  const sent = listOf(rounds)
    .map(fieldsOf)
    .flatMap(({ toolCalls, timestamp }) => listOf(toolCalls).map((call): Fields => ({ ...fieldsOf(call), timestamp })));
  if (sent.length === 0)
    return parts.flatMap((part, index) => (isInvocation(part) ? shownCall(part, parts.slice(index + 1)) : []));

  const shown = Map.groupBy(parts.filter(isInvocation), nameOf);
  return sent.map(({ id, name: given, arguments: json, timestamp }) => {
    const name = textOf(given) ?? 'unknown';
    const callId = textOf(id) ?? '';
    const like = shown.get(name) ?? [];
    // Older versions give an invocation an id of its own, and then the nth of a tool is its nth call.
    const position = like.findIndex(({ toolCallId }) => toolCallId === callId.split('__vscode')[0]);
    const [invocation = {}] = like.splice(Math.max(position, 0), 1);
    const returned = listOf(fieldsOf(fieldsOf(results)[callId]).content).map((part) => plainText(fieldsOf(part).value));
    return {
      name,
      at: isoTime(timestamp),
      input: parseOrKeep(json) ?? {},
      result: resultOf(invocation, returned.join('\n')),
    };
  });
}

function nameOf({ toolId }: Fields): string {
  const id = textOf(toolId) ?? 'unknown';
  return TOOL_NAMES.get(id) ?? id;
}

/** For a request that was cancelled or has no rounds. An edit's file is named by a part among those that follow. */
function shownCall(invocation: Fields, following: Fields[]): ChatCall {
  const name = nameOf(invocation);
  const { commandLine, command, rawInput } = fieldsOf(invocation.toolSpecificData);
  const message = invocation.invocationMessage;
  const { action } = describeCall(name, {});
  const next = following.find((part) => isInvocation(part) || part.kind === 'textEditGroup');
  const uri = Object.values(fieldsOf(fieldsOf(message).uris))[0] ?? (action === 'edit' ? next?.uri : undefined);
  const input = rawInput ?? {
    command: textOf(fieldsOf(commandLine).original ?? command),
    filePath: action === 'read' || action === 'edit' ? pathOfUri(uri) : undefined,
    description: textOf(fieldsOf(message).value ?? message),
  };
  return { name, input, result: resultOf(invocation, '') };
}

function resultOf({ isConfirmed, toolSpecificData, resultDetails }: Fields, returned: string): CallResult {
  if (isConfirmed === false || NOT_ALLOWED.has(fieldsOf(isConfirmed).type))
    return { success: false, output: returned || SKIPPED_BY_USER };
  const { terminalCommandState, terminalCommandOutput } = fieldsOf(toolSpecificData);
  const { exitCode } = fieldsOf(terminalCommandState);
  const { isError } = fieldsOf(resultDetails);
  const output = readableOutput(returned || fieldsOf(terminalCommandOutput).text);
  if (typeof exitCode === 'number') return { success: exitCode === 0, output };
  return { success: typeof isError === 'boolean' ? !isError : null, output };
}

/** A result is text, or a tree with text at its leaves. */
function plainText(value: unknown): string {
  if (typeof value === 'string') return value;
  const { node, text, children } = fieldsOf(value);
  return textOf(text) ?? (node ? [node] : listOf(children)).map(plainText).join('');
}
