import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import { decisionOf, questionsIn } from '../outcomes.ts';
import { diffOfPatch, filesOfPatch, touching } from '../patch.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';

// The documentation gives some tools two names.
const TOOLS: [Action, string][] = [
  ['read', 'read_file readFile fetch_webpage'],
  ['edit', 'create_file createFile editFiles insert_edit_into_file apply_patch'],
  ['edit', 'replace_string_in_file multi_replace_string_in_file'],
  ['shell', 'run_in_terminal runTerminalCommand'],
  ['search', 'file_search grep_search semantic_search list_dir'],
  ['subagent', 'runSubagent'],
];
const ACTIONS = new Map(TOOLS.flatMap(([action, names]) => names.split(' ').map((name) => [name, action] as const)));

const SUMMARY_KEYS = ['command', 'query', 'path', 'description', 'explanation'];

export const SKIPPED_BY_USER = 'The user chose to skip the tool call';
// The client calls these a success.
const REFUSAL = new RegExp(`^(?:${SKIPPED_BY_USER}|The user cancelled the tool call|Tool execution denied)`);
const ASKS_USER = /^(?:vscode_askQuestions|ask_questions)$/;

export function describeCall(name: string, input: unknown): CallDescription {
  const fields = fieldsOf(input);
  const action = ACTIONS.get(name) ?? (name.startsWith('mcp_') ? 'mcp' : 'other');
  const named = [...editsIn(fields).map((edit) => edit.filePath), ...listOf(fields.files)].flatMap(
    (path) => textOf(path) ?? [],
  );
  const summary = named[0] ?? textOf(SUMMARY_KEYS.map((key) => fields[key]).find(textOf)) ?? '';
  return {
    action,
    summary,
    ...touching(name === 'apply_patch' && patchIn(input) ? filesOfPatch(patchIn(input)) : named),
  };
}

export function diffOf(name: string, input: unknown): string | null {
  if (name === 'apply_patch') return diffOfPatch(patchIn(input));
  if (ACTIONS.get(name) !== 'edit') return null;
  const edits = editsIn(fieldsOf(input));
  const spansFiles = new Set(edits.map(({ filePath }) => filePath)).size > 1;
  const diffs = edits.map(({ filePath, oldString: before, newString, content, code }) => {
    const after = newString ?? content ?? code;
    const diff = typeof after === 'string' ? diffTexts(textOf(before) ?? '', after) : '';
    // The heading is a patch's, and says which file the hunks below it are about.
    return spansFiles ? diff.replace(/^@@/, () => `@@ Update File: ${textOf(filePath) ?? ''}`) : diff;
  });
  return diffs.filter(Boolean).join('\n') || null;
}

function editsIn(input: Fields): Fields[] {
  return Array.isArray(input.replacements) ? input.replacements.map(fieldsOf) : [input];
}

function patchIn(input: unknown): string {
  return textOf(fieldsOf(input).input) ?? '';
}

export function outcomeOf({ name, input, output }: StoredCall): CallOutcome {
  if (REFUSAL.test(output)) return { refused: true };
  if (!ASKS_USER.test(name)) return {};
  const answers = fieldsOf(fieldsOf(parseOrKeep(output)).answers);
  const answersTo = ({ header }: Fields): unknown[] => {
    const { selected, freeText } = fieldsOf(answers[textOf(header) ?? '']);
    return [...listOf(selected), freeText];
  };
  return { decision: decisionOf(questionsIn(input), answersTo) };
}
