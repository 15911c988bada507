import * as z from 'zod';

/** What the window, the CLI and the MCP bridge know of an agent, without loading its folder in the daemon. */
interface AgentProfile {
  label: string;
  /** The variables that move its settings or history. */
  homeVariables?: readonly string[];
  /** Its folders in a repository, which hold rules, skills and commands. */
  projectFolders?: readonly string[];
  /** Its own counterpart of AGENTS.md, without the extension. */
  instructionsName?: string;
  /** A file of rules in a repository, or a folder of them. */
  rulesPath?: string;
  /** The variables that tell the MCP servers which it starts of their session and project. */
  sessionVariable?: string;
  projectVariable?: string;
  /** The variables that it sets for the commands which its model runs. */
  commandVariables?: readonly string[];
  /** The keys of an MCP call's `_meta` that hold its id for the call, and an object with its `workspaces`. */
  callIdKey?: string;
  workspacesKey?: string;
  /**
   * It starts MCP servers in one folder for the sessions of every project. Hypha's plugin adds this argument to each
   * call, with the `sessionId` and `cwd` of its session.
   */
  sessionArgument?: string;
  /** An editor may start MCP servers in the user's home or the root, whatever folder it has open. */
  editor?: true;
  /** Built from its documented payloads, and never tried with the real program. */
  untried?: true;
}

const PROFILES = {
  'claude-code': {
    label: 'Claude Code',
    projectFolders: ['.claude'],
    instructionsName: 'CLAUDE',
    commandVariables: ['CLAUDECODE'],
    homeVariables: ['CLAUDE_CONFIG_DIR'],
    sessionVariable: 'CLAUDE_CODE_SESSION_ID',
    projectVariable: 'CLAUDE_PROJECT_DIR',
    callIdKey: 'claudecode/toolUseId',
  },
  codex: {
    label: 'Codex',
    projectFolders: ['.codex'],
    commandVariables: ['CODEX_THREAD_ID', 'CODEX_SANDBOX'],
    homeVariables: ['CODEX_HOME'],
    workspacesKey: 'x-codex-turn-metadata',
  },
  'gemini-cli': {
    label: 'Gemini CLI',
    projectFolders: ['.gemini'],
    instructionsName: 'GEMINI',
    commandVariables: ['GEMINI_CLI'],
    homeVariables: ['GEMINI_CLI_HOME'],
  },
  'copilot-cli': {
    label: 'Copilot CLI',
    projectFolders: ['.github'],
    commandVariables: ['COPILOT_AGENT_SESSION_ID'],
    homeVariables: ['COPILOT_HOME'],
    sessionVariable: 'COPILOT_AGENT_SESSION_ID',
  },
  opencode: {
    label: 'OpenCode',
    projectFolders: ['.opencode'],
    commandVariables: ['OPENCODE'],
    homeVariables: ['XDG_CONFIG_HOME', 'XDG_DATA_HOME'],
  },
  kilo: {
    label: 'Kilo',
    projectFolders: ['.kilo', '.kilocode'],
    rulesPath: '.kilocoderules',
    homeVariables: ['XDG_CONFIG_HOME', 'XDG_DATA_HOME'],
  },
  pi: {
    label: 'pi',
    projectFolders: ['.pi'],
    commandVariables: ['PI_CODING_AGENT'],
    homeVariables: ['PI_CODING_AGENT_DIR', 'PI_CODING_AGENT_SESSION_DIR'],
  },
  'qwen-code': {
    label: 'Qwen Code',
    projectFolders: ['.qwen'],
    instructionsName: 'QWEN',
    commandVariables: ['QWEN_CODE_SESSION_ID'],
    homeVariables: ['QWEN_HOME', 'QWEN_RUNTIME_DIR'],
    sessionVariable: 'QWEN_CODE_SESSION_ID',
  },
  cline: {
    label: 'Cline',
    rulesPath: '.clinerules',
    homeVariables: ['CLINE_DIR', 'CLINE_DATA_DIR', 'CLINE_SESSION_DATA_DIR', 'CLINE_MCP_SETTINGS_PATH'],
    sessionArgument: 'hypha_session',
  },
  cursor: {
    label: 'Cursor',
    projectFolders: ['.cursor'],
    rulesPath: '.cursorrules',
    commandVariables: ['CURSOR_AGENT'],
    editor: true,
    untried: true,
  },
  vscode: { label: 'VS Code', editor: true, untried: true },
  antigravity: { label: 'Antigravity' },
} satisfies Record<string, AgentProfile>;

export type AgentName = keyof typeof PROFILES;

export const AGENT_PROFILES: Record<AgentName, AgentProfile> = PROFILES;
export const AGENT_NAMES = Object.keys(PROFILES) as [AgentName, ...AgentName[]];
export const AGENT_LABELS = Object.fromEntries(AGENT_NAMES.map((name) => [name, PROFILES[name].label])) as Record<
  AgentName,
  string
>;
export const UNTRIED_AGENTS = AGENT_NAMES.filter((name) => AGENT_PROFILES[name].untried);

export const agentName = z.enum(AGENT_NAMES, {
  error: (issue) => `unknown agent ${JSON.stringify(issue.input)}; expected one of ${AGENT_NAMES.join(', ')}`,
});
