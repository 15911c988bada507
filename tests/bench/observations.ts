import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeDatabase } from '../support/memory-stores.ts';
import { cpuMs, type Daemon, type Figure, scratchHome, serve } from './harness.ts';
import { historyFolder, type Labels, learn, percent, readLabels, short, typedPrompts } from './history.ts';

const OBSERVATIONS = 5000;
const ROUTINE_TYPES = ['discovery', 'change', 'feature', 'refactor'];
const SEARCHED = 50;

/** The worst case: each is made of sentences that the history's agent wrote, so it shares its words with the prompts. */
function madeUpObservations(transcripts: string[]) {
  const sentences = transcripts.flatMap((path) =>
    Array.from(readFileSync(path, 'utf8').matchAll(/"type":"text","text":"([A-Z][^"\\]{40,300})/g), ([, text]) => text),
  );
  return Array.from({ length: OBSERVATIONS }, (_, index) => {
    const at = Math.floor((index * (sentences.length - 3)) / OBSERVATIONS);
    return {
      id: index + 1,
      type: ROUTINE_TYPES[index % ROUTINE_TYPES.length],
      project: 'repo',
      title: `Observation obs${index}x`,
      narrative: sentences.slice(at, at + 3).join(' '),
      created_at: new Date(Date.now() - index * 60_000).toISOString(),
    };
  });
}

/** What agents would be told, and how often a session that answers a question is among the first five hits of any kind. */
async function sample(daemon: Daemon, project: string, prompts: string[], { questions }: Labels) {
  const told = [JSON.stringify((await daemon.call('briefing', { project })).items)];
  for (const prompt of prompts) told.push(JSON.stringify((await daemon.call('recall', { prompt, project })).notes));
  const answered: boolean[] = [];
  for (const { q, gold } of questions) {
    const { hits } = await daemon.call('search', { query: q, project, limit: 5 });
    answered.push(hits.some(({ session_id }) => gold.includes(short(session_id ?? ''))));
  }
  return { told, answered: percent(answered) };
}

export async function observations(): Promise<Figure[]> {
  const [folder, labels] = [historyFolder(), readLabels()];
  const [project, sessions] = [join(folder, 'repo'), join(folder, 'sessions')];
  const transcripts = readdirSync(sessions).map((name) => join(sessions, name));
  const prompts = transcripts.flatMap((path) => typedPrompts(path).slice(0, 1));
  using home = scratchHome();
  writeDatabase(join(home.folder, '.claude-mem', 'claude-mem.db'), { observations: madeUpObservations(transcripts) });
  await using daemon = await serve(home);
  await learn(daemon, [sessions], project);
  const before = await sample(daemon, project, prompts, labels);

  const start = cpuMs(daemon.pid);
  const { sources } = await daemon.call('memories_import', { sources: ['claude-mem'], place: [`repo=${project}`] });
  const each = (cpuMs(daemon.pid) - start) / OBSERVATIONS;
  if (sources[0].added !== OBSERVATIONS) throw new Error(`${sources[0].added} of ${OBSERVATIONS} were imported`);
  while ((await daemon.call('search', { query: 'ready', project })).notice) await sleep(200);
  const after = await sample(daemon, project, prompts, labels);

  const found: boolean[] = [];
  for (let index = 0; index < OBSERVATIONS; index += OBSERVATIONS / SEARCHED) {
    const { hits } = await daemon.call('search', { query: `obs${index}x`, project, limit: 1 });
    found.push(hits[0]?.text.includes(`obs${index}x`));
  }
  const title = 'With 5,000 routine observations';
  return [
    {
      name: `${title}: replies unchanged, of ${before.told.length}`,
      unit: '%',
      value: percent(after.told.map((notes, index) => notes === before.told[index])),
      target: { atLeast: 100 },
    },
    {
      name: `${title}: questions answered in five hits`,
      unit: '%',
      value: after.answered,
      floor: { name: 'without them', value: before.answered },
      target: { atLeast: 0.95 },
    },
    { name: `${title}: found by name, of ${SEARCHED}`, unit: '%', value: percent(found), target: { atLeast: 100 } },
    { name: 'Import 5,000 routine observations, for each', unit: 'ms of CPU', value: each, target: { atMost: 3 } },
  ];
}
