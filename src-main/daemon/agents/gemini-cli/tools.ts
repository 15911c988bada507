import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import { touching } from '../patch.ts';
import { type Fields, fieldsOf, listOf, textOf } from '../values.ts';

const ACTIONS = new Map<string, Action>([
  ['read_file', 'read'],
  ['read_many_files', 'read'],
  ['web_fetch', 'read'],
  ['replace', 'edit'],
  ['write_file', 'edit'],
  ['run_shell_command', 'shell'],
  ['glob', 'search'],
  ['google_web_search', 'search'],
  ['grep_search', 'search'],
  ['list_directory', 'search'],
  ['search_file_content', 'search'],
  ['codebase_investigator', 'subagent'],
  ['delegate_to_agent', 'subagent'],
  ['invoke_agent', 'subagent'],
]);

/** The inputs that tell calls of one tool apart, the most telling first. */
const SUMMARY_KEYS = 'command pattern url query prompt objective include paths dir_path path name fact'.split(' ');

export function describeCall(name: string, input: unknown): CallDescription {
  const fields = fieldsOf(input);
  const action = ACTIONS.get(name) ?? (name.startsWith('mcp_') ? 'mcp' : 'other');
  const filePath = textOf(fields.file_path) ?? textOf(fields.absolute_path);
  const keys = action === 'mcp' ? [...SUMMARY_KEYS, ...Object.keys(fields).sort()] : SUMMARY_KEYS;
  const summary = filePath ?? keys.map((key) => wordsOf(fields[key])).find(Boolean) ?? '';
  return { action, summary, ...(name === 'read_many_files' ? touching(filesNamed(fields)) : { filePath }) };
}

/** The tool also takes globs and folders, which name no one file. */
function filesNamed({ include, paths }: Fields): string[] {
  return [...listOf(paths), ...listOf(include)].flatMap((path) => textOf(path)?.match(/^[^*?{]*[^*?{/]$/) ?? []);
}

function wordsOf(value: unknown): string {
  return [value].flat().filter(textOf).join(' ');
}

export function diffOf(name: string, input: unknown): string | null {
  const { old_string: before, new_string: after, content } = fieldsOf(input);
  if (name === 'write_file' && typeof content === 'string') return diffTexts('', content) || null;
  if (name !== 'replace' || typeof before !== 'string' || typeof after !== 'string') return null;
  return diffTexts(before, after) || null;
}
