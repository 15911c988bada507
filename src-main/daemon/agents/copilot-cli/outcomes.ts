import type { CallOutcome, StoredCall } from '../agent.ts';
import { decisionOf, refusalIn } from '../outcomes.ts';
import { fieldsOf, textOf } from '../values.ts';

const REFUSAL =
  /^(?:The user rejected this tool call\.(?: User feedback: (?<said>.*))?|Permission denied and could not request permission|Permission to run this tool was denied|Denied by preToolUse hook)/s;
const ANSWER = /^User (?:selected|responded): (.*)/s;
const REJECTED_PLAN = /^Plan (?:was )?(?:not approved|rejected)(?:.*?[Ff]eedback:\s(?<said>.*?)(?:\n\nPlease .*)?$)?/s;

export function outcomeOf(call: StoredCall): CallOutcome {
  const { question, message, summary } = fieldsOf(call.input);
  const refusal = refusalIn(call, REFUSAL);
  if (call.name === 'ask_user') {
    const answer = ANSWER.exec(call.output)?.[1];
    return { ...refusal, decision: decisionOf([{ question: question ?? message }], () => [answer]) };
  }
  if (call.name !== 'exit_plan_mode') return refusal;
  // The client calls a rejected plan a success.
  return { ...refusal, ...refusalIn({ ...call, success: false }, REJECTED_PLAN), plan: textOf(summary) };
}
