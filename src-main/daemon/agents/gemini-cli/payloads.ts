import * as z from 'zod';
import type { HookEvent } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type EventTable, readByTable } from '../hook-format.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { promptOf } from './parts.ts';
import { resultOf } from './tools.ts';

const promptPayload = z.object({ prompt: z.string() });
const callPayload = z.object({ tool_name: z.string().min(1) });
const stopPayload = z.object({ prompt_response: z.string().nullish() });

const OWN_EVENT = /^((Before|After)(Agent|Model|Tool)|BeforeToolSelection|PreCompress)$/;
const OWN_TRANSCRIPT = /[/\\]chats[/\\]session-[^/\\]+$/;
/** What the client reports in place of an empty reply. */
const NO_REPLY = '[no response text]';

const EVENTS: EventTable = {
  label: 'Gemini CLI',
  sessionField: 'session_id',
  envelope: (payload, event) => ({
    name: textOf(payload.hook_event_name) ?? (event === 'stop' ? 'AfterAgent' : textOf(event)),
    sessionId: textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    // On resume, SessionStart names a stub that is then deleted.
    transcriptPath: payload.source === 'resume' ? undefined : textOf(payload.transcript_path),
  }),
  readers: {
    SessionStart: { type: 'start' },
    BeforeAgent: { type: 'prompt', facts: promptFacts },
    AfterTool: { type: 'tool', facts: callFacts },
    AfterAgent: { type: 'stop', facts: answerFacts },
    SessionEnd: { type: 'end' },
  },
  quiet: ['AfterModel', 'BeforeModel', 'BeforeTool', 'BeforeToolSelection', 'Notification', 'PreCompress'],
};

export function readHook(payload: unknown, event: string | null): HookEvent {
  return readByTable(EVENTS, payload, event);
}

export function claims(payload: unknown): boolean {
  const { hook_event_name: name, transcript_path: path } = fieldsOf(payload);
  return OWN_EVENT.test(textOf(name) ?? '') || OWN_TRANSCRIPT.test(textOf(path) ?? '');
}

function promptFacts(payload: Fields): Fact[] {
  const prompt = promptOf(promptPayload.parse(payload).prompt);
  return prompt ? [{ kind: 'prompt', ...prompt }] : [];
}

/** A subagent's call looks like its parent's, until the transcript tells them apart. */
function callFacts(payload: Fields): Fact[] {
  const name = callPayload.parse(payload).tool_name;
  const { llmContent, error } = fieldsOf(payload.tool_response);
  const result = resultOf(name, fieldsOf(error).message ?? llmContent, Boolean(error));
  return [{ kind: 'call', name, input: payload.tool_input ?? {}, result }];
}

/** All of the turn's text, joined. The transcript narrows it to the last message. */
function answerFacts(payload: Fields): Fact[] {
  const text = stopPayload.parse(payload).prompt_response;
  if (!text?.trim() || text === NO_REPLY) return [];
  return [{ kind: 'answer', text, ...(payload.stop_hook_active === true && { further: true }) }];
}
