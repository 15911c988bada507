import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MINUTE, SECOND } from '../../src-main/base/clock.ts';
import { distiller, type Judgments } from '../support/distiller.ts';
import { column, inHome, queryGrove, writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';
import { type ModelRequest, serveModel } from '../support/model-server.ts';
import { openModels } from '../support/models.ts';
import { BUILT_INS_OFF, call, finish, inputOf, phase, startHarness, writeTask } from '../support/tasks.ts';

const prose = (characters: number) =>
  'The cart adds the tax to each line, and then rounds the total. '.repeat(characters / 60).slice(0, characters);
/** By a measure of its own, so that Hypha's estimate does not check itself. */
const tokensIn = ({ system, tools, messages }: ModelRequest) =>
  Math.ceil(JSON.stringify([system, tools, messages]).length / 4);

function expectAllFit(requests: ModelRequest[], context: number) {
  expect(requests).not.toEqual([]);
  for (const request of requests) expect(tokensIn(request)).toBeLessThan(context * 0.8);
}

async function shopWith(judgments: Judgments, settings: { local?: boolean; provider?: string } = { local: true }) {
  const model = await serveModel({ answer: distiller(judgments) });
  writeFile(inHome('.hypha', 'config.toml'), model.config({ ...settings, harness: BUILT_INS_OFF }));
  const shop = await startShop();
  function run(name: string) {
    shop.clock.jump(6 * MINUTE);
    return shop.call('tasks_run', { name, project: shop.cwd });
  }
  return { ...shop, model, run };
}

describe("a local model's context", () => {
  /** The context that Hypha settles on, with a server that has these routes. */
  async function contextWith(routes: Record<string, (body: string) => object>, settings = '') {
    const server = createServer(async (request, response) => {
      const answer = routes[request.url ?? '']?.(Buffer.concat(await request.toArray()).toString());
      response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const { models, projectId } = openModels(
      `[harness]\nmodel = "own/Qwen3"\n[providers.own]\ntype = "openai-compatible"\n` +
        `base_url = "http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/"\n${settings}`,
    );
    const model = models.open({ task: 'note', projectId, retry: { attempts: 1, backoffSeconds: 0 } });
    return (await model.window(new AbortController().signal)).contextTokens;
  }
  const LLAMA_CPP = { '/props?model=Qwen3': () => ({ default_generation_settings: { n_ctx: 12_000 } }) };

  test('is what Ollama loads it with', async () => {
    const models = [{ name: 'other:latest', context_length: 2048 }];
    function load(body: string) {
      expect(JSON.parse(body)).toEqual({ model: 'Qwen3', stream: false });
      models.push({ name: 'qwen3:latest', context_length: 32_768 });
      return {};
    }
    expect(await contextWith({ '/api/ps': () => ({ models }), '/api/generate': load })).toBe(32_768);
  });

  test.each([
    ['what llama.cpp says', LLAMA_CPP, '', 12_000],
    ['the setting, whatever the server says', LLAMA_CPP, 'context_tokens = 6000', 6000],
    ['4,096 where the server does not say', {}, '', 4096],
    ['not asked of a hosted provider', LLAMA_CPP, 'local = false', Infinity],
  ])('is %s', async (_, routes, settings, expected) => {
    expect(await contextWith(routes, settings)).toBe(expected);
  });
});

describe('input is sized to the context', () => {
  async function capture(shop: Awaited<ReturnType<typeof shopWith>>, lengths: number[]) {
    const { prompt, stop, end } = shop.session('one');
    const turns = lengths.flatMap((length, n) => [
      prompt(`Start ${n}. ${prose(length)}`, `t${n}`),
      stop(`${prose(length)} End ${n}.`, `t${n}`),
    ]);
    await shop.send(...turns, end());
  }
  const LENGTHS = [300, 300, 9000, 300, 1500, 1500];

  test('fewer turns go in a batch, a long one is shortened, and each is sent once', async () => {
    const shop = await shopWith({}, { local: true, provider: 'context_tokens = 2560' });
    await capture(shop, LENGTHS);
    for (let status = ''; status !== 'skipped'; ) {
      ({ status } = await shop.run('vault-evolve'));
      expect(status).not.toBe('failed');
    }

    expectAllFit(shop.model.requests, 2560);
    const batches = shop.model.requests.map((request) => inputOf(request).fetched.batches);
    expect(batches[0]).toHaveLength(2);
    expect(batches.flat().map(({ prompt }) => prompt.slice(0, 7))).toEqual(LENGTHS.map((_, n) => `Start ${n}`));
    expect(batches.flat()[2]).toMatchObject({
      prompt: expect.stringMatching(/^Start 2\..*characters left out/s),
      agent_answered: expect.stringMatching(/End 2\.$/),
    });
  });

  test('a hosted model gets all the turns at once, with the whole prompt and its tools', async () => {
    const shop = await shopWith({}, { local: false });
    await capture(shop, LENGTHS);
    await shop.run('vault-evolve');

    const [request] = shop.model.requests;
    expect(inputOf(request).fetched.batches).toHaveLength(6);
    expect(request.system).toContain('overturned_turn_ids');
    expect(request.tools.map(({ name }) => name)).toEqual(['vault_read_turn', 'vault_search_semantic', 'finish']);
  });

  test("a session's outline is shortened, and its title takes one request with one tool", async () => {
    const shop = await shopWith({}, { local: true, provider: 'context_tokens = 2048' });
    await capture(shop, Array(15).fill(3000));

    expect((await shop.run('title-summary')).status).toBe('completed');
    expect(shop.model.requests).toMatchObject([{ tools: [{ name: 'vault_set_summary' }] }]);
    expectAllFit(shop.model.requests, 2048);
    expect(inputOf(shop.model.requests[0]).item.user_asked).toContainEqual(expect.stringContaining('more left out'));
  });

  test('a refused title is asked for afresh, with the reason but without the wrong answer', async () => {
    const shop = await shopWith({});
    const titles = ['Zebra crossing', 'Round the tax'];
    shop.model.answer = () => call('vault_set_summary', { title: titles.shift(), summary: 'The tax is rounded' });
    await shop.finish('one', 'Round the tax', 'Done');

    expect((await shop.run('title-summary')).status).toBe('completed');
    expect(shop.model.requests[1].messages).toEqual([
      { role: 'user', text: expect.stringContaining('Nothing was saved') },
    ]);
    expect(shop.model.requests[1].raw).not.toContain('Zebra');
  });

  test.each([
    ['invented', 'A user asked for help with a broken deployment, and was sent the commands', 'says what the input'],
    ['copied', 'Why is the total a cent off?', 'only copies'],
  ])('a lesson that is %s is refused, and one that restates the turn is kept @slow', async (_, flawed, reason) => {
    const sound = 'The total was a cent off because each line was rounded, so round only the sum.';
    const texts = [flawed, sound];
    const shop = await shopWith({});
    shop.model.answer = (request) =>
      call('save_lesson', {
        text: texts.shift(),
        turn_ids: inputOf(shop.model.requests[0] ?? request).fetched.batches[0].turn_id,
      });
    await shop.finish('one', 'Why is the total a cent off?', 'Each line was rounded. It now rounds only the sum.');

    expect((await shop.run('vault-evolve')).status).toBe('completed');
    expect(shop.model.requests[1].raw).toContain(reason);
    expect(queryGrove('SELECT content FROM spores')).toEqual([{ content: sound }]);
  });

  test('a file is read in pages that fit, and older pages make way for the latest @slow', async () => {
    const lines = Array.from({ length: 400 }, (_, n) => `// Line ${n + 1}: ${prose(60)}`);
    const readOn = ({ messages }: ModelRequest) => {
      const last = messages.at(-1);
      const from_line = last?.role === 'tool' ? JSON.parse(last.results[0].text).next_line : 1;
      return from_line ? call('canopy_read_file', { file: 'cart.ts', from_line }) : finish();
    };
    const files = { 'cart.ts': lines.join('\n') };
    const { model, run, indexed } = await startHarness({ answer: readOn, files, settings: { local: true } });
    writeTask({ name: 'read', phases: [phase('read', { tools: ['canopy_read_file'], turnBudget: 10 })] });
    await indexed();

    expect((await run('read')).status).toBe('completed');
    expectAllFit(model.requests, 4096);
    const latest = model.requests.map(({ messages }) => messages.at(-1));
    const pages = latest.flatMap((last) => (last?.role === 'tool' ? JSON.parse(last.results[0].text).text : []));
    expect(pages.join('\n')).toBe(files['cart.ts']);
  });

  test('a long reply that was refused leaves room for another try', async () => {
    const result = { type: 'object', required: ['note'], properties: { note: { type: 'string', maxLength: 9 } } };
    const answers = [finish({ note: prose(20_000) }), { text: prose(20_000) }, finish({ note: 'Short' })];
    const { model, run } = await startHarness({ answer: () => answers.shift(), settings: { local: true } });
    writeTask({ name: 'note', phases: [phase('note', { result })] });

    expect((await run('note')).status).toBe('completed');
    expectAllFit(model.requests, 4096);
  });

  test('a prompt that cannot fit is not sent, and the failure has the remedy', async () => {
    const { model, run } = await startHarness({ settings: { local: true } });
    writeTask({ name: 'note', phases: [phase('note', { systemPrompt: prose(20_000) })] });

    expect((await run('note')).error).toMatch(/mock\/test-model has a context of 4,096.*providers.mock.context_tokens/);
    expect(model.requests).toEqual([]);
  });
});

describe('input that the server cut', () => {
  const asked = { role: 'user' as const, text: prose(40_000) };
  const later = (text: string) => [
    asked,
    { role: 'assistant' as const, text: 'I see.', calls: [] },
    { ...asked, text },
  ];

  test.each([
    ['cut to its context', [asked], 4096, true],
    ['cut to half of its context', [asked], 2050, true],
    ['with no spaces, cut to its context', [{ ...asked, text: '修复退款'.repeat(3000) }], 4096, true],
    ['without its first message', later('Go on.'), 330, true],
    ['whole, by a large vocabulary', [asked], 8500, false],
    ['whole and short', [{ ...asked, text: prose(400) }], 100, false],
    ['wholly in the prompt cache', [asked], 1, false],
    ['in the prompt cache but for the latest message', later(prose(4000)), 950, false],
    ['not counted', [asked], 0, false],
  ])('%s', async (_, messages, counted, isCut) => {
    const server = await serveModel({ answer: () => ({ text: 'Done', usage: [counted, 5] }) });
    const { turn } = openModels(server.config({ local: true }));
    const refusal = {
      kind: 'context_overflow',
      message: expect.stringMatching(/cut its input.*OLLAMA_CONTEXT_LENGTH/),
    };
    expect(await turn({ system: prose(1200), messages, attempts: 3 })).toMatchObject(
      isCut ? refusal : { text: 'Done' },
    );
    expect(server.requests).toHaveLength(1);
  });

  test('fails the run, which keeps nothing and counts the tokens', async () => {
    const judgments = { discover: ([{ turn_id }]) => [{ text: 'The cart rounds', type: 'fix', turn_ids: [turn_id] }] };
    const shop = await shopWith(judgments, { local: true, provider: 'context_tokens = 32000' });
    shop.model.answer = (request) => ({ ...distiller(judgments)(request), usage: [2048, 10] });
    for (const id of ['a', 'b', 'c', 'd']) await shop.finish(id, prose(3000), prose(3000));

    const error = expect.stringContaining('mock cut its input to 2,048 tokens');
    expect(await shop.run('vault-evolve')).toMatchObject({ status: 'failed', error, tokens: 2058 });
    expect(column('SELECT id FROM spores')).toEqual([]);
  });
});

describe("a provider's concurrency", () => {
  async function slowServer(settings: string) {
    const answers: (() => void)[] = [];
    const server = await serveModel({
      answer: () => new Promise((done) => answers.push(() => done({ text: 'Done' }))),
    });
    const asked = (count: number) => expect.poll(() => server.requests).toHaveLength(count);
    return { ...openModels(server.config({ local: true, provider: settings })), server, answers, asked };
  }

  test('holds across tasks, and the wait in line does not count against the timeout', async () => {
    const { turn, clock, server, answers, asked } = await slowServer('timeout_seconds = 60');
    const turns = ['a', 'b', 'c'].map((task) => turn({ task }));
    for (const count of [1, 2, 3]) {
      await asked(count);
      await clock.advance(50 * SECOND);
      expect(server.requests).toHaveLength(count);
      answers[count - 1]();
    }
    expect(await Promise.all(turns)).toMatchObject(Array(3).fill({ text: 'Done' }));
  });

  test('is a setting, and a request that is cancelled in line is neither sent nor counted', async () => {
    const { turn, models, answers, asked } = await slowServer('concurrency = 2');
    const cancel = new AbortController();
    const turns = [turn(), turn(), turn({ signal: cancel.signal })];
    await asked(2);
    cancel.abort('Cancelled');
    expect(await turns[2]).toBe('Cancelled');
    for (const answer of answers) answer();
    await Promise.all(turns);
    expect(models.report(1, null).today.requests).toBe(2);
  });
});

describe('findings are saved with no model', () => {
  const finding = (text: string, turn_ids: number[], more = {}) => ({ text, type: 'fix', turn_ids, ...more });

  test('a wrong symbol, file or turn costs a finding only that, and one with no true turn is counted', async () => {
    const discover = ([{ turn_id }]) => [
      finding('total rounds last', [7, turn_id], { files: ['cart.ts', '../outside.ts'], symbols: ['gone', 'total'] }),
      finding('Made up', [7]),
    ];
    const shop = await shopWith({ discover }, { local: false });
    writeFile(inHome('shop', 'cart.ts'), 'export function total() {\n  return 1;\n}\n');
    await shop.finish('one', 'Round it', 'Done');

    const { status, phases } = await shop.run('vault-evolve');
    expect(status).toBe('completed');
    expect(phases[1]).toMatchObject({
      phase: 'write',
      turns_used: 0,
      error: expect.stringContaining('refused 1 of 2'),
    });
    expect(shop.model.requests).toHaveLength(1);
    expect((await shop.call('spores', { project: shop.cwd })).spores).toMatchObject([
      {
        content: 'total rounds last',
        files: ['cart.ts'],
        anchors: [{ symbol: 'total' }],
        sources: [{ session_id: 'one' }],
      },
    ]);
  });

  test.each([
    ['one turn', (id: number) => id],
    ['a list of turns', (id: number) => [id]],
  ])('in a small context, a flat finding with %s is saved, without a file that is refused', async (_, cite) => {
    const discover = ([{ turn_id }]) => [
      { text: 'total rounds last', type: 'fix', turn_ids: cite(turn_id), files: '/etc/x' },
    ];
    const shop = await shopWith({ discover });
    await shop.finish('one', 'Round the total last', 'Done');

    expect((await shop.run('vault-evolve')).status).toBe('completed');
    expect((await shop.call('spores', { project: shop.cwd })).spores).toMatchObject([
      { content: 'total rounds last', files: [], sources: [{ session_id: 'one' }] },
    ]);
  });

  test('if every one is refused, the run fails and its turns stay undistilled', async () => {
    const shop = await shopWith({ discover: () => [finding('Made up', [7])] }, { local: false });
    await shop.finish('one', 'Round it', 'Done');

    expect(await shop.run('vault-evolve')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('1 of 1'),
    });
    expect(queryGrove('SELECT stamp FROM distilled_batches')).toEqual([{ stamp: null }]);
  });
});
