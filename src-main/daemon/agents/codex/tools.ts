import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription } from '../agent.ts';
import { describePatch, diffOfPatch } from '../patch.ts';
import { fieldsOf, textOf } from '../values.ts';

const ACTIONS = new Map<string, Action>([
  ['Bash', 'shell'],
  ['write_stdin', 'shell'],
  ['read_file', 'read'],
  ['view_image', 'read'],
  ['grep_files', 'search'],
  ['list_dir', 'search'],
  ['tool_search', 'search'],
  ['web_search', 'search'],
  ['spawn_agent', 'subagent'],
  ['collaborationspawn_agent', 'subagent'],
]);

/** The inputs that tell calls of one tool apart, the most telling first. */
const SUMMARY_KEYS = ['command', 'pattern', 'query', 'url', 'path', 'file_path', 'task_name', 'message', 'script'];

export function describeCall(name: string, input: unknown): CallDescription {
  if (name === 'apply_patch') return describePatch(patchIn(input));
  const fields = fieldsOf(input);
  const action = ACTIONS.get(name) ?? (name.startsWith('mcp__') ? 'mcp' : 'other');
  const candidates = [...SUMMARY_KEYS.map((key) => fields[key]), ...(action === 'mcp' ? Object.values(fields) : [])];
  const summary = textOf(candidates.find(textOf));
  return { action, summary: summary ?? '', filePath: action === 'read' ? summary : undefined };
}

export function diffOf(name: string, input: unknown): string | null {
  return name === 'apply_patch' ? diffOfPatch(patchIn(input)) : null;
}

function patchIn(input: unknown): string {
  return textOf(fieldsOf(input).command) ?? '';
}
