import type { Agent } from '../agent.ts';
import { hookSpecificOutput } from '../injection-format.ts';
import { installer } from './installer.ts';
import { readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const claudeCode: Agent = {
  name: 'claude-code',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['claude', '--resume', id],
  transcript,
  worktreeLayouts: ['(?<root>.+?)/\\.claude/worktrees/NAME', '.+/\\.claude-worktrees/(?<name>NAME)/NAME'],
  live: {
    sharesCallIds: true,
    readHook,
    injection: {
      events: ['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'PostToolUse', 'PostToolUseFailure'],
      briefsAt: 'start',
      reply: hookSpecificOutput,
    },
    installer,
    childVariable: 'CLAUDE_CODE_CHILD_SESSION',
    sample: {
      event: 'UserPromptSubmit',
      payload: ({ id, cwd, text }) => ({ hook_event_name: 'UserPromptSubmit', session_id: id, cwd, prompt: text }),
      rows: ({ id, text }) => [{ type: 'user', uuid: id, sessionId: id, message: { role: 'user', content: text } }],
    },
  },
};
