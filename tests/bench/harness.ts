import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readDaemonFile } from '../../src-main/base/daemon-file.ts';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { errorMessage } from '../../src-shared/errors.ts';

export const BIN = join(import.meta.dirname, '../../bin/hypha.js');

/** One line of the table. Without a floor, the target is for the value itself. */
export interface Figure {
  name: string;
  unit: string;
  value: number;
  floor?: { name: string; value: number };
  target?: { atMost: number } | { atLeast: number };
}

/** A line that stands for figures which could not be taken. */
export interface NotTaken {
  name: string;
  reason: string;
}

export type Line = Figure | NotTaken;

export const orNotTaken = (name: string, take: () => Promise<Line[]>): Promise<Line[]> =>
  take().catch((error) => [{ name, reason: errorMessage(error) }]);

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes turns between the measurements, so that a change in the machine's load falls on all alike. */
export async function interleaved(rounds: number, ...measures: ((round: number) => Promise<number>)[]) {
  const samples = measures.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure(round));
  }
  return samples.map(median);
}

export async function until<Value>(read: () => Value | Promise<Value>, timeoutMs = 600_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await read();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${read}`);
    await sleep(2);
  }
}

/** Runs a program with an empty environment, and fails if it does. */
export async function run(program: string, args: string[], { input = '', env = {}, cwd = '.', codes = [0] } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: '/usr/bin:/bin', ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.stdin.on('error', () => {}).end(input);
  const [output, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'exit')]);
  if (!codes.includes(code)) throw new Error(`${program} exited with ${code}`);
  return output.join('');
}

export const residentMb = async (pid: number) => Number(await run('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

/** The most that a process has had resident. It needs Linux. */
export const peakMb = (pid: number | string) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;

/** The processor time of a process and of its children that have ended. It needs Linux, which counts in 10 ms. */
export function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
}

export async function end(child: ChildProcess) {
  if (child.kill()) await once(child, 'exit');
}

export function scratchHome() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'hypha-bench-')));
  const env = { PATH: '/usr/bin:/bin', HOME: folder, HYPHA_HOME: join(folder, '.hypha'), HYPHA_PORT: '0' };
  return { folder, env, paths: resolvePaths(env), [Symbol.dispose]: () => rmSync(folder, { recursive: true }) };
}

/** A home that finds the built-in model in HYPHA_MODELS, or can download it. */
export function homeForModel() {
  const home = scratchHome();
  const passedOn = /^(HYPHA_MODELS|HF_ENDPOINT|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i;
  Object.assign(home.env, Object.fromEntries(Object.entries(process.env).filter(([name]) => passedOn.test(name))));
  return home;
}

export type Home = ReturnType<typeof scratchHome>;

/** Runs the real launcher, and returns the text that it hands the agent. */
export async function sendHook({ paths }: Home, payload: { hook_event_name: string }): Promise<string> {
  const input = JSON.stringify(payload);
  const output = await run(join(paths.launchers, 'hook'), ['claude-code', payload.hook_event_name], { input });
  return JSON.parse(output.trim() || '{}').hookSpecificOutput?.additionalContext ?? '';
}

/** A hook that gave up waiting would count as a quick one, or as a choice to say nothing. */
export function refuseUnansweredHooks({ paths }: Home) {
  const fallbacks = readTextIfExists(paths.hookLog);
  if (fallbacks) throw new Error(`Some hooks got no answer, so the figures would be wrong:\n${fallbacks}`);
}

/** The built `hypha serve`. */
export async function serve({ env, paths }: Home) {
  const child = spawn(process.execPath, [BIN, 'serve'], { env, stdio: 'ignore' });
  const { port, pid } = await until(() => readDaemonFile(paths), 60_000).catch(async (error) => {
    await end(child);
    throw error;
  });
  const token = readFileSync(paths.hookToken, 'utf8').trim();
  return { port, pid, token, call: createLocalClient(paths).call, [Symbol.asyncDispose]: () => end(child) };
}

export type Daemon = Awaited<ReturnType<typeof serve>>;

/** A Node server that reads each request and answers nothing. */
export async function serveNothing() {
  const script = `const server = require('node:http').createServer((q, s) => q.resume().on('end', () => s.end()));
    server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;
  const child = spawn(process.execPath, ['-e', script], { env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
  const [port] = await once(child.stdout, 'data');
  return { port: Number(String(port)), token: 'none', [Symbol.asyncDispose]: () => end(child) };
}
