import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeDatabase } from '../support/memory-stores.ts';
import { cpuMs, type Daemon, type Figure, scratchHome, serve } from './harness.ts';
import { historyFolder, type Labels, learn, percent, readLabels, short, typedPrompts } from './history.ts';

const OBSERVATIONS = 5000;
const ROUTINE_TYPES = ['discovery', 'change', 'feature', 'refactor'];
// A guess, since no real store was at hand: one decision or fix to every ten routine observations.
const NOTABLE = 500;
const NOTABLE_TYPES = ['bugfix', 'decision'];
const SEARCHED = 50;

/** The worst case: each is made of sentences that the history's agent wrote, so it shares its words with the prompts. */
function madeUpObservations(transcripts: string[], count: number, types: string[], first = 0) {
  const sentences = transcripts.flatMap((path) =>
    Array.from(readFileSync(path, 'utf8').matchAll(/"type":"text","text":"([A-Z][^"\\]{40,300})/g), ([, text]) => text),
  );
  return Array.from({ length: count }, (_, offset) => {
    const [index, at] = [first + offset, Math.floor((offset * (sentences.length - 3)) / count)];
    return {
      id: index + 1,
      type: types[index % types.length],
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
  let sessionNotes = 0;
  for (const prompt of prompts) {
    const { notes } = await daemon.call('recall', { prompt, project });
    told.push(JSON.stringify(notes));
    sessionNotes += notes.filter(({ spore_id }) => spore_id === null).length;
  }
  const answered: boolean[] = [];
  for (const { q, gold } of questions) {
    const { hits } = await daemon.call('search', { query: q, project, limit: 5 });
    answered.push(hits.some(({ session_id }) => gold.includes(short(session_id ?? ''))));
  }
  return { told, sessionNotes, answered: percent(answered) };
}

export async function observations(): Promise<Figure[]> {
  const [folder, labels] = [historyFolder(), readLabels()];
  const [project, sessions] = [join(folder, 'repo'), join(folder, 'sessions')];
  const transcripts = readdirSync(sessions).map((name) => join(sessions, name));
  const prompts = transcripts.flatMap((path) => typedPrompts(path).slice(0, 1));
  using home = scratchHome();
  const database = join(home.folder, '.claude-mem', 'claude-mem.db');
  const routine = madeUpObservations(transcripts, OBSERVATIONS, ROUTINE_TYPES);
  writeDatabase(database, { observations: routine });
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

  const notable = madeUpObservations(transcripts, NOTABLE, NOTABLE_TYPES, OBSERVATIONS);
  writeDatabase(database, { observations: [...routine, ...notable] });
  await daemon.call('memories_import', { sources: ['claude-mem'] });
  const mixed = await sample(daemon, project, prompts, labels);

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
    {
      name: 'With 500 decisions and fixes as well: notes of earlier sessions',
      unit: 'notes',
      value: mixed.sessionNotes,
      floor: { name: 'without them', value: before.sessionNotes },
      target: { atLeast: 0.95 },
    },
    { name: 'Import 5,000 routine observations, for each', unit: 'ms of CPU', value: each, target: { atMost: 3 } },
  ];
}
