import type { Agent } from '../agent.ts';
import { hookSpecificOutput, PRE_TOOL_USE } from '../hook-format.ts';
import { installer } from './installer.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

/** A fork of Gemini CLI that keeps its messages and tools, and has adopted Claude Code's hooks. */
export const qwenCode: Agent = {
  name: 'qwen-code',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['qwen', '--resume', id],
  transcript,
  worktreeLayouts: ['(?<root>.+?)/\\.qwen/worktrees/NAME'],
  live: {
    sharesCallIds: true,
    readHook,
    injection: {
      events: ['UserPromptSubmit', 'PostToolUse', 'PostToolUseFailure'],
      // Context from SessionStart joins the system prompt, which a resume does not bring back.
      briefsAt: 'prompt',
      reply: hookSpecificOutput,
    },
    // PreToolUse accepts context, and never shows it to the model.
    guard: { ...PRE_TOOL_USE, reminds: 'after_call' },
    installer,
    sample: {
      event: 'UserPromptSubmit',
      shell: { posix: 'bash', windows: 'powershell' },
      payload: ({ id, cwd, text }) => ({ hook_event_name: 'UserPromptSubmit', session_id: id, cwd, prompt: text }),
      rows: ({ id, text }) => [{ type: 'user', uuid: id, sessionId: id, message: { role: 'user', parts: [{ text }] } }],
    },
  },
};
