import { homedir } from 'node:os';
import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import { refusalIn } from '../outcomes.ts';
import { type Fields, fieldsOf, parseOrKeep, textOf } from '../values.ts';

const ACTIONS = new Map<string, Action>([
  ['read', 'read'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['bash', 'shell'],
  ['powershell', 'shell'],
  ['grep', 'search'],
  ['find', 'search'],
  ['ls', 'search'],
  // Not built in: the tool of the example extension that ships with pi.
  ['subagent', 'subagent'],
]);

/** The inputs that tell calls of one tool apart, the most telling first. */
const SUMMARY_KEYS = ['command', 'pattern', 'path', 'query', 'task'];

/** pi asks for no permission. These are its words for a call that the user interrupted or an extension blocked. */
const REFUSAL = /^(?:Operation aborted|Tool execution was blocked)|(?:^|\n)Command aborted$/;

export function describeCall(name: string, input: unknown): CallDescription {
  const fields = fieldsOf(input);
  const action = ACTIONS.get(name) ?? (name.startsWith('mcp__') ? 'mcp' : 'other');
  const filePath = action === 'read' || action === 'edit' ? fileOf(fields) : undefined;
  const candidates = [filePath, ...SUMMARY_KEYS.map((key) => fields[key]), ...Object.values(fields)];
  return { action, summary: textOf(candidates.find(textOf)) ?? '', filePath };
}

/** pi drops a leading "@" and expands "~", so a rule must see the same file. */
function fileOf({ path }: Fields): string | undefined {
  return textOf(path)
    ?.replace(/^@/, '')
    .replace(/^~(?=[/\\])/, () => homedir());
}

export function diffOf(name: string, input: unknown): string | null {
  const fields = fieldsOf(input);
  if (ACTIONS.get(name) !== 'edit') return null;
  // pi also takes `edits` as JSON text or as one edit, and one edit beside the path, which was its first form.
  const edits = name === 'write' ? [{ oldText: '', newText: fields.content }] : [parseOrKeep(fields.edits), fields];
  const diffs = edits
    .flat()
    .map(fieldsOf)
    .map(({ oldText, newText }) =>
      typeof oldText === 'string' && typeof newText === 'string' ? diffTexts(oldText, newText) : '',
    );
  return diffs.filter(Boolean).join('\n') || null;
}

export function outcomeOf(call: StoredCall): CallOutcome {
  return refusalIn(call, REFUSAL);
}
