import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { BuiltInModel } from '../../src-shared/built-in-models.ts';
import type { IntentKind } from '../../src-shared/operations/updates.ts';

export type Environment = Record<string, string | undefined>;

/** The usual file systems of macOS and Windows ignore case. */
export const IGNORES_CASE = process.platform !== 'linux';

/** Where everything in a Hypha home is. Uninstall deletes only the paths listed here. */
export interface Paths {
  home: string;
  config: string;
  daemonFile: string;
  hookToken: string;
  instanceLock: string;
  stateDb: string;
  /** Where a lost state.db is written anew. */
  stateDraft: string;
  /** Pauses and disabled sessions that state.db had no room for. */
  unsaved: string;
  /** The command that the launchers run Hypha with. */
  runtimePin: string;
  /** What `hypha connect` added to each agent's settings. */
  connections: string;
  /** Agents' settings as they were before each change, in a folder for each agent. */
  settingsBackups: string;
  /** The copies of skills that Hypha has put in agents' folders. */
  installedSkills: string;
  /** Exists while any rule has a trigger. Without it, the pre-tool hook leaves at once. */
  ruleTriggers: string;
  /** The pre-tool hook adds a line for each call that it could not have checked. */
  uncheckedCalls: string;
  logs: string;
  hookLog: string;
  daemonLog: string;
  /** The MCP calls that `hypha mcp` could not deliver. */
  bridgeLog: string;
  /** The output of a restarted process, which cannot rely on the first one's terminal. */
  hostLog: string;
  launchers: string;
  spool: string;
  buffers: string;
  setAside: string;
  /**
   * Names the event that is being worked on, in case the daemon dies on it. It is not in the home's own folder, where
   * each write would wake the watches on settings and intents.
   */
  eventInHand: string;
  groves: string;
  /** The user's own task definitions. */
  tasks: string;
  /** The providers' keys that were given to Hypha to store, and the keys and passwords of sync. */
  keys: string;
  /** Who this machine is to the others that it syncs with. Backups leave it out. */
  machine: string;
  backups: string;
  /** A restore that is under way. */
  restore: string;
  lastRestore: string;
  reports: string;
  /** The built-in embedding models. `HYPHA_MODELS` may put them outside the home. */
  models: string;
  /** Exists from when the user agrees to download a model until it is on disk, so that a restart goes on with it. */
  downloadAgreed: string;
  /** Where a coding client runs when it serves as a model. Nothing is captured from there. */
  modelWorkspace: string;
  intents: Record<IntentKind, string>;
  /** How often each intent has arrived and been attempted, counted across processes. */
  intentLedger: string;
  malformedIntents: string;
  updateError: string;
  updateCheck: string;
  /** The kind of install that last wrote `runtimePin`, and what it wrote there. */
  runtimeReceipt: string;
  /** Electron's own data. */
  desktop: string;
  handover: string;
  /** A marker that exists while the process that a restart started is still loading its code. */
  successorLoading: string;
}

export function userHome(env: Environment): string {
  // On Windows agents go by USERPROFILE, while Git Bash or a company may set HOME to some other place.
  return (process.platform === 'win32' && env.USERPROFILE) || env.HOME || env.USERPROFILE || homedir();
}

export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home);
}

export function resolvePaths(env: Environment): Paths {
  // A service file or a quoted value reaches us with its tilde unexpanded.
  const home = resolve(expandHome(env.HYPHA_HOME || '~/.hypha', userHome(env)));
  return {
    home,
    config: join(home, 'config.toml'),
    daemonFile: join(home, 'daemon.json'),
    hookToken: join(home, 'hook-token'),
    instanceLock: join(home, 'instance.lock'),
    stateDb: join(home, 'state.db'),
    stateDraft: join(home, 'state.draft.db'),
    unsaved: join(home, 'unsaved'),
    runtimePin: join(home, 'runtime.command'),
    connections: join(home, 'connections.json'),
    settingsBackups: join(home, 'settings-backups'),
    installedSkills: join(home, 'installed-skills.json'),
    ruleTriggers: join(home, 'rule-triggers'),
    uncheckedCalls: join(home, 'unchecked-calls'),
    logs: join(home, 'logs'),
    hookLog: join(home, 'logs', 'hook.log'),
    daemonLog: join(home, 'logs', 'daemon.log'),
    bridgeLog: join(home, 'logs', 'mcp.log'),
    hostLog: join(home, 'logs', 'host.log'),
    launchers: join(home, 'launchers'),
    spool: join(home, 'spool'),
    buffers: join(home, 'buffer'),
    setAside: join(home, 'set-aside'),
    eventInHand: join(home, 'logs', 'event-in-hand'),
    groves: join(home, 'groves'),
    tasks: join(home, 'tasks'),
    keys: join(home, 'keys'),
    machine: join(home, 'machine.json'),
    backups: join(home, 'backups'),
    restore: join(home, 'restore'),
    lastRestore: join(home, 'last-restore.json'),
    reports: join(home, 'reports'),
    models: env.HYPHA_MODELS ? resolve(expandHome(env.HYPHA_MODELS, userHome(env))) : join(home, 'models'),
    downloadAgreed: join(home, 'download-agreed'),
    modelWorkspace: join(home, 'model-workspace'),
    intents: {
      restart: join(home, 'intent.restart.toml'),
      update: join(home, 'intent.update.toml'),
      'refresh-launchers': join(home, 'intent.refresh-launchers.toml'),
    },
    intentLedger: join(home, 'reconciler.json'),
    malformedIntents: join(home, 'malformed-intents'),
    updateError: join(home, 'update-error.json'),
    updateCheck: join(home, 'update-check.json'),
    runtimeReceipt: join(home, 'runtime.receipt'),
    desktop: join(home, 'desktop'),
    handover: join(home, 'handover.json'),
    successorLoading: join(home, 'successor.loading'),
  };
}

/** Holds the model's files under the hub's own names. */
export function modelFolder(paths: Pick<Paths, 'models'>, model: BuiltInModel): string {
  return join(paths.models, model.name);
}

/** Whether an id from outside can be a file's name, on every system. */
export function isSafeName(id: string): boolean {
  return /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$/.test(id);
}
