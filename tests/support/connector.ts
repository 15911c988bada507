import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { systemClock } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createConnector } from '../../src-main/daemon/agents/connector.ts';
import { CLI_ENTRY } from './process.ts';

export const CHECKOUT = describeInstall(CLI_ENTRY);

export function put(path, content, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

/** A connector for the test's scratch home, which sees no agent of the machine's own. */
export function scratchConnector({ env: variables = {}, install = CHECKOUT, clock = systemClock } = {}) {
  const env = { HOME: homedir(), PATH: '', ...variables };
  const paths = resolvePaths(env);
  const connector = createConnector({ paths, env, install, clock });
  const defaults = { agents: ['claude-code'], dry_run: false, env: {} };
  return {
    paths,
    settings: join(homedir(), '.claude/settings.json'),
    status: (name = 'claude-code') => connector.list().find(({ agent }) => agent === name),
    registrations: connector.registrations,
    connect: (input) => connector.connect({ ...defaults, ...input }).agents[0],
    disconnect: (input) => connector.disconnect({ ...defaults, ...input }).agents[0],
    writeLaunchers: connector.writeLaunchers,
  };
}
