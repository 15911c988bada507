import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { diffTexts } from '../diff.ts';
import { decisionOf, questionsIn, quotedAnswer, refusalIn } from '../outcomes.ts';
import { diffOfPatch, filesOfPatch, touching } from '../patch.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';

const ACTIONS = new Map<string, Action>([
  ['read', 'read'],
  ['webfetch', 'read'],
  ['edit', 'edit'],
  ['multiedit', 'edit'],
  ['write', 'edit'],
  ['patch', 'edit'],
  ['apply_patch', 'edit'],
  ['bash', 'shell'],
  ['glob', 'search'],
  ['grep', 'search'],
  ['list', 'search'],
  ['codesearch', 'search'],
  ['websearch', 'search'],
  ['task', 'subagent'],
  ['plan_enter', 'other'],
  ['plan_exit', 'other'],
]);

/** The inputs that tell calls of one tool apart, the most telling first. */
const SUMMARY_KEYS = ['command', 'pattern', 'url', 'query', 'name', 'description', 'path'];

const REFUSAL =
  /^(?:Error: )?(?:The user rejected permission to use this specific tool call(?: with the following feedback: (?<said>.*))?|The user has specified a rule which prevents|The user dismissed this question|Tool execution aborted)/s;

export function describeCall(name: string, input: unknown): CallDescription {
  const fields = fieldsOf(input);
  // An MCP tool is named `<server>_<tool>`, with no other mark.
  const action = ACTIONS.get(name) ?? (name.includes('_') ? 'mcp' : 'other');
  const files = touching([textOf(fields.filePath) ?? filesOfPatch(textOf(fields.patchText) ?? '')].flat());
  const candidates = [...SUMMARY_KEYS.map((key) => fields[key]), ...(action === 'mcp' ? Object.values(fields) : [])];
  return { action, summary: files.filePath ?? textOf(candidates.find(textOf)) ?? '', ...files };
}

export function diffOf(name: string, input: unknown): string | null {
  const fields = fieldsOf(input);
  switch (name) {
    case 'edit':
      return diffOfEdits([fields]);
    case 'multiedit':
      return Array.isArray(fields.edits) ? diffOfEdits(fields.edits.map(fieldsOf)) : null;
    case 'write':
      return diffOfEdits([{ oldString: '', newString: fields.content }]);
    case 'patch':
    case 'apply_patch':
      return diffOfPatch(textOf(fields.patchText) ?? '');
    default:
      return null;
  }
}

function diffOfEdits(edits: Fields[]): string | null {
  const diffs = edits.map(({ oldString: before, newString: after }) =>
    typeof before === 'string' && typeof after === 'string' ? diffTexts(before, after) : '',
  );
  return diffs.filter(Boolean).join('\n') || null;
}

export function outcomeOf(call: StoredCall): CallOutcome {
  if (call.name !== 'question' || !call.success) return refusalIn(call, REFUSAL);
  const questions = questionsIn(call.input);
  const answersTo = (asked: Fields): string[] => [
    quotedAnswer(call.output, questions, asked).replace(/^Unanswered"$|"$/, ''),
  ];
  return { decision: decisionOf(questions, answersTo) };
}
