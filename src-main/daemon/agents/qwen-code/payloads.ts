import { join, sep } from 'node:path';
import * as z from 'zod';
import type { HookEvent } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type EventTable, readByTable, snakeCaseEnvelope } from '../hook-format.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { promptOf } from './prompts.ts';
import { describeCall, resultOf } from './tools.ts';

const promptPayload = z.object({ prompt: z.string() });
const callPayload = z.object({ tool_name: z.string().min(1) });
const stopPayload = z.object({ last_assistant_message: z.string().nullish() });

/** What the client reports in place of an empty reply. */
const NO_REPLY = '[no response text]';

const EVENTS: EventTable = {
  label: 'Qwen Code',
  sessionField: 'session_id',
  envelope: snakeCaseEnvelope,
  readers: {
    SessionStart: { type: 'start' },
    UserPromptSubmit: { type: 'prompt', facts: promptFacts },
    PostToolUse: { type: 'tool', facts: (payload) => callFacts(payload, false) },
    PostToolUseFailure: { type: 'tool', facts: (payload) => callFacts(payload, true) },
    Stop: { type: 'stop', facts: answerFacts },
    StopFailure: { type: 'stop' },
    SessionEnd: { type: 'end' },
  },
  quiet: `InstructionsLoaded MessageDisplay Notification PermissionDenied PermissionRequest PostCompact PostToolBatch
    PreCompact PreToolUse SessionDelete SubagentStart SubagentStop TodoCompleted TodoCreated
    UserPromptExpansion`.split(/\s+/),
};

export function readHook(payload: unknown, event: string | null): HookEvent {
  return readByTable(EVENTS, payload, event);
}

/**
 * The event also fires, with no text, each time that results go to the model. `submitted_prompt` would not do: it is
 * absent in Vim mode and in editors, and holds a placeholder for a long paste.
 */
function promptFacts(payload: Fields): Fact[] {
  const prompt = promptOf(promptPayload.parse(payload).prompt);
  return prompt && !payload.agent_id ? [{ kind: 'prompt', ...prompt }] : [];
}

function callFacts(payload: Fields, failed: boolean): Fact[] {
  const name = callPayload.parse(payload).tool_name;
  const input = payload.tool_input ?? {};
  if (isInOwnMemory(describeCall(name, input).filePath, textOf(payload.transcript_path))) return [];
  const result = resultOf(name, failed ? payload.error : fieldsOf(payload.tool_response).llmContent, failed);
  // `tool_use_id` is made up for the hooks, and the transcript never has it.
  const key = textOf(payload.tool_call_id);
  return [{ kind: 'call', key, subagentId: textOf(payload.agent_id), name, input, result }];
}

/**
 * After a turn, a background agent writes the client's own notes, and its hooks look like the main agent's.
 * Where the main agent did touch a note, the transcript has the call.
 */
function isInOwnMemory(file: string | undefined, transcript: string | undefined): boolean {
  if (!file || !transcript) return false;
  const folders = [join(transcript, '../../memory'), join(transcript, '../../../../memories')];
  return folders.some((folder) => file.startsWith(folder + sep));
}

function answerFacts(payload: Fields): Fact[] {
  const text = stopPayload.parse(payload).last_assistant_message;
  if (!text?.trim() || text === NO_REPLY || payload.agent_id) return [];
  return [{ kind: 'answer', text, further: payload.stop_hook_active === true }];
}
