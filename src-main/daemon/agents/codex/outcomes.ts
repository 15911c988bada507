import type { CallOutcome, StoredCall } from '../agent.ts';
import { decisionOf, questionsIn, refusalIn } from '../outcomes.ts';
import { fieldsOf, listOf, parseOrKeep, textOf } from '../values.ts';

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
/** Stands before what the user typed, and for the choice that makes room for it. */
const CLIENT_WORDS = /^(?:user_note: |None of the above$)/;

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
