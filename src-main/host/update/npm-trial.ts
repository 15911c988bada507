import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { SECOND } from '../../base/clock.ts';
import { ensureFolder } from '../../base/files.ts';
import { type Environment, type Paths, resolvePaths } from '../../base/paths.ts';
import { findDaemon } from '../../cli/running-instance.ts';
import { removeFolder } from './npm-releases.ts';

// A start takes well under a second. The rest is for a loaded machine, or a virus scanner.
const START_DEADLINE = 60 * SECOND;
const POLL_INTERVAL = 50;

// What Node needs to run. Any other variable could lead the trial to the user's data or service manager.
const INHERITED = /^(PATH|SYSTEMROOT|TMPDIR|TEMP|TMP|LANG|(DY)?LD_LIBRARY_PATH)$/i;

// Ends the trial if we are killed before we can end it.
const TETHER = 'process.on("disconnect", () => process.exit(1)); if (process.channel) process.channel.unref()';

export interface Trial {
  cli: string;
  version: string;
  /** A scratch folder, made and removed here. */
  home: string;
  env: Environment;
}

/** Resolves once the release's `serve` has answered as healthy, with the version that it should have. */
export async function proveItStarts({ cli, version, home, env }: Trial): Promise<void> {
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name)));
  const scratch = { HOME: home, USERPROFILE: home, HYPHA_HOME: join(home, '.hypha'), HYPHA_PORT: '0' };
  ensureFolder(home);
  const child = execa(process.execPath, [`--import=data:text/javascript,${TETHER}`, cli, 'serve'], {
    env: { ...inherited, ...scratch },
    extendEnv: false,
    stdio: ['ignore', 'ignore', 'pipe'],
    ipc: true,
    reject: false,
  });
  let ending: number | string | null = null;
  void child.then(({ exitCode, signal, shortMessage }) => {
    ending = exitCode ?? signal ?? String(shortMessage);
  });

  let problem: string | null;
  try {
    problem = await watchStart(resolvePaths(scratch), version, () => ending);
  } finally {
    child.kill('SIGKILL');
    await child;
    await removeFolder(home);
  }
  if (problem)
    throw new Error(`Hypha ${version} does not start here: ${problem}. ${causeIn((await child).stderr)}`.trim());
}

/** What went wrong, or null. */
async function watchStart(paths: Paths, version: string, ending: () => number | string | null): Promise<string | null> {
  const deadline = AbortSignal.timeout(START_DEADLINE);
  while (!deadline.aborted) {
    if (ending() !== null) return `it exited with ${ending()}`;
    const daemon = await findDaemon(paths);
    if (daemon) return daemon.version === version ? null : `it answers as version ${daemon.version}`;
    await pause(POLL_INTERVAL);
  }
  return `it was not healthy within ${START_DEADLINE / SECOND} s`;
}

/** Node prints source and a stack around an uncaught error. Hypha's own failures are plain lines. */
function causeIn(stderr: string): string {
  return /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim().split('\n', 1).join('');
}
