// A payload is what OpenCode gives a plugin's handler. Hypha's plugin trims it, and adds what only it can know:
// `rootSessionID`, `turnID`, `directory`, `database`, and the turn's `answer`.
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ComingCall, HookEvent } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type Fields, fieldsOf, isFields, textOf } from '../values.ts';
import { callOf, partsOf, promptOf } from './parts.ts';

interface Context {
  payload: Fields;
  input: Fields;
  output: Fields;
  turnId?: string;
  subagentId?: string;
}

/** A string says what a malformed payload lacks. */
type Reading = Pick<HookEvent, 'type' | 'facts' | 'continuation' | 'subagentId'> | string;

const QUIET: Reading = { type: 'other', facts: [] };
const COMPACTED: Reading = { type: 'start', continuation: 'compaction', facts: [] };
const BUILT_IN_SUBAGENTS = new Set<unknown>(['general', 'explore']);

const READERS = new Map<string, (context: Context) => Reading>([
  ['session.created', ({ subagentId }) => (subagentId ? QUIET : { type: 'start', facts: [] })],
  ['session.compacted', ({ subagentId }) => (subagentId ? QUIET : COMPACTED)],
  ['chat.message', readPrompt],
  ['tool.execute.after', readToolResult],
  ['message.part.updated', readFailedTool],
  ['experimental.text.complete', (context) => ({ type: 'other', facts: answerFacts(context, context.output.text) })],
  ['session.idle', readIdle],
  ...['tool.execute.before', 'message.updated', 'session.updated', 'session.status', 'session.diff'].map(
    (name): [string, () => Reading] => [name, () => QUIET],
  ),
]);

export function readHook(client: string, payload: unknown, event: string | null): HookEvent {
  if (!isFields(payload)) throw new HyphaError('invalid_input', `A hook payload of ${client} must be a JSON object.`);
  const [input, output, info] = [fieldsOf(payload.input), fieldsOf(payload.output), fieldsOf(payload.info)];
  const ownId = textOf(payload.sessionID) ?? textOf(input.sessionID);
  if (!ownId) throw new HyphaError('invalid_input', `This ${client} hook payload has no "sessionID" string.`);

  // A message's `parentID` is another message.
  const parentId = info.id === ownId ? textOf(info.parentID) : undefined;
  const sessionId = textOf(payload.rootSessionID) ?? parentId ?? ownId;
  const name = eventName(textOf(payload.event) ?? event);
  const bare: HookEvent = {
    name,
    type: 'other',
    sessionId,
    cwd: textOf(payload.directory) ?? textOf(info.directory) ?? textOf(fieldsOf(info.path).cwd),
    transcriptPath: textOf(payload.database),
    facts: [],
  };
  const subagentId = sessionId === ownId ? undefined : ownId;
  const reading = READERS.get(name)?.({ payload, input, output, turnId: textOf(payload.turnID), subagentId });
  if (reading === undefined) return { ...bare, problem: `Unknown ${client} event "${name}".` };
  if (typeof reading === 'string') return { ...bare, problem: `Malformed ${name} event (it lacks ${reading}).` };
  return { ...bare, ...reading };
}

export function readComingCall({ input, sessionID, rootSessionID }: Fields): ComingCall | null {
  const { tool, callID, args } = fieldsOf(input);
  const name = textOf(tool);
  const subagentId = rootSessionID && rootSessionID !== sessionID ? textOf(sessionID) : undefined;
  return name ? { name, input: args, key: textOf(callID), subagentId } : null;
}

/** The launcher takes no dots in an event's name, so the plugin gives dashes. */
function eventName(given: string | null): string {
  const name = given === 'stop' ? 'session.idle' : given?.replace(/^event:/, '').replaceAll('-', '.');
  // The name is logged, so it must not carry arbitrary text.
  return name && /^[\w.]{1,64}$/.test(name) ? name : 'unnamed';
}

function readPrompt({ payload, output, subagentId }: Context): Reading {
  if (!Array.isArray(output.parts)) return 'output.parts';
  if (subagentId) return { type: 'subagent', subagentId, facts: [] };
  const message = fieldsOf(output.message);
  const delegated = !payload.rootSessionID && BUILT_IN_SUBAGENTS.has(message.agent);
  const prompt = delegated ? null : promptOf(partsOf(output.parts));
  if (!prompt) return QUIET;
  const id = textOf(message.id);
  return { type: 'prompt', facts: [{ ...prompt, attachments: undefined, key: id, turnId: id }] };
}

function readToolResult(context: Context): Reading {
  const { input, output } = context;
  return readCall(context, { ...input, state: { ...output, status: 'completed', input: input.args } });
}

/** Every other part comes by an event of its own. */
function readFailedTool(context: Context): Reading {
  const part = fieldsOf(context.payload.part);
  return part.type === 'tool' && fieldsOf(part.state).status === 'error' ? readCall(context, part) : QUIET;
}

function readCall({ turnId, subagentId }: Context, part: Fields): Reading {
  const call = callOf(part);
  return call ? { type: 'tool', facts: [{ ...call, turnId, subagentId }] } : 'tool or callID';
}

function readIdle(context: Context): Reading {
  return context.subagentId ? QUIET : { type: 'stop', facts: answerFacts(context, context.payload.answer) };
}

function answerFacts({ turnId, subagentId }: Context, text: unknown): Fact[] {
  return typeof text === 'string' && text.trim() && !subagentId ? [{ kind: 'answer', turnId, text }] : [];
}
