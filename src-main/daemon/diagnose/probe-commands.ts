import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { AgentName } from '../../../src-shared/agents.ts';
import { OPERATIONS } from '../../../src-shared/operations/index.ts';
import { orNothing } from '../../base/files.ts';
import { type Environment, type Paths, userHome } from '../../base/paths.ts';
import { quoted } from '../../base/shell-quote.ts';
import { liveHalf } from '../agents/agents.ts';
import { SERVER_NAME } from '../agents/installer.ts';
import { isHookCommand } from '../agents/launchers.ts';
import { readSettings } from '../agents/settings/file.ts';
import { readRecords } from '../agents/settings/manifest.ts';
import { type Fields, fieldsOf, listOf, parseOrKeep, textOf } from '../agents/values.ts';

const [GREETING, CALL] = [1, 2];
// This tool changes nothing, and answers even in a folder that is no project.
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
  const entries = fieldsOf(fieldsOf(parse(text)).hooks)[event];
  return stringsIn(entries).find((command) => isHookCommand(paths, agent, command));
}

/** The command that the agent runs for a prompt, as its settings have it now. */
export function configuredCommand(paths: Paths, agent: AgentName): string | undefined {
  const files = liveHalf(agent).installer.files({ hook: () => '', launcher: '', asset: () => '' });
  return (readRecords(paths) ?? [])
    .filter((record) => record.agent === agent)
    .flatMap(({ folder }) => files.map(({ name }) => orNothing(() => readSettings(join(folder, name))) ?? ''))
    .map((text) => commandIn(paths, agent, text))
    .find(Boolean);
}

/** The minimal environment of an agent that was started from the dock. */
export function bareEnvironment(env: Environment): Environment {
  return process.platform === 'win32' ? env : { HOME: userHome(env), PATH: '/usr/bin:/bin' };
}

export interface SpawnOptions {
  cwd: string;
  env: Environment;
  cancelSignal: AbortSignal;
}

/** Resolves when the command exits. Its exit code says nothing, because a hook's line always ends in `|| true`. */
export async function runCommand(command: string, payload: Fields, spawning: SpawnOptions): Promise<void> {
  const { execa } = await import('execa');
  const shell = process.platform === 'win32' ? 'bash' : '/bin/sh';
  const streams = { input: JSON.stringify(payload), stdout: 'ignore', stderr: 'ignore' } as const;
  const result = await execa(shell, ['-c', command], { ...spawning, ...streams, extendEnv: false, reject: false });
  // A command that does not read its input is no failure here: the missing marker tells of it.
  if (result.code && result.code !== 'EPIPE') throw new Error(result.originalMessage ?? result.shortMessage);
}

/** Starts the server as an agent would, and calls one tool. Rejects with what went wrong. */
export async function callThroughServer([program = '', ...args]: string[], spawning: SpawnOptions): Promise<void> {
  const { execa } = await import('execa');
  const server = execa(program, args, { ...spawning, extendEnv: false, reject: false });
  const send = (message: object): void =>
    void server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: `${SERVER_NAME}-doctor`, version: '1' };
  send({ id: GREETING, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
  // Leaving this loop waits for the server to end, so the server is stopped first.
  for await (const line of server) {
    const { id, result, error } = fieldsOf(parseOrKeep(line));
    const { isError, content } = fieldsOf(result);
    if (error || isError || id === CALL) server.kill();
    if (error || isError) throw new Error(textOf(fieldsOf(error).message ?? fieldsOf(listOf(content)[0]).text));
    if (id === CALL) return;
    if (id !== GREETING) continue;
    send({ method: 'notifications/initialized' });
    send({ id: CALL, method: 'tools/call', params: { name: TOOL, arguments: {} } });
  }
  const { exitCode, stderr, originalMessage } = await server;
  const exited = `The MCP server exited with code ${exitCode} before it answered. ${stderr}`.trim();
  throw new Error(exitCode === undefined && originalMessage ? originalMessage : exited);
}
