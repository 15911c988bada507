import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { type Environment, resolvePaths } from '../../src-main/base/paths.ts';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { findDaemon } from '../../src-main/cli/running-instance.ts';

/** The bundle, which `npm test` builds first: processes and threads start several times faster than from source. */
export const CLI_ENTRY = join(import.meta.dirname, '../../dist/main/cli.js');

export interface ProcessOptions {
  /** Laid over the test's own environment, which has a scratch HOME and HYPHA_HOME. */
  env?: Environment;
  cwd?: string;
  /** What stands for `hypha`. The default is this checkout's build. */
  command?: string[];
}

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface HyphaProcess {
  child: ChildProcess;
  pid: number;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  finished: Promise<Finished>;
}

/** Any free port, and no display on which to open a browser. */
export function testEnv(env: Environment = {}): Environment {
  return { ...process.env, HYPHA_PORT: '0', DISPLAY: undefined, WAYLAND_DISPLAY: undefined, ...env };
}

/** Starts `hypha` with no terminal. It is killed when the test ends. */
export function spawnHypha(args: string[], options: ProcessOptions = {}): HyphaProcess {
  const [program, ...lead] = options.command ?? [process.execPath, CLI_ENTRY];
  const child = spawn(program, [...lead, ...args], { env: testEnv(options.env), cwd: options.cwd });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const finished = once(child, 'close').then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });
  return { child, pid: child.pid as number, output, finished };
}

export function runHypha(args: string[], options?: ProcessOptions): Promise<Finished> {
  return spawnHypha(args, options).finished;
}

/** The `--json` result of a command that must succeed. */
export async function hyphaJson(args: string[], options?: ProcessOptions) {
  const { code, stdout, stderr } = await runHypha([...args, '--json'], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Starts `hypha serve` and waits until it has announced itself. Its successors end with the test too. */
export async function serveHypha(options: ProcessOptions & { args?: string[] } = {}) {
  const paths = resolvePaths(testEnv(options.env));
  onTestFinished(() => endSuccessors(paths.daemonLog));
  const served = spawnHypha(['serve', ...(options.args ?? [])], options);
  await Promise.race([
    once(served.child.stdout as NodeJS.ReadableStream, 'data'),
    served.finished.then(({ code, stderr }) => Promise.reject(new Error(`serve exited with ${code}: ${stderr}`))),
  ]);
  const { port, auth_token } = await waitForDaemon(options);
  return { ...served, paths, port, origin: `http://127.0.0.1:${port}`, token: auth_token };
}

/** Waits until the home's daemon answers, from another process than `not` if that is given. */
export async function waitForDaemon({ env, not }: { env?: Environment; not?: number } = {}) {
  const paths = resolvePaths(testEnv(env));
  let daemon: Awaited<ReturnType<typeof findDaemon>> = null;
  await expect
    .poll(async () => {
      daemon = await findDaemon(paths);
      return daemon !== null && daemon.pid !== not;
    })
    .toBe(true);
  return daemon as unknown as NonNullable<Awaited<ReturnType<typeof findDaemon>>>;
}

export function readLog(file: string) {
  return (readTextIfExists(file) ?? '')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Successors are detached, so only the log knows the last one's pid. The earlier ones have exited. */
async function endSuccessors(log: string): Promise<void> {
  const pid = readLog(log).findLast(({ kind }) => kind === 'host.restart')?.successor;
  if (!pid || !isProcessAlive(pid)) return;
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isProcessAlive(pid)).toBe(false);
}
