import { join } from 'node:path';
import { AGENT_LABELS } from '../../../../src-shared/agents.ts';
import type { Agent } from '../agent.ts';
import { presentOrFirst } from '../discovery.ts';
import type { Installer, ServerSettings } from '../installer.ts';
import { contextReply, pluginText, refusalReply, STARTED_BY_PLUGIN } from '../plugin.ts';
import { readComingCall, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { type Client, transcriptOf } from './transcript.ts';

interface SettingsFiles extends Pick<ServerSettings, 'seed'> {
  /** Hypha makes the first if there is none. */
  names: string[];
}

function installerOf(client: Client, { names, seed }: SettingsFiles): Installer {
  return {
    folder: { variable: 'XDG_CONFIG_HOME', below: client, inHome: `.config/${client}` },
    executable: client,
    files(commands) {
      const text = pluginText(commands, client, 'opencode-plugin.js');
      return [{ name: 'plugins/hypha.js', text, ruleMark: 'tool.execute.before' }];
    },
    server: ({ command, args }, { folder }) => ({
      // The client merges them, so an entry in one alone could hide, or be hidden by, a server of that name in another.
      paths: presentOrFirst(names.map((name) => join(folder, name))),
      syntax: 'json',
      key: 'mcp',
      entry: { type: 'local', command: [command, ...args] },
      seed,
    }),
    afterConnect: [
      `Restart any ${AGENT_LABELS[client]} that is already open, so that it loads the plugin and the MCP server.`,
    ],
  };
}

/** OpenCode or a fork of it. Each names its command and its folders after itself. */
export function builtOnOpencode(client: Client, settings: SettingsFiles): Agent {
  return {
    name: client,
    describeCall,
    diffOf,
    outcomeOf,
    resumeCommand: (id) => [client, '--session', id],
    transcript: transcriptOf(client),
    live: {
      sharesCallIds: true,
      readHook: (payload, event) => readHook(AGENT_LABELS[client], payload, event),
      // Hypha's plugin reads the reply, and adds its text to the message or to the tool's output.
      injection: {
        events: ['chat.message', 'tool.execute.after'],
        briefsAt: 'prompt',
        reply: contextReply,
      },
      // The plugin throws the refusal, and the client gives the model that error.
      guard: {
        event: 'tool.execute.before',
        readCall: readComingCall,
        refuse: refusalReply,
        reminds: 'after_call',
      },
      installer: installerOf(client, settings),
      sample: {
        ...STARTED_BY_PLUGIN,
        event: 'chat-message',
        payload: ({ id, cwd, text }) => ({
          input: { sessionID: id },
          output: { message: { id }, parts: [{ type: 'text', text }] },
          directory: cwd,
        }),
        rows: ({ id, text }) => [{ _role: 'user', sessionID: id, type: 'text', text }],
      },
    },
  };
}

export const opencode: Agent = builtOnOpencode('opencode', { names: ['opencode.json', 'opencode.jsonc'] });
