import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { CallDescription, CallOutcome, StoredCall } from '../agent.ts';
import { decisionOf, questionsIn, refusalIn } from '../outcomes.ts';
import { describePatch, diffOfPatch } from '../patch.ts';
import { fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';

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

// Codex takes no words with a refusal: it ends the turn, and the user's words are the next prompt.
const STOPPED = [
  '(?:exec command|patch) rejected',
  'rejected by (?:user|configuration)',
  'exec_command failed[^\\n]*(?:Rejected\\(|SandboxDenied|Sandbox\\(Denied)',
  '(?:Wall time: [^\\n]*\\n)?aborted(?: by user|$)',
  'declined$',
  'failed in sandbox',
  'user (?:rejected|cancelled) MCP tool call',
  'request_user_input was cancelled',
  'approval policy is [^\\n]*; reject command',
  '(?:Command|Tool call) blocked by PreToolUse hook',
  'This action was rejected due to unacceptable risk',
];
const REFUSAL = new RegExp(`^(?:Script error:\\s*)?(?:${STOPPED.join('|')})`);
/** Codex's own words in an answer: the prefix of what the user typed, and the choice that lets them type. */
const CLIENT_WORDS = /^(?:user_note: |None of the above$)/;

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

export function outcomeOf(call: StoredCall): CallOutcome {
  const refusal = refusalIn(call, REFUSAL);
  if (call.name !== 'request_user_input') return refusal;
  const answers = fieldsOf(fieldsOf(parseOrKeep(call.output)).answers);
  const open = questionsIn(call.input).filter(({ isSecret }) => !isSecret);
  const decision = decisionOf(open, ({ id }) =>
    listOf(fieldsOf(answers[textOf(id) ?? '']).answers).map((answer) => textOf(answer)?.replace(CLIENT_WORDS, '')),
  );
  return { ...refusal, decision };
}
