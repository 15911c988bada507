import * as z from 'zod';
import type { HookEvent } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type EventTable, readByTable } from '../hook-format.ts';
import { type Fields, textOf } from '../values.ts';
import { outputText, reportedResult } from './calls.ts';
import { requestIn } from './prompts.ts';
import { withoutPlanTags } from './replies.ts';

const promptPayload = z.object({ prompt: z.string() });
const callPayload = z.object({ tool_name: z.string().min(1) });
const stopPayload = z.object({ last_assistant_message: z.string().nullish() });

const EVENTS: EventTable = {
  label: 'Codex',
  sessionField: 'session_id',
  envelope: (payload, event) => ({
    name: textOf(payload.hook_event_name) ?? event ?? undefined,
    sessionId: textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    // A subagent's events carry the parent's session but the subagent's own rollout.
    transcriptPath: payload.agent_id ? undefined : textOf(payload.transcript_path),
  }),
  readers: {
    SessionStart: { type: 'start' },
    SubagentStart: { type: 'subagent' },
    UserPromptSubmit: { type: 'prompt', facts: promptFacts },
    PostToolUse: { type: 'tool', facts: callFacts },
    Stop: { type: 'stop', facts: answerFacts },
    Interrupt: { type: 'stop' },
    SessionEnd: { type: 'end' },
  },
  quiet: [
    'PermissionRequest',
    'PostCompact',
    'PostModelRequest',
    'PreCompact',
    'PreModelRequest',
    'PreToolUse',
    'SubagentStop',
  ],
};

export function readHook(payload: unknown, event: string | null): HookEvent {
  return readByTable(EVENTS, payload, event);
}

function promptFacts(payload: Fields): Fact[] {
  const text = requestIn(promptPayload.parse(payload).prompt);
  if (text.trim() === '' || payload.agent_id) return [];
  return [{ kind: 'prompt', turnId: textOf(payload.turn_id), text, origin: 'human' }];
}

function callFacts(payload: Fields): Fact[] {
  const { tool_name: name } = callPayload.parse(payload);
  const { tool_response: response } = payload;
  const subagentId = textOf(payload.agent_id);
  return [
    {
      kind: 'call',
      key: textOf(payload.tool_use_id),
      // A subagent's turn is none of the session's, so its calls are placed by their time.
      turnId: subagentId ? undefined : textOf(payload.turn_id),
      subagentId,
      name,
      input: payload.tool_input ?? {},
      // A failed command is reported by its output alone, just as one that worked.
      result: name === 'apply_patch' ? reportedResult(response) : { success: null, output: outputText(response) },
    },
  ];
}

function answerFacts(payload: Fields): Fact[] {
  const text = stopPayload.parse(payload).last_assistant_message;
  if (!text?.trim() || payload.agent_id) return [];
  const turnId = textOf(payload.turn_id);
  const further = turnId !== undefined || payload.stop_hook_active === true;
  return [{ kind: 'answer', turnId, text: withoutPlanTags(text), further }];
}
