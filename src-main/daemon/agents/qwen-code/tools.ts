import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import type { CallResult } from '../facts.ts';
import * as gemini from '../gemini-cli/tools.ts';
import { decisionOf, questionsIn, refusalIn } from '../outcomes.ts';
import { fieldsOf, textOf } from '../values.ts';

export const ACTIONS = new Map<string, Action>([
  ...gemini.ACTIONS,
  ['edit', 'edit'],
  ['notebook_edit', 'edit'],
  ['monitor', 'shell'],
  ['tool_search', 'search'],
  ['web_search', 'search'],
  ['agent', 'subagent'],
  ['task', 'subagent'],
]);

const REFUSAL =
  /^(?:\[tool_call bridge cancelled\] )?(?:\[Operation Cancelled\]|Qwen Code requires permission to use|Tool execution blocked by hook|Command was cancelled by user)/;
// The client calls these a success.
const DISMISSED = /^(?:User declined to answer|Plan execution was not approved)/;

/** Around a command's output the client repeats the command, and lists what did not happen: "Error: (none)". */
const COMMAND_ECHO = /^Command: .*?\nDirectory: [^\n]*\nOutput: /s;
const EMPTY_FIELD = /\n(?:(?:Error|Signal|Process Group PGID|Exit Code): \(none\)|Exit Code: 0)(?=\n|$)/g;

export function describeCall(name: string, input: unknown): CallDescription {
  const described = gemini.describeCall(name, input);
  const { notebook_path, description, skill } = fieldsOf(input);
  const filePath = described.filePath ?? textOf(notebook_path);
  const summary = described.summary || (filePath ?? textOf(skill) ?? textOf(description) ?? '');
  return { ...described, action: ACTIONS.get(name) ?? described.action, summary, filePath };
}

export function diffOf(name: string, input: unknown): string | null {
  if (name === 'notebook_edit') return gemini.diffOf('write_file', { content: fieldsOf(input).new_source });
  return gemini.diffOf(name === 'edit' ? 'replace' : name, input);
}

export function outcomeOf(call: StoredCall): CallOutcome {
  const { name, input, output } = call;
  const refusal = refusalIn(call, REFUSAL);
  if (name !== 'ask_user_question' && name !== 'exit_plan_mode') return refusal;
  const outcome = DISMISSED.test(output) ? { refused: true } : refusal;
  if (name === 'exit_plan_mode') return { ...outcome, plan: textOf(fieldsOf(input).plan) };
  const decision = decisionOf(questionsIn(input), ({ header }, index) => [
    output.split(`\n**${textOf(header) ?? `Question ${index + 1}`}**: `)[1]?.split('\n**')[0],
  ]);
  return { ...outcome, decision };
}

/** From a hook's `llmContent` or `error`, or a transcript's part. */
export function resultOf(tool: string, content: unknown, failed: boolean): CallResult {
  const { success, output } = gemini.resultOf(tool, content, failed);
  const isCommand = tool === 'run_shell_command' && COMMAND_ECHO.test(output);
  return { success, output: isCommand ? output.replace(COMMAND_ECHO, '').replace(EMPTY_FIELD, '') : output };
}
