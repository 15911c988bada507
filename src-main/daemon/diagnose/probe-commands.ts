import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parse } from 'jsonc-parser';
import type { AgentName } from '../../../src-shared/agents.ts';
import { OPERATIONS } from '../../../src-shared/operations/index.ts';
import { readTextIfExists, stripBom } from '../../base/files.ts';
import { type Environment, type Paths, userHome } from '../../base/paths.ts';
import { quoted } from '../../base/shell-quote.ts';
import { liveHalf } from '../agents/agents.ts';
import { SERVER_NAME } from '../agents/installer.ts';
import { isHookCommand } from '../agents/launchers.ts';
import { readRecords } from '../agents/settings/manifest.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../agents/values.ts';

const [GREETING, CALL] = [1, 2];
// It changes nothing, and answers in a folder that is no project.
const TOOL = OPERATIONS.alerts.mcp?.name ?? 'alerts';

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(stringsIn) : [];
}

function commandIn(paths: Paths, agent: AgentName, text: string): string | undefined {
  const { event, launcherIn } = liveHalf(agent).sample;
  if (launcherIn) {
    const launcher = launcherIn(text);
    return launcher && `${quoted(launcher)} ${agent} ${event}`;
  }
  const entries = fieldsOf(fieldsOf(parse(stripBom(text))).hooks)[event];
  return stringsIn(entries).find((command) => isHookCommand(paths, agent, command));
}

/** The command that the agent runs for a prompt, as its settings have it now. */
export function configuredCommand(paths: Paths, agent: AgentName): string | undefined {
  const files = liveHalf(agent).installer.files({ hook: () => '', launcher: '', asset: () => '' });
  return (readRecords(paths) ?? [])
    .filter((record) => record.agent === agent)
    .flatMap(({ folder }) => files.map(({ name }) => readTextIfExists(join(folder, name)) ?? ''))
    .map((text) => commandIn(paths, agent, text))
    .find(Boolean);
}

/** As little as an app that was started from the dock has. */
export function bareEnvironment(env: Environment): Environment {
  return process.platform === 'win32' ? env : { HOME: userHome(env), PATH: '/usr/bin:/bin' };
}

export interface SpawnOptions {
  cwd: string;
  env: Environment;
  signal: AbortSignal;
}

/** Resolves when the command exits. Its exit code says nothing, because a hook's line always ends in `|| true`. */
export function runCommand(command: string, payload: Fields, spawning: SpawnOptions): Promise<void> {
  return new Promise((resolve, reject) => {
    const shell = process.platform === 'win32' ? 'bash' : '/bin/sh';
    const child = spawn(shell, ['-c', command], { ...spawning, stdio: ['pipe', 'ignore', 'ignore'] });
    child.on('error', reject).on('exit', () => resolve());
    // A command that cannot start never reads its input. The marker's absence tells of that.
    child.stdin.on('error', () => {}).end(JSON.stringify(payload));
  });
}

/** Starts the server as an agent would, and calls one tool. Rejects with what went wrong. */
export function callThroughServer([program = '', ...args]: string[], spawning: SpawnOptions): Promise<void> {
  const child = spawn(program, args, spawning);
  const send = (message: object): void => void child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let complaint = '';

  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint += text;
  });
  // The server has gone, and `close` says why.
  child.stdin.on('error', () => {});
  child.on('error', reject).on('close', (code) => {
    reject(new Error(`The MCP server exited with code ${code} before it answered. ${complaint}`.trim()));
  });
  createInterface(child.stdout).on('line', (line) => {
    const { id, result, error } = fieldsOf(parseOrKeep(line));
    const { isError, content } = fieldsOf(result);
    if (error || isError) reject(new Error(textOf(fieldsOf(error).message ?? fieldsOf(listOf(content)[0]).text)));
    else if (id === CALL) resolve();
    else if (id === GREETING) {
      send({ method: 'notifications/initialized' });
      send({ id: CALL, method: 'tools/call', params: { name: TOOL, arguments: {} } });
    }
  });

  const clientInfo = { name: `${SERVER_NAME}-doctor`, version: '1' };
  send({ id: GREETING, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
  return promise.finally(() => child.kill());
}
