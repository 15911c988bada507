import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { parseKey } from '../../src-main/daemon/sync/records/key.ts';
import { createKeyring } from '../../src-main/daemon/sync/records/keyring.ts';
import { openFolder } from '../../src-main/daemon/sync/targets/folder.ts';
import { splitPassword } from '../../src-main/daemon/sync/targets/postgres/address.ts';
import { openPostgres } from '../../src-main/daemon/sync/targets/postgres/postgres.ts';
import { inHome } from '../support/home.ts';
import { startPostgres } from '../support/postgres.ts';
import { settle } from '../support/sync.ts';
import { processMachine } from '../support/sync-process.ts';
import { createMirror, type Route, relayTo } from '../support/sync-routes.ts';
import { type Actor, contentsOf, createStory, stepsOf } from '../support/sync-story.ts';
import { needs } from '../support/systems.ts';

const FIRST_SEED = Number(process.env.SYNC_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.SYNC_RUNS ?? 1) }, (_, run) => FIRST_SEED + run);
// Each step that restarts a daemon takes seconds on a loaded machine.
const TIMEOUT_MS = 600_000;

/** Each sets up a target, and gives the way to make a machine's route to it. */
const TARGETS: Record<string, () => Promise<(machine: string) => Route | Promise<Route>>> = {
  async 'a folder'() {
    const addCopy = createMirror();
    return (machine) => addCopy(inHome(`${machine}/dropbox`));
  },
  async PostgreSQL() {
    needs('a PostgreSQL server');
    const server = await startPostgres();
    onTestFinished(server.stop);
    const { url } = await server.database();
    return () => relayTo(url);
  },
};

/** All that someone with the key can read there. */
async function textAt(route: Route, key: string): Promise<string> {
  const keyring = createKeyring(parseKey(key));
  route.open();
  const target = route.target.startsWith('postgres')
    ? openPostgres(splitPassword(route.target), keyring.groveId, { clock: systemClock, env: {} })
    : openFolder(route.target, keyring.groveId, systemClock);
  onTestFinished(target.close);
  const bodies: unknown[] = [];
  for (const { stream, number } of await target.heads()) {
    const records = await target.read(stream, 1, Number.MAX_SAFE_INTEGER);
    expect(records, `stream ${stream} has no gap`).toHaveLength(number);
    const opened = records.map((record) => keyring.open(stream, record));
    bodies.push(...opened.filter((each) => each.ok && each.body.type === 'content'));
  }
  return JSON.stringify(bodies);
}

const doubled = (values: string[]) => values.filter((value, index) => values.indexOf(value) !== index);

test.for(Object.keys(TARGETS).flatMap((target) => SEEDS.map((seed) => [target, seed] as const)))(
  'through %s, three machines end up equal, with nothing lost, doubled or brought back (seed %i) @slow',
  { timeout: TIMEOUT_MS },
  async ([kind, seed]) => {
    const routeOf = await TARGETS[kind]();
    let key: string | undefined;
    async function join(name: string): Promise<Actor> {
      const [machine, route] = [await processMachine(name), await routeOf(name)];
      route.open();
      ({ key } = await machine.call('sync_add', { target: route.target, key, machine: name, share: 'sessions' }));
      await machine.sync();
      route.close();
      return { ...machine, route };
    }
    const actors = [await join('laptop'), await join('desktop'), await join('server')];
    const story = createStory(actors);
    onTestFailed(() => console.error(story.told()));

    for (const step of await stepsOf(seed)) await story.take(step);
    await settle(...actors.map((actor) => ({ sync: () => story.exchange(actor) })));
    const newcomer = await join('newcomer');

    const contents = contentsOf(actors[0]);
    for (const other of [...actors.slice(1), newcomer]) expect.soft(contentsOf(other), other.name).toEqual(contents);

    const { kept, gone } = story.verdict();
    const [here, there] = [JSON.stringify(contents), await textAt(newcomer.route, key as string)];
    expect(kept.length).toBeGreaterThan(0);
    expect
      .soft({
        lost: kept.filter((word) => !here.includes(word) || !there.includes(word)),
        broughtBack: gone.filter((word) => here.includes(word)),
        unerased: gone.filter((word) => there.includes(word)),
      })
      .toEqual({ lost: [], broughtBack: [], unerased: [] });

    const { spores, turns } = contents;
    const active = spores.filter(({ status }) => status === 'active').map(({ content }) => content);
    expect
      .soft(doubled([...active, ...spores.map(({ uid }) => uid), ...turns.map((turn) => turn.user_prompt)]))
      .toEqual([]);
    expect.soft(turns.filter(({ calls }) => JSON.parse(calls).length !== 1)).toEqual([]);

    for (const { name, call, alerts, route, sync } of [...actors, newcomer]) {
      route.open();
      await sync();
      const [link] = (await call('sync', {})).links;
      expect.soft(link, name).toMatchObject({ problem: null, outgoing: 0 });
      expect
        .soft(
          link.machines.flatMap(({ waiting }) => waiting),
          name,
        )
        .toEqual([]);
      expect
        .soft(
          (await alerts()).filter(({ kind }) => kind.startsWith('sync')),
          name,
        )
        .toEqual([]);
    }
  },
);
