import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { all } from './all.ts';
import { capture } from './capture.ts';
import { distilling } from './distilling.ts';
import { type Line, orNotTaken } from './harness.ts';
import { history, why } from './history.ts';
import { idle } from './idle.ts';
import { importHistory } from './import.ts';
import { lifecycle } from './lifecycle.ts';
import { limits } from './limits.ts';
import { longSessions } from './long-session.ts';
import { meaning } from './meaning.ts';
import { observations } from './observations.ts';
import { preToolHook } from './pre-tool-hook.ts';
import { promptHook } from './prompt-hook.ts';
import { recall } from './recall.ts';
import { scale } from './scale.ts';
import { scrolling } from './scrolling.ts';
import { soak } from './soak.ts';
import { spores } from './spores.ts';
import { stalls } from './stalls.ts';
import { sync } from './sync.ts';
import { HEADING, row, withTable } from './table.ts';
import { trees } from './trees.ts';
import { watcher } from './watcher.ts';

const GROUPS: Record<string, () => Promise<Line[]>> = {
  capture,
  longSessions,
  import: importHistory,
  lifecycle,
  recall,
  promptHook,
  preToolHook,
  history,
  meaning,
  watcher,
  trees,
  spores,
  observations,
  distilling,
  scale,
  stalls,
  scrolling,
  limits,
  sync,
  idle,
  soak,
};
// These run only when they are named: a part of a group, and `all`, which prints a table of its own.
const CHOICES: typeof GROUPS = { ...GROUPS, why, all: () => all(values.only) };
const PAGE = join(import.meta.dirname, '../../docs/performance.md');

const { values, positionals } = parseArgs({
  options: { write: { type: 'boolean' }, only: { type: 'string' } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(CHOICES, name));
if (unknown) throw new Error(`There is no group named ${unknown}. Choose from: ${Object.keys(CHOICES).join(', ')}`);
if (values.write && positionals.length > 0) throw new Error('--write replaces the whole table, so it takes no group.');

const printed: string[] = [];
function print(text: string) {
  printed.push(text);
  console.log(text);
}

const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GB`;
print(
  `Node ${process.versions.node} on ${process.platform}; ${machine}; load ${loadavg()[0].toFixed(1)} at the start.\n`,
);
for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
  const lines = await orNotTaken(`The \`${name}\` group`, CHOICES[name]);
  if (!printed.includes(HEADING) || name === 'all') print(HEADING);
  for (const line of lines) {
    print(row(line));
    if (!('reason' in line)) continue;
    if (line.reason.includes('\n')) console.error(line.reason);
    process.exitCode = 1;
  }
}
if (values.write) writeFileSync(PAGE, withTable(readFileSync(PAGE, 'utf8'), printed.join('\n')));
