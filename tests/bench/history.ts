import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { claudeSession } from '../support/payloads.ts';
import { hookAgainstCurl } from './capture.ts';
import {
  type Daemon,
  type Figure,
  homeForModel,
  type Line,
  orNotTaken,
  refuseUnansweredHooks,
  scratchHome,
  sendHook,
  serve,
} from './harness.ts';
import { whyFigures } from './why.ts';

// A real history holds people's names, so it is not part of the project. docs/performance.md gives the files' format.
const { HYPHA_HISTORY, HYPHA_HISTORY_LABELS, HYPHA_HISTORY_NOTES } = process.env;
const PROMPTS_JUDGED = 3;
const NOT_TYPED = /^\s*(?:$|<|\[Request interrupted|Caveat:|This session is being continued)/;
const LONG_PLAN = 4000;
// Labels name a session by the start of its id.
export const short = (id: string) => id.slice(0, 8);

export interface Labels {
  related: Record<string, { helps: string[]; near: string[] }>;
  questions: { q: string; kind: string; gold: string[] }[];
}

/** The history is replayed each way, against that way's targets. */
const WAYS = [
  {
    title: 'Real history',
    hasModel: true,
    onTopic: 80,
    helped: 60,
    first: 72,
    five: 87,
    paraphrases: { atLeast: 75 },
    hook: 5,
  },
  { title: 'Real history, by words', hasModel: false, onTopic: 75, helped: 55, first: 65, five: 83, hook: 3 },
];
type Way = (typeof WAYS)[number];

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
export const percent = (outcomes: boolean[]) => (100 * outcomes.filter(Boolean).length) / outcomes.length;

/** Read apart from Hypha's own parser, so that the benchmark asks the same whatever that does. */
export function typedPrompts(transcript: string): string[] {
  return readFileSync(transcript, 'utf8')
    .split('\n')
    .flatMap((line) => {
      try {
        const { type, isMeta, isSidechain, isCompactSummary, message } = JSON.parse(line);
        if (type !== 'user' || isMeta || isSidechain || isCompactSummary) return [];
        const blocks =
          typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
        return blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join(' ');
      } catch {
        return [];
      }
    })
    .filter((text) => !NOT_TYPED.test(text));
}

export async function learn(daemon: Daemon, paths: string[], project: string) {
  if (paths.length === 0) return;
  await daemon.call('import', { paths, agent: 'claude-code' });
  while ((await daemon.call('search', { query: 'ready', project })).notice) await sleep(200);
}

/** The sessions behind a note. An automatic fix has none unless the prompt quotes a line of it. */
async function sourcesOf(daemon: Daemon, note: string, prompt: string): Promise<string[]> {
  const [, session, id] = /read_session ([\w-]{8})|read_spore (\d+)/.exec(note) ?? [];
  if (!id) return session ? [session] : [];
  const { content, type, author, sources } = await daemon.call('spore', { id });
  const [, ...lines] = content.split('\n');
  const isQuoted = lines.some((line) => line.length >= 25 && prompt.includes(line));
  return type === 'fix' && author === 'hypha' && !isQuoted ? [] : sources.map(({ session_id }) => short(session_id));
}

async function searchFigures(daemon: Daemon, project: string, { questions }: Labels, way: Way): Promise<Figure[]> {
  const ranks: number[] = [];
  for (const { q, gold } of questions) {
    const { hits, notice } = await daemon.call('search', { query: q, project, limit: 50 });
    if (notice) throw new Error(`A search was degraded, so the figures would be wrong: ${notice}`);
    const sessions = [...new Set(hits.flatMap(({ session_id }) => (session_id ? short(session_id) : [])))];
    ranks.push(sessions.findIndex((id) => gold.includes(id)));
  }
  const within = (k: number, some = ranks) => percent(some.map((rank) => rank >= 0 && rank < k));
  const paraphrases = ranks.filter((_, index) => questions[index].kind === 'paraphrase');
  return [
    {
      name: `${way.title}: search hit@1 of ${ranks.length}`,
      unit: '%',
      value: within(1),
      target: { atLeast: way.first },
    },
    {
      name: `${way.title}: search hit@5 of ${ranks.length}`,
      unit: '%',
      value: within(5),
      target: { atLeast: way.five },
    },
    {
      name: `${way.title}: hit@5 of its ${paraphrases.length} paraphrases`,
      unit: '%',
      value: within(5, paraphrases),
      target: way.paraphrases,
    },
  ];
}

export function readLabels(): Labels {
  return readJson(HYPHA_HISTORY_LABELS ?? join(import.meta.dirname, '../../../shared/real-history/labels.json'));
}

export function historyFolder(): string {
  if (!HYPHA_HISTORY) throw new Error('Set HYPHA_HISTORY to the folder of a real history.');
  return resolve(HYPHA_HISTORY);
}

/** The part of `history` that needs no labels and no replay. */
export async function why(): Promise<Figure[]> {
  const folder = historyFolder();
  using home = scratchHome();
  await using daemon = await serve(home);
  await learn(daemon, [join(folder, 'sessions')], join(folder, 'repo'));
  return await whyFigures(daemon, folder);
}

async function replay(way: Way): Promise<Figure[]> {
  const folder = historyFolder();
  const labels = readLabels();
  const sessions: { id: string; start: string; end: string }[] = readJson(join(folder, 'sessions.json'));
  const cwd = join(folder, 'repo');
  const transcriptOf = ({ id }: { id: string }) => join(folder, 'sessions', `${id}.jsonl`);
  using home = homeForModel();
  await using daemon = await serve(home);
  if (way.hasModel) await daemon.call('embeddings_enable', {});

  const told: { session: string; prompt: string; notes: string[]; on_topic: boolean[] }[] = [];
  const helped: boolean[] = [];
  let waiting = sessions;
  for (const session of sessions) {
    const label = labels.related[short(session.id)];
    if (!label) continue;
    await learn(daemon, waiting.filter(({ end }) => end < session.start).map(transcriptOf), cwd);
    waiting = waiting.filter(({ end }) => end >= session.start);
    const standIn = claudeSession(randomUUID(), { cwd });
    const heard: string[] = [];
    // A search waits for the model to load, which a hook does not.
    if (way.hasModel) await daemon.call('search', { query: 'ready', all: true });
    for (const prompt of typedPrompts(transcriptOf(session)).slice(0, PROMPTS_JUDGED)) {
      const block = await sendHook(home, standIn.prompt(prompt, randomUUID()));
      const notes = block.split('\n').filter((line) => line.startsWith('- ['));
      const sources = await Promise.all(notes.map((note) => sourcesOf(daemon, note, prompt)));
      const on_topic = sources.map((ids) => ids.some((id) => label.helps.includes(id) || label.near.includes(id)));
      told.push({ session: session.id, prompt, notes, on_topic });
      heard.push(...sources.flat());
    }
    if (label.helps.length > 0) helped.push(heard.some((id) => label.helps.includes(id)));
    await daemon.call('sessions_delete', { ids: [standIn.id] });
  }
  await learn(daemon, waiting.map(transcriptOf), cwd);
  if (way.hasModel && HYPHA_HISTORY_NOTES) writeFileSync(HYPHA_HISTORY_NOTES, JSON.stringify(told, null, 1));
  if (way.hasModel) {
    const { turns } = await daemon.call('embeddings', {});
    if (!turns || turns.done < turns.total) throw new Error(`The model left turns undone: ${JSON.stringify(turns)}`);
  }
  const search = await searchFigures(daemon, cwd, labels, way);

  const plans = told.map(({ prompt }) => prompt).filter((prompt) => prompt.length > LONG_PLAN);
  const hook = await hookAgainstCurl(home, 'UserPromptSubmit', (round) =>
    JSON.stringify(claudeSession(`plan-${round}`, { cwd }).prompt(plans[round % plans.length], 'p')),
  );
  refuseUnansweredHooks(home);

  const onTopic = told.flatMap(({ on_topic }) => on_topic);
  const bytes = Buffer.byteLength(told.flatMap(({ notes }) => notes).join('')) / told.length;
  return [
    {
      name: `${way.title}: notes on topic, of ${onTopic.length}`,
      unit: '%',
      value: percent(onTopic),
      target: { atLeast: way.onTopic },
    },
    {
      name: `${way.title}: sessions helped, of ${helped.length}`,
      unit: '%',
      value: percent(helped),
      target: { atLeast: way.helped },
    },
    {
      name: `${way.title}: notes for each of ${told.length} prompts`,
      unit: 'bytes',
      value: bytes,
      target: { atMost: 600 },
    },
    ...search,
    { name: `${way.title}: prompt hook, with its ${plans.length} long plans`, ...hook, target: { atMost: way.hook } },
  ];
}

export async function history(): Promise<Line[]> {
  const lines: Line[] = [];
  for (const way of WAYS) lines.push(...(await orNotTaken(way.title, () => replay(way))));
  return [...lines, ...(await why())];
}
