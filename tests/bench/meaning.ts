import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { isEnglish } from '../../src-main/daemon/memory/semantic/english.ts';
import { wrap } from '../../src-main/daemon/store/db/database.ts';
import { listTexts, setQueueModel } from '../../src-main/daemon/store/memory/embedding-queue.ts';
import { saveVectors, updateSessionVector } from '../../src-main/daemon/store/memory/vectors.ts';
import { DEFAULT_BUILT_IN_MODEL as MODEL } from '../../src-shared/built-in-models.ts';
import { claudeSession } from '../support/payloads.ts';
import { hookAgainstCurl, toolEvent } from './capture.ts';
import {
  type Daemon,
  type Figure,
  type Home,
  homeForModel,
  median,
  peakMb,
  refuseUnansweredHooks,
  run,
  serve,
  timed,
} from './harness.ts';
import { seedHistory, untilIndexed } from './made-up-year.ts';

// A session of 200 calls has 20 turns.
const SHAPE = { sessions: 5000, callsInSession: 200 };
const PASSAGES_OF_TURN = [
  { kind: 'prompt', position: 0 },
  { kind: 'answer', position: 0 },
  { kind: 'answer', position: 1 },
] as const;
const MADE_UP_VECTORS = 10_007;
const SEARCHES = 60;
// A tenth of those sent. With more, the figure would be that of a hook without the model.
const MOST_HOOKS_BY_WORDS = 30;

const openGrove = ({ paths }: Home) => new Sqlite(join(paths.groves, 'default/hypha.db'));

/** As if the model had been through every turn. */
function makeUpVectors(home: Home) {
  const vectors = Array.from({ length: MADE_UP_VECTORS }, () =>
    Float32Array.from({ length: MODEL.dimensions }, () => Math.random() - 0.5),
  );
  const connection = openGrove(home);
  let issued = 0;
  const grove = { ...wrap(connection), name: 'default', nextId: () => ++issued };
  const turns = grove.all<{ id: number; session_id: string }>('SELECT id, session_id FROM prompt_batches');
  grove.transaction(() => {
    for (const [sessionId, members] of Map.groupBy(turns, (turn) => turn.session_id)) {
      for (const turn of members) {
        const passages = PASSAGES_OF_TURN.map((place) => ({ ...place, embedding: vectors[++issued % vectors.length] }));
        saveVectors(grove, { source: 'batch', ...turn }, MODEL.id, passages);
      }
      updateSessionVector(grove, sessionId, MODEL.id);
    }
    setQueueModel(grove, MODEL.id);
    while (listTexts(grove, turns.length));
    grove.run("UPDATE search_embedding_texts SET state = 'done' WHERE source = 'batch'");
  });
  connection.close();
}

async function searchTime(daemon: Daemon, queries: string[], byMeaning: boolean) {
  const times: number[] = [];
  for (const query of queries) {
    const search = async () => {
      const { semantic, notice } = await daemon.call('search', { query, all: true });
      if (semantic !== byMeaning) throw new Error(`"${query}" was searched in the wrong way: ${notice}`);
    };
    times.push(await timed(search));
  }
  return median(times);
}

/** The most that the model's process has held, which Linux keeps count of. */
async function peakOfChildMb({ pid }: Daemon) {
  const child = (await run('pgrep', ['-P', String(pid), '-f', 'embedding-process'])).trim();
  return peakMb(child);
}

export async function meaning(): Promise<Figure[]> {
  using home = homeForModel();
  const { cwd, prompts } = await seedHistory(home, SHAPE);
  // Some made-up words look foreign, and the model would not be asked.
  const telling = prompts.filter(({ length }) => length > 150 && length < 300).filter(isEnglish);
  const queries = telling
    .map((prompt) => prompt.split(' ').slice(0, 6).join(' '))
    .filter(isEnglish)
    .slice(0, SEARCHES);
  const toolHook = () => hookAgainstCurl(home, 'PostToolUse', () => toolEvent('hooked'));
  const figures: Figure[] = [];
  let byWords: number;
  {
    await using daemon = await serve(home);
    await untilIndexed(daemon);
    byWords = await searchTime(daemon, queries, false);
    const before = await toolHook();
    await daemon.call('embeddings_enable', {});
    await searchTime(daemon, queries.slice(0, 1), true);
    const meanwhile = await toolHook();
    const { turns } = await daemon.call('embeddings', {});
    if (!turns?.done || turns.done === turns.total) throw new Error('The model was not filling meanwhile');
    figures.push(
      { name: 'Tool hook, before the model is chosen', ...before },
      { name: 'Tool hook, while the model fills', ...meanwhile, target: { atMost: 1.6 } },
      { name: "Model's process at its peak", unit: 'MB', value: await peakOfChildMb(daemon), target: { atMost: 450 } },
    );
  }

  makeUpVectors(home);
  await using daemon = await serve(home);
  await untilIndexed(daemon);
  await daemon.call('recall', { prompt: telling[0], project: cwd });
  const search = await searchTime(daemon, queries, true);
  const hook = await hookAgainstCurl(home, 'UserPromptSubmit', (round) =>
    JSON.stringify(claudeSession(`new-${round}`, { cwd }).prompt(telling[round], 'p')),
  );
  refuseUnansweredHooks(home);
  const { hooks_by_words } = await daemon.call('embeddings', {});
  if (hooks_by_words > MOST_HOOKS_BY_WORDS) throw new Error(`${hooks_by_words} prompts went without the model`);
  const floor = { name: 'by words', value: byWords };
  return [
    { name: 'Search with the model, 100,000 turns', unit: 'ms', value: search, floor, target: { atMost: 3 } },
    { name: 'Prompt hook with the model, 100,000 turns', ...hook, target: { atMost: 5 } },
    ...figures,
  ];
}
