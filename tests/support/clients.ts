import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { cached } from '../../scripts/lib/cache.js';
import { npmInstall } from '../../scripts/lib/npm.js';
import { CACHE } from '../../scripts/lib/paths.js';
import { say } from '../../scripts/lib/processes.js';
import { claudeCode } from './rig/clients/claude-code.ts';
import { cline } from './rig/clients/cline.ts';
import { codex } from './rig/clients/codex.ts';
import { copilotCli } from './rig/clients/copilot-cli.ts';
import { geminiCli } from './rig/clients/gemini-cli.ts';
import { kilo, opencode } from './rig/clients/opencode.ts';
import { pi } from './rig/clients/pi.ts';
import { qwenCode } from './rig/clients/qwen-code.ts';
import { drive, type Play, type Played } from './rig/drive.ts';

export { scenarios } from './rig/scenarios.ts';

/** The versions whose hooks and transcripts Hypha was written against. */
const CLIENTS = {
  'claude-code': { spec: '@anthropic-ai/claude-code@2.1.358', client: claudeCode },
  codex: { spec: '@openai/codex@0.177.3', client: codex },
  'gemini-cli': { spec: '@google/gemini-cli@0.72.0', client: geminiCli },
  'copilot-cli': { spec: '@github/copilot@1.0.102', client: copilotCli },
  opencode: { spec: 'opencode-ai@1.19.5', client: opencode },
  kilo: { spec: '@kilocode/cli@7.7.7', client: kilo },
  pi: { spec: '@earendil-works/pi-coding-agent@1.10.0', client: pi },
  'qwen-code': { spec: '@qwen-code/qwen-code@0.24.4', client: qwenCode },
  // The package `cline` starts this same program, and brings 340 more packages that it does not need.
  cline: { spec: `@cline/cli-linux-${process.arch}@3.0.76`, client: cline },
};

export type ClientName = keyof typeof CLIENTS;

/** What `npm test` installs before it cuts the desktop tests off from the network. */
export const CLIENTS_UNDER_TEST = Object.keys(CLIENTS) as ClientName[];

function folderOf(name: ClientName): string {
  return join(CACHE, 'clients', CLIENTS[name].spec.replace('/', '+'));
}

/** The folder with the client's executable, to put on a PATH. */
export function clientBin(name: ClientName): string {
  return join(folderOf(name), 'node_modules/.bin');
}

export function installClient(name: ClientName): void {
  cached(folderOf(name), (empty) => {
    say(`Installing ${CLIENTS[name].spec} for the tests (once)…`);
    npmInstall(empty, [CLIENTS[name].spec]);
  });
}

/** The reason to skip a test of this client, if there is one. */
export function whyClientCannotRun(name: ClientName): string | undefined {
  const addresses = Object.values(networkInterfaces()).flat();
  if (!process.env.HYPHA_TEST_IN_NAMESPACE || addresses.some((address) => !address?.internal)) {
    return 'A real client only runs in a loopback-only network namespace. `npm test` makes one where `unshare -n` is allowed.';
  }
  return existsSync(clientBin(name)) ? undefined : `${CLIENTS[name].spec} is not installed.`;
}

/** Plays a scripted session through the real client, with whatever hooks its scratch home configures. */
export function playScenario(name: ClientName, play: Omit<Play, 'bin'>): Promise<Played> {
  const obstacle = whyClientCannotRun(name);
  if (obstacle) throw new Error(obstacle);
  return drive(CLIENTS[name].client, { ...play, bin: clientBin(name) });
}
