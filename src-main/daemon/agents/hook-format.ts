import * as z from 'zod';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { ComingCall, GuardFormat, HookEvent, InjectionFormat } from './agent.ts';
import type { Fact } from './facts.ts';
import { type Fields, isFields, textOf } from './values.ts';

interface EventReader {
  type: HookEvent['type'];
  /** Throws a ZodError when the payload is malformed. */
  facts?(payload: Fields): Fact[];
}

/** An agent's hook payloads, as a declaration. */
export interface EventTable {
  label: string;
  /** The field that an error names when a payload has no session. */
  sessionField: string;
  /** What every payload says. `event` is the hook's argument. */
  envelope(
    payload: Fields,
    event: string | null,
  ): Partial<Pick<HookEvent, 'name' | 'sessionId' | 'cwd' | 'transcriptPath'>>;
  readers: Record<string, EventReader>;
  /** Known events that tell nothing new. */
  quiet: string[];
}

/** What Claude Code's payloads have in common, which other clients have adopted. */
export const snakeCaseEnvelope: EventTable['envelope'] = (payload, event) => ({
  name: textOf(payload.hook_event_name) ?? (event === 'stop' ? 'Stop' : textOf(event)),
  sessionId: textOf(payload.session_id),
  cwd: textOf(payload.cwd),
  transcriptPath: textOf(payload.transcript_path),
});

/** The reply that most clients expect. */
export const hookSpecificOutput: InjectionFormat['reply'] = (text, event) => ({
  hookSpecificOutput: { hookEventName: event, additionalContext: text },
});

/** The coming call, as most clients describe it. */
export function readComingCall({ tool_name, tool_input, tool_use_id, agent_id }: Fields): ComingCall | null {
  const name = textOf(tool_name);
  return name ? { name, input: tool_input, key: textOf(tool_use_id), subagentId: textOf(agent_id) } : null;
}

/** Claude Code's pre-tool hook, which other clients have adopted. */
export const PRE_TOOL_USE: GuardFormat = {
  event: 'PreToolUse',
  readCall: readComingCall,
  refuse: (reason) => ({
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
  }),
  reminds: 'before_call',
};

export function readByTable(table: EventTable, payload: unknown, event: string | null): HookEvent {
  const { label, sessionField, readers, quiet } = table;
  if (!isFields(payload)) throw new HyphaError('invalid_input', `A ${label} hook payload must be a JSON object.`);
  const { name, sessionId, ...place } = table.envelope(payload, event);
  if (!sessionId) throw new HyphaError('invalid_input', `This ${label} hook payload has no "${sessionField}" string.`);

  // The name is logged, so it must not carry arbitrary text.
  const safeName = name && /^[\w.-]{1,64}$/.test(name) ? name : 'unnamed';
  const bare: HookEvent = { name: safeName, type: 'other', sessionId, ...place, facts: [] };
  if (!name) return { ...bare, problem: 'The payload has no "hook_event_name", and the hook named no event.' };
  if (quiet.includes(name)) return bare;
  const reader = Object.hasOwn(readers, name) ? readers[name] : undefined;
  if (!reader) return { ...bare, problem: `Unknown ${label} event "${safeName}".` };

  if (reader.type === 'subagent') {
    return { ...bare, type: 'subagent', subagentId: textOf(payload.agent_id) ?? textOf(payload.agentId) };
  }

  try {
    return { ...bare, type: reader.type, continuation: continuationOf(payload), facts: reader.facts?.(payload) ?? [] };
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const causes = error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
    return { ...bare, problem: `Malformed ${name} event (${causes.join('; ')}).` };
  }
}

/** Every client that says why a session starts says it in `source`. A fork carries on its parent's conversation. */
function continuationOf({ source }: Fields): HookEvent['continuation'] {
  if (source === 'compact') return 'compaction';
  return source === 'resume' || source === 'fork' ? 'resume' : undefined;
}
