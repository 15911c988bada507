// A payload is what Hypha's extension keeps of one of pi's events, with the session's id, file and folder.
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ComingCall, HookEvent } from '../agent.ts';
import { type Fields, isFields, textOf } from '../values.ts';
import { endsTurn, promptOf, resultOf, textIn } from './messages.ts';

/** A string says what a malformed payload lacks. */
type Reading = Pick<HookEvent, 'type' | 'facts' | 'continuation'> | string;

const READERS = new Map<string, (payload: Fields) => Reading>([
  ['session_start', ({ resumed }) => ({ type: 'start', continuation: resumed ? 'resume' : undefined, facts: [] })],
  ['session_compact', () => ({ type: 'start', continuation: 'compaction', facts: [] })],
  ['before_agent_start', readPrompt],
  ['message_start', readPrompt],
  ['tool_call', () => ({ type: 'other', facts: [] })],
  ['tool_execution_end', readCall],
  ['agent_end', readAnswer],
  ['session_shutdown', () => ({ type: 'end', facts: [] })],
]);

export function readHook(payload: unknown, event: string | null): HookEvent {
  if (!isFields(payload)) throw new HyphaError('invalid_input', 'A pi hook payload must be a JSON object.');
  const sessionId = textOf(payload.session_id);
  if (!sessionId) throw new HyphaError('invalid_input', 'This pi hook payload has no "session_id" string.');

  // The name is logged, so it must not carry arbitrary text.
  const name = /^\w{1,64}$/.exec(textOf(payload.event) ?? event ?? '')?.[0] ?? 'unnamed';
  const place = { sessionId, cwd: textOf(payload.cwd), transcriptPath: textOf(payload.transcript_path) };
  const bare: HookEvent = { name, type: 'other', ...place, facts: [] };
  const reading = READERS.get(name)?.(payload);
  if (reading === undefined) return { ...bare, problem: `Unknown pi event "${name}".` };
  if (typeof reading === 'string') return { ...bare, problem: `Malformed ${name} event (it lacks ${reading}).` };
  return { ...bare, ...reading };
}

export function readComingCall({ toolName, toolCallId, input }: Fields): ComingCall | null {
  const name = textOf(toolName);
  return name ? { name, input, key: textOf(toolCallId) } : null;
}

function readPrompt({ content }: Fields): Reading {
  if (typeof content !== 'string' && !Array.isArray(content)) return 'content';
  return { type: 'prompt', facts: [{ kind: 'prompt', ...promptOf(content) }] };
}

function readCall(payload: Fields): Reading {
  const call = readComingCall(payload);
  return call ? { type: 'tool', facts: [{ kind: 'call', ...call, result: resultOf(payload) }] } : 'toolName';
}

function readAnswer(reply: Fields): Reading {
  const text = textIn(reply.content);
  return { type: 'stop', facts: endsTurn(reply) && text.trim() ? [{ kind: 'answer', text }] : [] };
}
