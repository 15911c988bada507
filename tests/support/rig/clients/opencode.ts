import { join } from 'node:path';
import type { Client } from '../types.ts';
import { claudeCode } from './claude-code.ts';

/** OpenCode or a fork of it, whose variables start with its command's name. */
function launcher(command: string, more: Record<string, string> = {}): Client['launch'] {
  const prefix = command.toUpperCase();
  return ({ url, turn, session }) => ({
    command,
    args: [
      ...['run', '--format', 'json', '-m', 'anthropic/claude-sonnet-4-5'],
      ...(session ? ['-s', session] : []),
      ...(turn.image ? ['-f', turn.image] : []),
    ],
    env: {
      [`${prefix}_DISABLE_AUTOUPDATE`]: '1',
      [`${prefix}_DISABLE_MODELS_FETCH`]: '1',
      [`${prefix}_DISABLE_LSP_DOWNLOAD`]: '1',
      [`${prefix}_DISABLE_DEFAULT_PLUGINS`]: '1',
      [`${prefix}_CONFIG_CONTENT`]: JSON.stringify({
        share: 'disabled',
        // Kilo stops to ask the user when a snapshot is slow.
        snapshot: false,
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: 'dummy' } } },
      }),
      npm_config_offline: 'true',
      ...more,
    },
    stdin: turn.prompt,
  });
}

export const opencode: Client = {
  // `opencode run` has no compact command.
  adapt: (turns) => turns.filter((turn) => !turn.compact),
  launch: launcher('opencode'),
  sessionId: /"sessionID":"([^"]+)"/,
  // It uses its bundled Anthropic provider.
  asker: claudeCode.asker,
  tool(action, project, { subagent }) {
    if (action.op === 'hypha') return { name: `hypha_${action.tool}`, input: action.input };
    if (action.op === 'shell') return { name: 'bash', input: { command: action.command, description: 'Run command' } };
    if (action.op === 'subagent')
      return {
        name: 'task',
        input: { description: 'Find usages', prompt: subagent?.prompt, subagent_type: 'general' },
      };
    const filePath = join(project, action.path);
    if (action.op === 'read') return { name: 'read', input: { filePath } };
    if (action.op === 'write') return { name: 'write', input: { filePath, content: action.content } };
    return { name: 'edit', input: { filePath, oldString: action.from, newString: action.to } };
  },
};

export const kilo: Client = {
  ...opencode,
  launch: launcher('kilo', { KILO_TELEMETRY_LEVEL: 'off', KILO_NO_DAEMON: '1', KILO_PERMISSION: '{"*":"allow"}' }),
};
