import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { provideElectron } from './electron-runtime.js';
import { toolScript } from './npm.js';
import { linuxExecutable, packageApp } from './packaging.js';
import { ROOT } from './paths.js';
import { findOnPath, messageOf, run, say } from './processes.js';

// Each program, with the Debian package that has it.
const DISPLAY_TOOLS = { 'xvfb-run': 'xvfb', xauth: 'xauth', 'dbus-run-session': 'dbus-x11' };
const SESSION_BUS = ['dbus-run-session', `--config-file=${join(ROOT, 'tests/support/session-bus.conf')}`, '--'];
// Without -noreset the server starts over when its last client leaves, and turns away the next test's first.
const VIRTUAL_DESKTOP = ['--auto-servernum', '--server-args=-screen 0 1440x960x24 -noreset', ...SESSION_BUS];
// What the update tests update to: above any real release.
const NEXT_VERSION = '99.0.0';
const LOOPBACK_UP = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];

/**
 * @returns {import('./electron-runtime.js').ElectronRuntime}
 * @throws the reason why desktop tests cannot run here
 */
function requireDesktop() {
  if (process.platform !== 'linux') throw new Error('Desktop tests drive an X server, so they run on Linux only.');
  const missing = Object.entries(DISPLAY_TOOLS).filter(([program]) => findOnPath(program).length === 0);
  if (missing.length > 0)
    throw new Error(`There is no virtual display. Install ${missing.map(([, name]) => name).join(', ')}.`);
  return provideElectron();
}

/**
 * Runs a Node script on a virtual desktop, with Electron in HYPHA_TEST_ELECTRON. Where there can be none, the script
 * runs all the same, with the reason in HYPHA_TEST_NO_DESKTOP.
 * @param {string[]} args for Node
 * @returns {Promise<number>} the exit code
 */
export async function runWithDesktop(args) {
  let electron;
  try {
    electron = requireDesktop();
  } catch (error) {
    return run(process.execPath, args, { cwd: ROOT, env: { ...process.env, HYPHA_TEST_NO_DESKTOP: messageOf(error) } });
  }
  const home = mkdtempSync(join(tmpdir(), 'hypha-desktop-'));
  try {
    const env = { ...process.env, HOME: home, HYPHA_TEST_ELECTRON: JSON.stringify(electron) };
    return await run('xvfb-run', [...VIRTUAL_DESKTOP, process.execPath, ...args], { cwd: ROOT, env });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** @returns {string[]} the arguments of `unshare` for a loopback-only namespace; none where that is not allowed */
function namespaceArgs() {
  const ways = [
    ['--net', ...LOOPBACK_UP],
    ['--net', '--map-root-user', ...LOOPBACK_UP],
  ];
  return ways.find((args) => spawnSync('unshare', [...args, 'true']).status === 0) ?? [];
}

/**
 * The namespace has no network, so clients are installed before it is entered. A test whose client is missing
 * skips itself by name.
 * @returns {Promise<void>}
 */
async function installClients() {
  const { CLIENTS_UNDER_TEST, installClient } = await import('../../tests/support/clients.ts');
  for (const agent of CLIENTS_UNDER_TEST) {
    try {
      installClient(agent);
    } catch (error) {
      say(`Could not install ${agent}: ${messageOf(error)}`);
    }
  }
}

/**
 * Runs Playwright against a newly packaged app, on a virtual desktop, cut off from the network.
 * @param {string[]} args for `playwright test`
 * @param {{withNextVersion: boolean}} options whether to package a second app, which only tests of updating need
 * @returns {Promise<number>} the exit code
 */
export async function runDesktopTests(args, { withNextVersion }) {
  const playwright = [toolScript('@playwright/test', 'playwright'), 'test', ...args];
  let electron;
  try {
    electron = requireDesktop();
  } catch (error) {
    const env = { ...process.env, HYPHA_TEST_NO_DESKTOP: messageOf(error) };
    return run(process.execPath, [...playwright, '--list'], { cwd: ROOT, env });
  }

  const out = mkdtempSync(join(tmpdir(), 'hypha-package-'));
  const next = join(out, 'next');
  try {
    await packageApp(electron, { out, folderOnly: true });
    if (withNextVersion) await packageApp(electron, { out: next, version: NEXT_VERSION, folderOnly: true });
    const namespace = namespaceArgs();
    if (namespace.length > 0) await installClients();

    const env = {
      ...process.env,
      ELECTRON_OVERRIDE_DIST_PATH: electron.folder,
      HYPHA_TEST_PACKAGED_APP: linuxExecutable(out),
      HYPHA_TEST_NEXT_APP: linuxExecutable(next),
      HYPHA_TEST_NEXT_VERSION: NEXT_VERSION,
      HYPHA_TEST_IN_NAMESPACE: namespace.length > 0 ? '1' : undefined,
      // Services that D-Bus starts must not read or write the developer's home either.
      HOME: out,
      // Either would take the app off the virtual display.
      ELECTRON_RUN_AS_NODE: undefined,
      WAYLAND_DISPLAY: undefined,
    };
    const desktop = [...VIRTUAL_DESKTOP, process.execPath, ...playwright];
    return namespace.length > 0
      ? await run('unshare', [...namespace, 'xvfb-run', ...desktop], { cwd: ROOT, env })
      : await run('xvfb-run', desktop, { cwd: ROOT, env });
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}
