// A payload is what Hypha's plugin picks from the context that Cline gives a hook.
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ComingCall, HookEvent } from '../agent.ts';
import { type Fields, isFields, textOf } from '../values.ts';
import { blocksOf, typedIn } from './messages.ts';
import { ANSWER_TOOLS, commandIn, describeCall, resultOf } from './tools.ts';

/** A string says what a malformed payload lacks. */
type Reading = Pick<HookEvent, 'type' | 'facts' | 'subagentId'> | string;

const QUIET: Reading = { type: 'other', facts: [] };
/** How the result of `submit_and_exit` opens. It becomes the run's output. */
const SUBMISSION = /^Submission recorded \(\w+\): /;

const READERS = new Map<string, (payload: Fields) => Reading>([
  ['beforeRun', readRunStart],
  ['PreToolUse', () => QUIET],
  ['afterTool', readToolResult],
  ['afterRun', readRunEnd],
]);

export function readHook(payload: unknown, event: string | null): HookEvent {
  if (!isFields(payload)) throw new HyphaError('invalid_input', 'A Cline hook payload must be a JSON object.');
  const sessionId = textOf(payload.sessionId);
  if (!sessionId) throw new HyphaError('invalid_input', 'This Cline hook payload has no "sessionId" string.');
  // The name is logged, so it must not carry arbitrary text.
  const name = /^\w{1,64}$/.exec(textOf(payload.event) ?? event ?? '')?.[0] ?? 'unnamed';
  const place = { name, sessionId, cwd: textOf(payload.cwd), transcriptPath: textOf(payload.transcriptPath) };
  const reading = READERS.get(name)?.(payload);
  if (typeof reading === 'object') return { ...place, ...reading };
  const problem = reading ? `Malformed ${name} event (it lacks ${reading}).` : `Unknown Cline event "${name}".`;
  return { ...place, type: 'other', facts: [], problem };
}

export function readComingCall({ toolName, toolCallId, input, subagentId }: Fields): ComingCall | null {
  const name = textOf(toolName);
  if (!name) return null;
  const isShell = describeCall(name, input).action === 'shell';
  const call = { name, input: isShell ? { command: commandIn(input) } : input };
  return { ...call, key: textOf(toolCallId), subagentId: textOf(subagentId) };
}

function readRunStart(payload: Fields): Reading {
  if (!Array.isArray(payload.content)) return 'content';
  const [turnId, subagentId] = [textOf(payload.turnId), textOf(payload.subagentId)];
  if (subagentId) return { type: 'subagent', subagentId, facts: [] };
  const typed = typedIn(blocksOf(payload.content));
  return typed ? { type: 'prompt', facts: [{ kind: 'prompt', key: turnId, turnId, ...typed }] } : QUIET;
}

function readToolResult(payload: Fields): Reading {
  const [name, key] = [textOf(payload.toolName), textOf(payload.toolCallId)];
  if (!name || !key) return 'toolName or toolCallId';
  if (ANSWER_TOOLS.has(name)) return QUIET;
  const place = { turnId: textOf(payload.turnId), subagentId: textOf(payload.subagentId) };
  const result = resultOf(payload.output, payload.isError === true);
  return { type: 'tool', facts: [{ kind: 'call', key, name, input: payload.input ?? {}, result, ...place }] };
}

function readRunEnd({ subagentId, turnId, status, outputText }: Fields): Reading {
  if (textOf(subagentId)) return QUIET;
  // A run that was cut short gives its latest text, which may be from the turn before.
  const text = status === 'completed' && textOf(outputText)?.replace(SUBMISSION, '').trim();
  return { type: 'stop', facts: text ? [{ kind: 'answer', turnId: textOf(turnId), text }] : [] };
}
