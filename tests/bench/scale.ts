import { writeFileSync } from 'node:fs';
import { serveModel } from '../support/model-server.ts';
import { claudeSession } from '../support/payloads.ts';
import { eventsPerSecond, toolEvent } from './capture.ts';
import {
  type Daemon,
  type Figure,
  type Home,
  interleaved,
  refuseUnansweredHooks,
  scratchHome,
  sendHook,
  serve,
  timed,
} from './harness.ts';
import { timeToHealthy } from './lifecycle.ts';
import { seedHistory, untilIndexed } from './made-up-year.ts';

const CALLS_IN_SESSION = 100;
const EVENTS = 1600;

type History = Awaited<ReturnType<typeof historyOf>>;
type Served = History & { daemon: Daemon };

async function historyOf(home: Home, activities: number) {
  const seeded = await seedHistory(home, { sessions: activities / CALLS_IN_SESSION, callsInSession: CALLS_IN_SESSION });
  await using daemon = await serve(home);
  await untilIndexed(daemon);
  return { home, ...seeded, telling: seeded.prompts.filter(({ length }) => length > 150 && length < 300) };
}

async function slowdown<Side>(
  name: string,
  sides: Side[],
  rounds: number,
  measure: (side: Side, round: number) => Promise<number>,
  atMost = 1.5,
): Promise<Figure> {
  const [small, large] = await interleaved(rounds, ...sides.map((side) => (round: number) => measure(side, round)));
  const floor = { name: 'at 100,000', value: small };
  return { name: `${name}, at 1,000,000 calls`, unit: 'ms', value: large, floor, target: { atMost } };
}

const briefing = ({ home, cwd }: History, id: string) =>
  timed(async () => {
    if (await sendHook(home, claudeSession(id, { cwd }).start())) return;
    refuseUnansweredHooks(home);
    throw new Error('A session got no briefing');
  });

/** What the daemon catches up on after it is healthy would hold up this hook. */
async function timeToFirstBriefing(history: History, round: number) {
  const start = performance.now();
  await using _daemon = await serve(history.home);
  await briefing(history, `first-${round}`);
  return performance.now() - start;
}

const prompt = ({ home, cwd, telling }: Served, round: number) =>
  timed(() => sendHook(home, claudeSession(`new-${round}`, { cwd }).prompt(telling[round], `turn-${round}`)));

const tool = ({ home, cwd }: Served) => timed(() => sendHook(home, { ...JSON.parse(toolEvent('new-0')), cwd }));

/** What the window's page asks for. */
const list = ({ daemon }: Served, scope: { project: string } | { all: true }) =>
  timed(() => Promise.all([daemon.call('sessions', { ...scope, limit: 50 }), daemon.call('session_filters', scope)]));

const search = ({ daemon, telling }: Served, round: number) =>
  timed(async () => {
    const query = telling[round].split(' ').slice(0, 6).join(' ');
    const { hits } = await daemon.call('search', { query, all: true });
    if (hits.length === 0) throw new Error(`Nothing was found for "${query}"`);
  });

export async function scale(): Promise<Figure[]> {
  using smallHome = scratchHome();
  using largeHome = scratchHome();
  const histories = [await historyOf(smallHome, 100_000), await historyOf(largeHome, 1_000_000)];
  // With a model set, the daemon looks through the history for work to give it.
  const model = await serveModel({ answer: () => ({ status: 500 }) });
  using _model = { [Symbol.dispose]: model.close };
  for (const { home } of histories) writeFileSync(home.paths.config, model.config());
  const figures = [
    await slowdown('Start to healthy', histories, 7, ({ home }) => timeToHealthy(home)),
    await slowdown('Start to the first briefing', histories, 7, timeToFirstBriefing),
  ];

  await using small = await serve(smallHome);
  await using large = await serve(largeHome);
  const sides = [small, large].map((daemon, index) => ({ ...histories[index], daemon }));
  figures.push(
    await slowdown('Session list, all projects', sides, 60, (side) => list(side, { all: true })),
    await slowdown('Session list, one project', sides, 60, (side) => list(side, { project: side.cwd })),
    await slowdown('Search', sides, 60, search, 10),
    await slowdown('Session-start hook', sides, 60, (side, round) => briefing(side, `new-${round}`)),
    await slowdown('Prompt hook', sides, 60, prompt),
    await slowdown('Tool hook', sides, 60, tool),
    await slowdown(
      'Ingest of 1,000 events',
      sides,
      5,
      async ({ daemon }) => 1e6 / (await eventsPerSecond(daemon, EVENTS)),
    ),
  );
  for (const { home } of sides) refuseUnansweredHooks(home);
  if (model.requests.length > 0) throw new Error('A task ran meanwhile, so the figures would be wrong');
  return figures;
}
