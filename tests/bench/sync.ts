import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { makeRepository } from '../support/home.ts';
import { type Postgres, startPostgres } from '../support/postgres.ts';
import {
  BIN,
  type Daemon,
  type Figure,
  type Home,
  type Line,
  orNotTaken,
  peakMb,
  run,
  scratchHome,
  serve,
  timed,
  until,
} from './harness.ts';
import { seedHistory, untilIndexed } from './made-up-year.ts';
import { teamFigures } from './sync-team.ts';

// For a quick look, 0.01 takes a hundredth of each history.
const SCALE = Number(process.env.HYPHA_SYNC_SCALE ?? 1);
const CALLS_IN_SESSION = 100;
const SESSIONS = Math.ceil(10_000 * SCALE);
const CALLS = SESSIONS * CALLS_IN_SESSION;
const SPORES = 20;
// Long enough for both machines to have finished the round before.
const QUIET_MS = 500;

/** Each makes an empty target. */
const targetsOf = (server: Postgres): Record<string, (home: Home) => Promise<string>> => ({
  async 'a folder'({ folder }) {
    mkdirSync(join(folder, 'shared'));
    return join(folder, 'shared');
  },
  PostgreSQL: async () => (await server.database()).url,
});

function count({ paths }: Home, table: string): number {
  const db = new Sqlite(join(paths.groves, 'default/hypha.db'), { readonly: true });
  try {
    return db.prepare(`SELECT count(*) FROM ${table}`).pluck().get() as number;
  } finally {
    db.close();
  }
}

async function delivery(kind: string, makeTarget: (home: Home) => Promise<string>): Promise<Figure[]> {
  using here = scratchHome();
  using there = scratchHome();
  await using sender = await serve(here);
  await using reader = await serve(there);
  const [target, project] = [await makeTarget(here), makeRepository(join(here.folder, 'shop'))];
  await reader.call('sync_add', { target, key: (await sender.call('sync_add', { target })).key });

  const times: number[] = [];
  for (let spores = 1; spores <= SPORES; spores++) {
    await sleep(QUIET_MS);
    const ms = await timed(async () => {
      await sender.call('remember', { text: `Parcel ${spores} goes by the heron queue.`, project });
      // From its database, since a request might set the reader going.
      await until(() => count(there, 'spores') === spores, 120_000);
    });
    times.push(ms);
  }
  const name = `A spore reaches a second machine through ${kind}, the slowest of ${SPORES}`;
  return [{ name, unit: 'ms', value: Math.max(...times), target: { atMost: 2000 } }];
}

const hypha = ({ env }: Home, ...args: string[]) => run(process.execPath, [BIN, ...args], { env });

/** The time and the memory in which a new home comes to hold the whole history. */
async function fillNewHome(fill: (home: Home, daemon: Daemon) => Promise<unknown>) {
  using home = scratchHome();
  await using daemon = await serve(home);
  const ms = await timed(() => fill(home, daemon));
  const calls = count(home, 'activities');
  if (calls !== CALLS) throw new Error(`${calls} of ${CALLS} calls arrived`);
  return { ms, mb: peakMb(daemon.pid) };
}

async function timeImport(source: Home): Promise<number> {
  const file = join(source.folder, 'year.jsonl');
  {
    await using daemon = await serve(source);
    await untilIndexed(daemon);
    await hypha(source, 'export', '--output', file);
  }
  const { ms } = await fillNewHome((home) => hypha(home, 'import', file));
  rmSync(file);
  return ms;
}

async function sendPast(source: Home, target: string) {
  await using daemon = await serve(source);
  const start = performance.now();
  const { key } = await daemon.call('sync_add', { target, share: 'sessions' });
  await daemon.call('sync_now', {});
  const sent = { key, ms: performance.now() - start, mb: peakMb(daemon.pid) };
  await daemon.call('sync_remove', {});
  return sent;
}

async function year(targets: ReturnType<typeof targetsOf>): Promise<Figure[]> {
  using source = scratchHome();
  await seedHistory(source, { sessions: SESSIONS, callsInSession: CALLS_IN_SESSION });
  const floor = { name: 'importing its export', value: await timeImport(source) };
  const figures: Figure[] = [];
  for (const [kind, makeTarget] of Object.entries(targets)) {
    const target = await makeTarget(source);
    const sent = await sendPast(source, target);
    const taken = await fillNewHome(async (_, daemon) => {
      await daemon.call('sync_add', { target, key: sent.key, share: 'sessions' });
      await daemon.call('sync_now', {});
    });
    const calls = `${CALLS.toLocaleString('en')} calls`;
    figures.push(
      { name: `A machine sends ${calls} to ${kind}`, unit: 'ms', value: sent.ms },
      { name: `Peak memory, sending to ${kind}`, unit: 'MB', value: sent.mb },
      {
        name: `A new machine takes ${calls} from ${kind}`,
        unit: 'ms',
        value: taken.ms,
        floor,
        target: { atMost: 1.5 },
      },
      { name: `Peak memory, taking from ${kind}`, unit: 'MB', value: taken.mb, target: { atMost: 400 } },
    );
  }
  return figures;
}

export async function sync(): Promise<Line[]> {
  if (!(SCALE > 0)) throw new Error('HYPHA_SYNC_SCALE must be a number above 0.');
  const server = await startPostgres({ settings: { fsync: 'on', max_connections: '300' } });
  await using _server = { [Symbol.asyncDispose]: server.stop };
  const targets = targetsOf(server);
  const lines: Line[] = [];
  for (const [kind, makeTarget] of Object.entries(targets)) {
    lines.push(...(await orNotTaken(`A spore through ${kind}`, () => delivery(kind, makeTarget))));
  }
  lines.push(...(await orNotTaken("A year's history", () => year(targets))));
  lines.push(...(await orNotTaken('A team of 50', () => teamFigures(server, SCALE))));
  return lines;
}
