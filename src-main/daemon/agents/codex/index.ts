import type { Agent } from '../agent.ts';
import { hookSpecificOutput, PRE_TOOL_USE } from '../hook-format.ts';
import { installer } from './installer.ts';
import { memories } from './memories.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const codex: Agent = {
  name: 'codex',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['codex', 'resume', id],
  transcript,
  memories,
  worktreeLayouts: ['.+/\\.codex/worktrees/NAME/(?<name>NAME)'],
  live: {
    sharesCallIds: true,
    readHook,
    injection: {
      events: ['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'PostToolUse'],
      briefsAt: 'start',
      reply: hookSpecificOutput,
    },
    guard: PRE_TOOL_USE,
    installer,
    sample: {
      event: 'UserPromptSubmit',
      shell: { posix: 'user', windows: 'pwsh' },
      payload: ({ id, cwd, text }) => ({ hook_event_name: 'UserPromptSubmit', session_id: id, cwd, prompt: text }),
      rows: ({ id, text }) => [
        { type: 'session_meta', payload: { id } },
        { type: 'event_msg', payload: { type: 'user_message', message: text } },
      ],
    },
  },
};
