import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import { refusalIn } from '../outcomes.ts';
import { fieldsOf, listOf, textOf } from '../values.ts';

const ACTIONS = new Map<string, Action>([
  ['view_file', 'read'],
  ['view_file_outline', 'read'],
  ['read_url_content', 'read'],
  ['write_to_file', 'edit'],
  ['replace_file_content', 'edit'],
  ['multi_replace_file_content', 'edit'],
  ['run_command', 'shell'],
  ['list_dir', 'search'],
  ['find_by_name', 'search'],
  ['grep_search', 'search'],
  ['search_web', 'search'],
  ['invoke_subagent', 'subagent'],
  ['call_mcp_tool', 'mcp'],
]);

const SUMMARY_KEYS = ['CommandLine', 'Query', 'query', 'Pattern', 'DirectoryPath', 'Url', 'ToolName', 'toolSummary'];
const REFUSAL = /^[^\n]*\buser (?:denied|rejected|cancell?ed)\b/i;

export function describeCall(name: string, input: unknown): CallDescription {
  const fields = fieldsOf(input);
  const action = ACTIONS.get(name) ?? (name.startsWith('mcp_') ? 'mcp' : 'other');
  const filePath = textOf(fields.TargetFile ?? fields.AbsolutePath);
  return { action, summary: filePath ?? textOf(SUMMARY_KEYS.map((key) => fields[key]).find(textOf)) ?? '', filePath };
}

export function diffOf(name: string, input: unknown): string | null {
  if (ACTIONS.get(name) !== 'edit') return null;
  const diffs = [input, ...listOf(fieldsOf(input).ReplacementChunks)].map(fieldsOf).map((edit) => {
    const after = edit.ReplacementContent ?? edit.CodeContent;
    return typeof after === 'string' ? diffTexts(textOf(edit.TargetContent) ?? '', after) : '';
  });
  return diffs.filter(Boolean).join('\n') || null;
}

export const outcomeOf = (call: StoredCall): CallOutcome => refusalIn(call, REFUSAL);
