import type { Action } from '../../../../src-shared/operations/sessions.ts';
import { quoted } from '../../../base/shell-quote.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import type { CallResult } from '../facts.ts';
import { decisionOf, refusalIn } from '../outcomes.ts';
import { describePatch, diffOfPatch, touching } from '../patch.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, isFields, listOf, parseOrKeep, textOf } from '../values.ts';

/** The tools of the older extension, whose model may write a call as XML in its text. */
export const OLDER_TOOLS = new Map<string, Action>([
  ['execute_command', 'shell'],
  ['read_file', 'read'],
  ['web_fetch', 'read'],
  ['write_to_file', 'edit'],
  ['replace_in_file', 'edit'],
  ['new_rule', 'edit'],
  ['apply_patch', 'edit'],
  ['search_files', 'search'],
  ['list_files', 'search'],
  ['list_code_definition_names', 'search'],
  ['web_search', 'search'],
  ['use_mcp_tool', 'mcp'],
  ['access_mcp_resource', 'mcp'],
  ['use_subagents', 'subagent'],
  ['use_skill', 'other'],
  ['browser_action', 'other'],
  ['ask_followup_question', 'other'],
  ['new_task', 'other'],
]);

const ACTIONS = new Map<string, Action>([
  ...OLDER_TOOLS,
  ['run_commands', 'shell'],
  ['read_files', 'read'],
  ['fetch_web_content', 'read'],
  ['editor', 'edit'],
  ['search_codebase', 'search'],
  ['spawn_agent', 'subagent'],
  ['team_run_task', 'subagent'],
]);

/** The tools by which the model gives its answer, and the input that holds it. */
export const ANSWER_TOOLS = new Map<unknown, string>([
  ['submit_and_exit', 'summary'],
  ['attempt_completion', 'result'],
  ['plan_mode_respond', 'response'],
  ['plan_mode_response', 'response'],
]);

const QUESTION_TOOLS = new Set(['ask_question', 'ask_followup_question']);
/** The inputs that tell calls of one tool apart, the most telling first. */
const SUMMARY_KEYS = ['queries', 'regex', 'query', 'url', 'task', 'question', 'skill', 'tool_name', 'action', 'path'];

const REFUSAL =
  /^The user denied this operation(?: and provided the following feedback:\s*<feedback>(?<said>.*)<\/feedback>)?|^Command execution blocked by |^.{0,500} -- NOT a tool or system failure/s;
const REPLACEMENT_START = /^(?:-{3,}|<{3,}) SEARCH>?\r?\n/m;
const REPLACEMENT_MIDDLE = /^={3,}\r?\n/m;
const REPLACEMENT_END = /^(?:\+{3,}|>{3,}) REPLACE>?/m;

export function describeCall(name: string, input: unknown): CallDescription {
  // An MCP tool is named `<server>__<tool>`.
  const action = ACTIONS.get(name) ?? (name.includes('__') ? 'mcp' : 'other');
  if (name === 'apply_patch') return describePatch(patchIn(input));
  if (action === 'shell') return { action, summary: commandIn(input) };
  const paths = action === 'read' || action === 'edit' ? pathsIn(input) : [];
  if (paths.length > 0) return { action, summary: [...new Set(paths)].join(', '), ...touching(paths) };
  const fields = fieldsOf(input);
  const candidates = [
    listOf(fields.requests).map((request) => fieldsOf(request).url),
    ...SUMMARY_KEYS.map((key) => fields[key]),
    ...(action === 'mcp' ? Object.values(fields) : [input]),
  ];
  const summaries = candidates.map((value) => [value].flat().filter(textOf).join(', '));
  return { action, summary: summaries.find(Boolean) ?? '' };
}

/** Cline takes one item or several, bare or under any of `keys`. */
function itemsIn(input: unknown, keys: string[]): unknown[] {
  const fields = fieldsOf(input);
  return [keys.map((key) => fields[key]).find(Boolean) ?? input].flat();
}

/** A call's commands, one to a line. */
export function commandIn(input: unknown): string {
  const lines = itemsIn(input, ['commands']).map((item) => {
    const { command, cmd, args } = fieldsOf(item);
    const words = listOf(args).flatMap((arg) => (typeof arg === 'string' ? quoted(arg) : []));
    return textOf(item) ?? [textOf(command ?? cmd) ?? '', ...words].join(' ');
  });
  return lines.filter(Boolean).join('\n');
}

function pathsIn(input: unknown): string[] {
  return itemsIn(input, ['files', 'paths', 'file_paths']).flatMap((item) => {
    const { path, absolutePath, file_path, filePath } = fieldsOf(item);
    return textOf(item) ?? textOf(path ?? absolutePath ?? file_path ?? filePath) ?? [];
  });
}

function patchIn(input: unknown): string {
  return textOf(input) ?? textOf(fieldsOf(input).input) ?? '';
}

export function diffOf(name: string, input: unknown): string | null {
  if (name === 'apply_patch') return diffOfPatch(patchIn(input));
  if (ACTIONS.get(name) !== 'edit') return null;
  const { old_text, new_text, content, diff } = fieldsOf(input);
  if (typeof diff === 'string') return diffOfReplacements(diff);
  const after = new_text ?? content;
  return (typeof after === 'string' && diffTexts(textOf(old_text) ?? '', after)) || null;
}

function diffOfReplacements(blocks: string): string | null {
  const diffs = blocks
    .split(REPLACEMENT_START)
    .slice(1)
    .map((block) => {
      const [before = '', after = ''] = (block.split(REPLACEMENT_END)[0] ?? '').split(REPLACEMENT_MIDDLE);
      return diffTexts(before, after);
    });
  return diffs.filter(Boolean).join('\n') || null;
}

/** A built-in tool reports on each command or file by itself, and a failure among them does not set `isError`. */
export function resultOf(output: unknown, isError: boolean): CallResult {
  const items = [parseOrKeep(output)].flat();
  const reports = items.filter(isFields).filter((item) => 'query' in item && typeof item.success === 'boolean');
  if (reports.length > 0 && reports.length === items.length) {
    const success = !isError && reports.every((report) => report.success);
    return { success, output: reports.map(reportText).join('\n') };
  }
  const { error, text, finishReason, isError: serverFailed } = fieldsOf(items[0]);
  const said = (isError && textOf(error)) || (finishReason && textOf(text)) || parseOrKeep(output);
  return { success: !isError && serverFailed !== true, output: readableOutput(said) };
}

function reportText({ result, error }: Fields): string {
  return readableOutput(result) || readableOutput(error);
}

export function outcomeOf(call: StoredCall): CallOutcome {
  if (!QUESTION_TOOLS.has(call.name) || !call.success) return refusalIn(call, REFUSAL);
  return { decision: decisionOf([fieldsOf(call.input)], () => [call.output.replace(/^<answer>|<\/answer>.*/gs, '')]) };
}
