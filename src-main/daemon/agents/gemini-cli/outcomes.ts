import type { CallOutcome, StoredCall } from '../agent.ts';
import { decisionOf, questionsIn, refusalIn } from '../outcomes.ts';
import { fieldsOf, parseOrKeep, textOf } from '../values.ts';

const REFUSAL =
  /^(?:\[Operation Cancelled\]|User (?:denied|cancelled)|Tool execution (?:for "[^"\n]*" )?(?:denied by policy|blocked|requires user confirmation)|Command was cancelled by user)/;
// The client calls these a success.
const DISMISSED = /^User (?:dismissed|cancelled)/;
const REJECTED_PLAN = /^Plan rejected\.(?: User feedback: (?<said>.*)\n\nThe plan is stored at: )?/s;

export function outcomeOf(call: StoredCall): CallOutcome {
  const { name, input, output } = call;
  const isDialog = name === 'ask_user' || name === 'exit_plan_mode';
  if (isDialog && DISMISSED.test(output)) return { refused: true };
  // The plan itself is in a file, which the call only names.
  if (isDialog && REJECTED_PLAN.test(output)) return refusalIn({ ...call, success: false }, REJECTED_PLAN);
  if (name !== 'ask_user' || call.success === false) return refusalIn(call, REFUSAL);
  const answers = fieldsOf(fieldsOf(parseOrKeep(output)).answers);
  return { decision: decisionOf(questionsIn(input), (_, index) => [textOf(answers[index])]) };
}
