import type { AgentName } from '../../../src-shared/agents.ts';
import type { Action } from '../../../src-shared/operations/sessions.ts';
import type { Environment } from '../../base/paths.ts';
import type { Fields } from './values.ts';

/** The MCP server's name in every agent's settings, and so the start of its tools' names. */
export const SERVER_NAME = 'hypha';

/** Well past the hook's own deadline, so that a loaded machine does not kill a hook before it has spooled. */
export const HOOK_TIMEOUT_SECONDS = 10;

/** Goes beside a POSIX line. Copilot CLI denies a call whose hook fails, as that line would if Windows read the file. */
export const NOTHING_IN_POWERSHELL = { powershell: 'exit 0' };

/** The tools that can trigger a rule, as the alternatives of a hook's matcher. */
export function guardedTools(actions: Map<string, Action>): string {
  return [...actions].flatMap(([name, action]) => (action === 'shell' || action === 'edit' ? name : [])).join('|');
}

/** Claude Code's switch, which other clients have adopted, as an `obstacle`. */
export function allHooksDisabled({ disableAllHooks }: Fields): string | null {
  return disableAllHooks === true ? 'sets "disableAllHooks", so nothing is captured until you remove it' : null;
}

/** What connecting an agent takes, as a declaration. The connector does the finding, merging and undoing. */
export interface Installer {
  /**
   * The agent's settings folder: where `variable` points, or `below` that, or else `inHome` under the user's home.
   * With `composed`, the agent puts that path in Unicode's NFC, which on Linux can name another folder.
   */
  folder: { variable?: string; below?: string; inHome: string; composed?: true };
  /** The agent is found when its folder exists, or when this is on the PATH. */
  executable: string;
  files(commands: Commands): (SettingsFile | OwnFile)[];
  /** An agent, this or another, whose CLI runs these hooks with the payload as a here-document after the line. */
  hereDocumentFrom?: AgentName;
  /** Where and how the MCP server is registered, for one of its settings folders. */
  server(launch: Launch, place: { folder: string; env: Environment }): ServerSettings;
  /** Where the agent looks for the user's skills, from its settings folder. By default, `skills`. */
  skills?: string;
  /** What the user still has to do once the settings have changed. */
  afterConnect: string[];
  /** What the status says while the agent is found. `settings` are those of its first file, or empty. */
  notes?(settings: Fields): string[];
  /** For an agent that runs only hooks which the user has trusted: the file that says so, and what is left to do. */
  approval?: { file: string; pending(context: ApprovalContext): string | null };
  /** For an agent that runs hooks only in folders which the user has trusted. Null when that check is turned off. */
  folderTrust?(context: TrustContext): { file: string; howToTrust: string; trusts(path: string): boolean } | null;
}

interface TrustContext {
  /** The agent's settings folder. */
  home: string;
  env: Environment;
  readJson(file: string): Fields;
  realPath(path: string): string;
}

/** One of the agent's settings folders. It gives no way to write, because only the user may approve a hook. */
export interface ApprovalContext {
  folder: string;
  /** The text of a file in it, or null. While connecting, the text that it is about to have. */
  read(name: string): string | null;
  isOurs(command: string): boolean;
}

/** What an agent's settings may run. Change a line only when it fails: some agents trust a hook by its hash. */
export interface Commands {
  /** A line for a POSIX shell or, with `powerShell`, for PowerShell. */
  hook(event: string): string;
  /** True on Windows. */
  powerShell: boolean;
  /** The path of the POSIX script, for code that starts it with no shell. On Windows, add `.cmd`. */
  launcher: string;
  /** The text of a file in `assets`. */
  asset(name: string): string;
}

/** The stdio bridge. It needs no variable and holds no token or port, so the entry never has to change. */
export interface Launch {
  command: string;
  args: string[];
}

export interface ServerSettings {
  /** Absolute. One may be a file that also takes the hooks. */
  paths: string[];
  syntax: 'json' | 'toml';
  /** The top-level key that holds the servers by name. */
  key: string;
  /** Hypha recognises its entry by the launcher in its `command` or `args`. */
  entry: Fields;
  /** What a JSON file holds besides, if Hypha has to make it. */
  seed?: Fields;
}

/** A file that is wholly Hypha's, recognised by a hook command, or the launcher, as a JSON string. */
export interface OwnFile {
  /** Its path from the agent's folder. */
  name: string;
  text: string;
  /** A piece of the pre-tool hook's text. A file without it still captures. */
  ruleMark: string;
}

export interface SettingsFile {
  /** Its path from the agent's folder. */
  name: string;
  /** Both kinds are edited with its comments kept, but an agent that wants `json` ignores a file that has any. */
  syntax: 'json' | 'jsonc';
  entries: Entry[];
  /** Top-level keys without which the agent ignores the file. A value that the user has set stays. */
  required?: Fields;
  /** What in the user's own settings keeps the entries from working, worded to follow the file's name. */
  obstacle?(settings: Fields): string | null;
}

/** An item to append to a list, recognised later by the hook command inside it. */
export interface Entry {
  /** The keys that lead to the list. */
  list: string[];
  item: Fields;
  /** Only rules and pins need it, so capture works without it. */
  forRules?: boolean;
}
