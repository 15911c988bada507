import { join } from 'node:path';
import { userHome } from '../../../base/paths.ts';
import type { Agent } from '../agent.ts';
import { movedTo } from '../discovery.ts';
import { hookSpecificOutput, PRE_TOOL_USE } from '../hook-format.ts';
import { allHooksDisabled, guardedTools, HOOK_TIMEOUT_SECONDS, type Installer } from '../installer.ts';
import { autoMemory } from './memories.ts';
import { readHook } from './payloads.ts';
import { ACTIONS, describeCall, diffOf, outcomeOf } from './tools.ts';
import { transcript } from './transcript.ts';

// Each hook costs the agent a process, and the transcript has whatever these leave out.
const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
  'Stop',
  'SessionEnd',
];

// What Claude Code assumes when `cleanupPeriodDays` is not set.
const DEFAULT_CLEANUP_DAYS = 30;

const installer: Installer = {
  folder: { variable: 'CLAUDE_CONFIG_DIR', inHome: '.claude', composed: true },
  executable: 'claude',
  hereDocumentFrom: 'cursor',
  files({ hook, powerShell }) {
    // Unless it is told, Claude Code on Windows chooses Git Bash or PowerShell by what is installed.
    const shell = powerShell && { shell: 'powershell' };
    const hooks = (event: string): object[] => [
      { type: 'command', command: hook(event), ...shell, timeout: HOOK_TIMEOUT_SECONDS },
    ];
    return [
      {
        name: 'settings.json',
        syntax: 'json',
        entries: [
          ...EVENTS.map((event) => ({
            list: ['hooks', event],
            item: { hooks: hooks(event) },
            forRules: event === 'SubagentStart',
          })),
          {
            list: ['hooks', 'PreToolUse'],
            item: { matcher: guardedTools(ACTIONS), hooks: hooks('PreToolUse') },
            forRules: true,
          },
        ],
        obstacle: allHooksDisabled,
      },
    ];
  },
  server: (launch, { folder, env }) => ({
    paths: [join(movedTo(installer, env, folder) ?? userHome(env), '.claude.json')],
    syntax: 'json',
    key: 'mcpServers',
    // Without `alwaysLoad` the model sees the tools only after it has searched for them.
    entry: { type: 'stdio', ...launch, alwaysLoad: true },
  }),
  afterConnect: [
    'Restart any Claude Code session that is already open, so that it loads the hooks and the MCP server.',
  ],
  notes({ cleanupPeriodDays }) {
    const days = typeof cleanupPeriodDays === 'number' ? cleanupPeriodDays : DEFAULT_CLEANUP_DAYS;
    return [
      `Claude Code deletes its transcripts after ${days} ${days === 1 ? 'day' : 'days'} ("cleanupPeriodDays" in its settings.json). Hypha keeps what it has captured or imported.`,
    ];
  },
};

export const claudeCode: Agent = {
  name: 'claude-code',
  describeCall,
  diffOf,
  outcomeOf,
  resumeCommand: (id) => ['claude', '--resume', id],
  transcript,
  memories: autoMemory(installer),
  worktreeLayouts: ['(?<root>.+?)/\\.claude/worktrees/NAME', '.+/\\.claude-worktrees/(?<name>NAME)/NAME'],
  live: {
    sharesCallIds: true,
    readHook,
    injection: {
      events: ['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'PostToolUse', 'PostToolUseFailure'],
      briefsAt: 'start',
      reply: hookSpecificOutput,
    },
    guard: PRE_TOOL_USE,
    installer,
    childVariable: 'CLAUDE_CODE_CHILD_SESSION',
    sample: {
      event: 'UserPromptSubmit',
      shell: { posix: 'sh', windows: 'pwsh' },
      payload: ({ id, cwd, text }) => ({ hook_event_name: 'UserPromptSubmit', session_id: id, cwd, prompt: text }),
      rows: ({ id, text }) => [{ type: 'user', uuid: id, sessionId: id, message: { role: 'user', content: text } }],
    },
  },
};
