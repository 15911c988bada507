import { accessSync, constants, existsSync } from 'node:fs';
import { sep } from 'node:path';
import type { Install } from '../base/install.ts';
import type { Environment } from '../base/paths.ts';

/** What a start of the tray app is asked to do. */
export interface LaunchRequest {
  /** The page to open, or null for no window. */
  route: string | null;
  /** For a start that cannot be given HYPHA_HOME, such as at login. */
  home?: string;
}

export interface Command {
  command: string;
  args: string[];
}

export function parseLaunch(argv: readonly string[]): LaunchRequest {
  const option = (flag: string): string | undefined =>
    argv.find((argument) => argument.startsWith(`${flag}=`))?.slice(flag.length + 1);
  return {
    route: argv.includes('--hidden') ? null : (option('--route') ?? '/'),
    home: option('--home'),
  };
}

export function launchCommand(self: Command, { route, home }: LaunchRequest): Command {
  const flags = [route === null ? '--hidden' : `--route=${route}`, ...(home ? [`--home=${home}`] : [])];
  return { command: self.command, args: [...self.args, ...flags] };
}

/** The command that starts this copy of the tray app, now or after a reboot. */
export function ownCommand(install: Install, env: Environment, executable: string, argv: readonly string[]): Command {
  const args = argv.filter((argument) => argument === '--no-sandbox');
  if (install.kind !== 'packaged') return { command: executable, args: [...args, install.root] };
  // An AppImage is mounted somewhere new each time. A terminal inside another AppImage passes on that one's variables.
  const inherited = env.APPDIR && !executable.startsWith(env.APPDIR + sep);
  return { command: (!inherited && env.APPIMAGE) || executable, args };
}

const BASH = '/bin/bash';
// Bash, because a plain sh cannot name a descriptor above 9.
const CLOSE_AND_EXEC = 'for fd in $(cd /proc/$$/fd && echo *); do ((fd > 2)) && exec {fd}>&-; done; exec "$@"';

/**
 * On Linux a child inherits some fifty of Chromium's descriptors. They would pile up with every restart, and keep
 * the old process's helpers and AppImage mount alive.
 */
export function withoutInheritedFiles({ command, args }: Command): Command {
  if (process.platform !== 'linux' || !existsSync(BASH)) return { command, args };
  // Bash would find this out too late, when the daemon has already closed.
  accessSync(command, constants.X_OK);
  return { command: BASH, args: ['-p', '-c', CLOSE_AND_EXEC, 'hypha', command, ...args] };
}
