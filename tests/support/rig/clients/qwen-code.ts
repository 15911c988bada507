import { join } from 'node:path';
import type { Client } from '../types.ts';

/** After some turns the client has a subagent of its own take notes. */
const OWN_MEMORY_WORK = 'You are now acting as the managed memory extraction subagent';

export const qwenCode: Client = {
  // An image is attached by naming it in the prompt.
  adapt: (turns) => turns.map((turn) => (turn.image ? { ...turn, prompt: `${turn.prompt} @${turn.image}` } : turn)),
  launch: ({ url, turn, session }) => ({
    command: 'qwen',
    args: [
      ...['--auth-type', 'anthropic', '--approval-mode', 'yolo', '-o', 'stream-json'],
      ...(session ? ['--resume', session] : []),
      ...['-p', turn.compact ? '/compress' : (turn.prompt ?? '')],
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      ANTHROPIC_MODEL: 'claude-sonnet-4-5',
      QWEN_USAGE_STATISTICS_ENABLED: 'false',
      // It refuses a compaction that saves nothing, and by the mock's counts the files that it reads back outweigh the rest.
      QWEN_COMPACT_MAX_RECENT_FILES: '0',
      QWEN_COMPACT_MAX_RECENT_IMAGES: '0',
      // Spares each launch a second process.
      QWEN_CODE_NO_RELAUNCH: 'true',
    },
  }),
  sessionId: /"session_id":"([^"]+)"/,
  asker({ body }, { subagent }) {
    if (!body.tools?.length || JSON.stringify(body).includes(OWN_MEMORY_WORK)) return 'aux';
    return subagent && JSON.stringify(body.messages?.[0]).includes(subagent.prompt) ? 'sub' : 'main';
  },
  tool(action, project, { subagent }) {
    if (action.op === 'hypha') return { name: `mcp__hypha__${action.tool}`, input: action.input };
    if (action.op === 'shell') return { name: 'run_shell_command', input: { command: action.command } };
    if (action.op === 'subagent') {
      const task = { description: 'Find usages', prompt: subagent?.prompt };
      return { name: 'agent', input: { ...task, subagent_type: 'general-purpose', run_in_background: false } };
    }
    const file_path = join(project, action.path);
    if (action.op === 'read') return { name: 'read_file', input: { file_path } };
    if (action.op === 'write') return { name: 'write_file', input: { file_path, content: action.content } };
    return { name: 'edit', input: { file_path, old_string: action.from, new_string: action.to } };
  },
};
