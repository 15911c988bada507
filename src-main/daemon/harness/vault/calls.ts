import { excerpt, opening } from '../../memory/digest/excerpt.ts';
import { tellingLines } from '../../memory/spores/error-signature.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import type { Db } from '../../store/db/database.ts';
import { type Call, callText } from '../../store/memory/digests.ts';

type Kind = 'refusal' | 'failure' | 'recovery' | 'edit' | 'command' | 'look';

interface Step {
  call: Call;
  number: number;
  kind: Kind;
  times: number;
}

// Each kind has its own share, so that a hundred failures cannot hide the edit that ended them.
const MOST_SHOWN: Record<Kind, number> = { refusal: 4, failure: 8, recovery: 4, edit: 12, command: 4, look: 4 };
const LONGEST_CALL = 120;
const LONGEST_OUTCOME = 200;
const LONGEST_DETAIL = 600;

const nameOf = ({ tool_name, summary }: Call): string => `${tool_name} ${summary}`;

function kindOf(call: Call, failedBefore: Set<string>): Kind {
  if (call.refused) return 'refusal';
  if (call.success === 0) return 'failure';
  if (call.action === 'edit') return 'edit';
  if (call.success === 1 && failedBefore.has(nameOf(call))) return 'recovery';
  return call.action === 'shell' ? 'command' : 'look';
}

/** A call that is repeated with the same outcome is one step, at its last place. */
function stepsOf(calls: Call[]): Step[] {
  const failed = new Set<string>();
  const steps = new Map<string, Step>();
  calls.forEach((call, index) => {
    const kind = kindOf(call, failed);
    if (kind === 'failure') failed.add(nameOf(call));
    const key = `${kind} ${nameOf(call)}`;
    steps.set(key, { call, number: index + 1, kind, times: (steps.get(key)?.times ?? 0) + 1 });
  });
  return [...steps.values()].sort((a, b) => a.number - b.number);
}

/** The first says how it began, and the last ones how it came out. */
function ends(steps: Step[], most: number): Step[] {
  return steps.length > most ? [...steps.slice(0, 1), ...steps.slice(1 - most)] : steps;
}

function describe(db: Db, { call, kind }: Step, pathName: (path: string) => string): string {
  const name = opening(nameOf(call), LONGEST_CALL);
  if (kind === 'look') return name;
  if (kind === 'refusal') return `${name} REFUSED`;
  if (kind === 'edit') return opening(`Edited ${pathsOfCall(call).map(pathName).join(', ')}`, LONGEST_CALL);
  const output = callText(db, call.id).output?.trim() ?? '';
  if (kind === 'failure') return `${name} FAILED: ${opening(tellingLines(output).join(' | '), LONGEST_OUTCOME)}`;
  const lastWords = opening(output.slice(-LONGEST_OUTCOME).toWellFormed(), LONGEST_OUTCOME);
  return `${name}${kind === 'recovery' ? ' NOW PASSES' : ''}${lastWords && `: ${lastWords}`}`;
}

/** Any number of calls in at most 37 lines, in order and numbered. The last line counts what is left out. */
export function digestCalls(db: Db, calls: Call[], pathName: (path: string) => string): string[] {
  const kinds = [...Map.groupBy(stepsOf(calls), ({ kind }) => kind)];
  const shown = new Set(kinds.flatMap(([kind, steps]) => ends(steps, MOST_SHOWN[kind])));
  const lines = [...shown]
    .sort((a, b) => a.number - b.number)
    .map((step) => `${step.number}. ${describe(db, step, pathName)}${step.times > 1 ? ` (${step.times} times)` : ''}`);
  const leftOut = kinds.flatMap(([kind, steps]) => {
    const count = steps.reduce((sum, step) => sum + (shown.has(step) ? 0 : step.times), 0);
    return count > 0 ? `${kind} ×${count}` : [];
  });
  return leftOut.length > 0 ? [...lines, `Not shown: ${leftOut.join(', ')}`] : lines;
}

export function callInDetail(db: Db, call: Call, number: number): string {
  const { input, output } = callText(db, call.id);
  const [given, got] = [input, output].map((text) => excerpt(text ?? '', LONGEST_DETAIL));
  const ending = call.refused ? 'REFUSED' : call.success === 0 ? 'FAILED' : 'Result';
  return `${number}. ${opening(call.tool_name, LONGEST_CALL)} ${given}\n${ending}: ${got}`;
}
