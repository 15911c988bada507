import type { Agent } from '../agent.ts';
import { contextReply, refusalReply, STARTED_BY_PLUGIN } from '../plugin.ts';
import { installer } from './installer.ts';
import { readComingCall, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

export const pi: Agent = {
  name: 'pi',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['pi', '--session', id],
  transcript,
  live: {
    sharesCallIds: true,
    readHook,
    // Hypha's extension reads the reply, and adds its text to the session as a hidden message.
    injection: {
      events: ['session_start', 'session_compact', 'before_agent_start', 'tool_execution_end'],
      briefsAt: 'start',
      reply: contextReply,
    },
    guard: { event: 'tool_call', readCall: readComingCall, refuse: refusalReply, reminds: 'before_call' },
    installer,
    // With `--no-session`.
    optionalTranscript: true,
    sample: {
      ...STARTED_BY_PLUGIN,
      event: 'before_agent_start',
      payload: ({ id, cwd, text }) => ({ session_id: id, cwd, content: text }),
      rows: ({ id, text }) => [{ type: 'message', id, parentId: null, message: { role: 'user', content: text } }],
    },
  },
};
