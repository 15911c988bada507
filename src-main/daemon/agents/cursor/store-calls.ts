// Gives a call in the editor's store the name and arguments that hooks and transcripts have for it, so that they pair.
import type { CallFact, CallResult } from '../facts.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, parseOrKeep, textOf } from '../values.ts';

const TOOLS: Record<string, string> = {
  Read: 'read_file',
  Write: 'edit_file search_replace write apply_patch MultiEdit StrReplace',
  Delete: 'delete_file',
  Shell: 'run_terminal_cmd run_terminal_command',
  Glob: 'glob_file_search file_search list_dir',
  Grep: 'grep grep_search ripgrep_raw_search',
  SemanticSearch: 'codebase_search semantic_search_full',
  WebSearch: 'web_search',
  WebFetch: 'web_fetch',
  Task: 'task',
  CreatePlan: 'create_plan',
};
const NAMES = new Map(Object.entries(TOOLS).flatMap(([name, ids]) => ids.split(' ').map((id) => [id, name] as const)));

const ARGUMENTS = new Map([
  ['target_file', 'path'],
  ['targetFile', 'path'],
  ['relativeWorkspacePath', 'path'],
  ['globPattern', 'glob_pattern'],
  ['searchTerm', 'search_term'],
  ['code_edit', 'contents'],
  ['streamingContent', 'contents'],
]);
const SUCCESS = new Map<unknown, boolean>([
  ['completed', true],
  ['error', false],
  ['cancelled', false],
]);

/** From a message's `toolFormerData`, which some messages have with no call in it. */
export function callIn(tool: Fields): Pick<CallFact, 'name' | 'input' | 'result'> | null {
  const id = textOf(tool.name);
  if (!id) return null;
  const name = NAMES.get(id.replace(/_v\d+$/, '')) ?? id.replace(/^mcp[-_]/, 'MCP:');
  // `rawArgs` is what the model sent. Newer versions leave it empty.
  const [sent = [], parsed = []] = [tool.rawArgs, tool.params].map((json) =>
    Object.entries(fieldsOf(parseOrKeep(json))),
  );
  const entries = (sent.length > 0 ? sent : parsed).map(([key, value]) => [ARGUMENTS.get(key) ?? key, value]);
  return { name, input: Object.fromEntries(entries), result: resultOf(tool) };
}

function resultOf({ status, result, error, userDecision, additionalData }: Fields): CallResult | undefined {
  const response = parseOrKeep(result);
  const { output, contents, exitCode, exitCodeV2, rejected } = fieldsOf(response);
  if (rejected === true || userDecision === 'rejected') return { success: false, output: 'User rejected the call.' };
  const completed = SUCCESS.get(status);
  if (completed === undefined && response === undefined) return undefined;
  const failed = Boolean(exitCodeV2 ?? exitCode) || fieldsOf(additionalData).status === 'error';
  const problem = fieldsOf(parseOrKeep(error)).modelVisibleErrorMessage ?? error;
  return {
    success: failed ? false : (completed ?? null),
    output: readableOutput(output ?? contents ?? problem ?? response),
  };
}
