import * as z from 'zod';
import type { HookEvent } from '../agent.ts';
import type { Fact } from '../facts.ts';
import { type EventTable, readByTable } from '../hook-format.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { transcript } from './transcript.ts';

const promptPayload = z.object({ prompt: z.string() });
const callPayload = z.object({ tool_name: z.string().min(1) });

const TABLE: EventTable = {
  label: 'VS Code',
  sessionField: 'sessionId',
  envelope: (payload, event) => ({
    name:
      textOf(payload.hookEventName) ?? textOf(payload.hook_event_name) ?? (event === 'stop' ? 'Stop' : textOf(event)),
    sessionId: textOf(payload.sessionId) ?? textOf(payload.session_id),
    cwd: textOf(payload.cwd),
    transcriptPath: textOf(payload.transcript_path),
  }),
  readers: {
    SessionStart: { type: 'start' },
    SubagentStart: { type: 'subagent' },
    UserPromptSubmit: { type: 'prompt', facts: promptFacts },
    PostToolUse: { type: 'tool', facts: callFacts },
    Stop: { type: 'stop' },
  },
  quiet: ['PreCompact', 'PreToolUse', 'SubagentStop'],
};

/** In snake case its payloads look like those of Copilot CLI, but for the transcript that they name. */
export function claims(payload: unknown): boolean {
  const { hookEventName: name, transcript_path: path } = fieldsOf(payload);
  return typeof name === 'string' || transcript.folderOf(textOf(path) ?? '') !== null;
}

export function readHook(payload: unknown, event: string | null): HookEvent {
  return readByTable(TABLE, payload, event);
}

function promptFacts(payload: Fields): Fact[] {
  const text = promptPayload.parse(payload).prompt;
  return text.trim() ? [{ kind: 'prompt', text, origin: 'human' }] : [];
}

function callFacts(payload: Fields): Fact[] {
  const name = callPayload.parse(payload).tool_name;
  const result = { success: true, output: readableOutput(payload.tool_response) };
  return [{ kind: 'call', key: textOf(payload.tool_use_id), name, input: payload.tool_input ?? {}, result }];
}
