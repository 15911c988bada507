// Cline is hooked by a plugin. Its hook scripts cannot add context to a prompt, and one that refuses a call ends the run.
import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import type { Installer } from '../installer.ts';
import { contextReply, pluginText, refusalReply, STARTED_BY_PLUGIN } from '../plugin.ts';
import { dataFolder, givenPath } from './folders.ts';
import { readComingCall, readHook } from './payloads.ts';
import { describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

const installer: Installer = {
  folder: { variable: 'CLINE_DIR', inHome: '.cline' },
  executable: 'cline',
  files: (commands) => [
    { name: 'plugins/hypha.js', text: pluginText(commands, 'cline', 'cline-plugin.js'), ruleMark: "'PreToolUse'" },
  ],
  server: ({ command, args }, { folder, env }) => ({
    paths: [
      givenPath(env.CLINE_MCP_SETTINGS_PATH) ?? join(dataFolder(env, folder), 'settings', 'cline_mcp_settings.json'),
    ],
    syntax: 'json',
    key: 'mcpServers',
    entry: { command, args },
  }),
  afterConnect: [
    'Start a new session in any Cline that is already open, so that it loads the plugin and the MCP server.',
    'To use HYPHA_DISABLE or HYPHA_INJECT, start Cline with `--data-dir ~/.cline/data`: its shared hub hides them from Hypha.',
  ],
};

export const cline: Agent = {
  name: 'cline',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['cline', '--id', id],
  worktreeLayouts: ['.+/\\.cline/worktrees/NAME/(?<name>NAME)'],
  transcript,
  live: {
    sharesCallIds: true,
    readHook,
    injection: { events: ['beforeRun', 'afterTool'], briefsAt: 'prompt', reply: contextReply },
    guard: {
      event: 'PreToolUse',
      compactsSilently: true,
      readCall: readComingCall,
      refuse: refusalReply,
      reminds: 'before_call',
    },
    installer,
    sample: {
      ...STARTED_BY_PLUGIN,
      event: 'beforeRun',
      payload: ({ id, cwd, text }) => ({ sessionId: id, turnId: id, cwd, content: [{ type: 'text', text }] }),
      rows: ({ id, text }) => [{ id, role: 'user', content: [{ type: 'text', text }] }],
    },
  },
};
