import * as z from 'zod';
import type { HookEvent } from '../agent.ts';
import type { CallFact, CallResult, Fact } from '../facts.ts';
import { type EventTable, readByTable, snakeCaseEnvelope } from '../hook-format.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { typedPrompt } from './prompts.ts';

const promptPayload = z.object({ prompt: z.string() });
const callPayload = z.object({ tool_name: z.string().min(1) });
const stopPayload = z.object({ last_assistant_message: z.string().nullish() });

/** These tell nothing that the events below and the transcript do not. PostToolBatch repeats calls. */
const QUIET_EVENTS = `
  ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged InstructionsLoaded MessageDisplay
  Notification PermissionDenied PermissionRequest PostCompact PostModelSwitch PostToolBatch PreCompact PreModelSwitch
  PreSkillShellCommand PreToolUse Setup SubagentStop TaskCompleted TaskCreated TeammateIdle
  UserPromptExpansion WorktreeCreate WorktreeRemove`.match(/\w+/g) as string[];

const EVENTS: EventTable = {
  label: 'Claude Code',
  sessionField: 'session_id',
  envelope: snakeCaseEnvelope,
  readers: {
    SessionStart: { type: 'start' },
    SubagentStart: { type: 'subagent' },
    UserPromptSubmit: { type: 'prompt', facts: promptFacts },
    PostToolUse: { type: 'tool', facts: (payload) => [callFact(payload, resultOf(payload.tool_response))] },
    PostToolUseFailure: { type: 'tool', facts: (payload) => [callFact(payload, failureOf(payload.error))] },
    Stop: { type: 'stop', facts: answerFacts },
    StopFailure: { type: 'stop' },
    Interrupt: { type: 'stop' },
    SessionEnd: { type: 'end' },
  },
  quiet: QUIET_EVENTS,
};

export function readHook(payload: unknown, event: string | null): HookEvent {
  return readByTable(EVENTS, payload, event);
}

function promptFacts(payload: Fields): Fact[] {
  const prompt = typedPrompt(promptPayload.parse(payload).prompt);
  return prompt && !payload.agent_id ? [{ kind: 'prompt', turnId: textOf(payload.prompt_id), ...prompt }] : [];
}

function callFact(payload: Fields, result: CallResult): CallFact {
  return {
    kind: 'call',
    key: textOf(payload.tool_use_id),
    turnId: textOf(payload.prompt_id),
    subagentId: textOf(payload.agent_id),
    name: callPayload.parse(payload).tool_name,
    input: payload.tool_input ?? {},
    result,
  };
}

function resultOf(response: unknown): CallResult {
  const { interrupted, isError, success } = fieldsOf(response);
  return { success: interrupted !== true && isError !== true && success !== false, output: readableOutput(response) };
}

function failureOf(error: unknown): CallResult {
  return { success: false, output: readableOutput(error) };
}

function answerFacts(payload: Fields): Fact[] {
  const text = stopPayload.parse(payload).last_assistant_message;
  if (!text?.trim() || payload.agent_id) return [];
  const turnId = textOf(payload.prompt_id);
  const further = turnId !== undefined || payload.stop_hook_active === true;
  return [{ kind: 'answer', turnId, text, further }];
}
