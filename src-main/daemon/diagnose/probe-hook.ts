import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { AgentName } from '../../../src-shared/agents.ts';
import { readTextIfExists, stripBom } from '../../base/files.ts';
import { type Environment, type Paths, userHome } from '../../base/paths.ts';
import { quoted } from '../../base/shell-quote.ts';
import { liveHalf } from '../agents/agents.ts';
import { isHookCommand } from '../agents/launchers.ts';
import { readRecords } from '../agents/settings/manifest.ts';
import { type Fields, fieldsOf } from '../agents/values.ts';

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

export interface Launching {
  cwd: string;
  env: Environment;
  signal: AbortSignal;
}

/** Resolves when the command exits. Its exit code says nothing, because a hook's line always ends in `|| true`. */
export function runCommand(command: string, payload: Fields, launching: Launching): Promise<void> {
  return new Promise((resolve, reject) => {
    const shell = process.platform === 'win32' ? 'bash' : '/bin/sh';
    const child = spawn(shell, ['-c', command], { ...launching, stdio: ['pipe', 'ignore', 'ignore'] });
    child.on('error', reject).on('exit', () => resolve());
    // A command that cannot start never reads its input. The marker's absence tells of that.
    child.stdin.on('error', () => {}).end(JSON.stringify(payload));
  });
}
