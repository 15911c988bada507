import { describe, expect, test } from 'vitest';
import { HOUR } from '../../src-main/base/clock.ts';
import { column, filesHolding, queryGrove } from '../support/home.ts';
import type { ModelRequest } from '../support/model-server.ts';
import { claudeSession } from '../support/payloads.ts';
import {
  byPhase,
  call,
  finish,
  inputOf,
  inTurns,
  phase,
  phaseOf,
  saveSpore,
  startHarness,
  together,
  toolResults,
  writeLearningTask,
  writeTask,
} from '../support/tasks.ts';

const FACT = 'Refunds are rounded before tax is added, never after';
const spores = () => column('SELECT content FROM spores ORDER BY id');
const endings = () => column("SELECT phase || ' ' || ending FROM agent_runs ORDER BY id");
const learner = byPhase({
  discover: inTurns(finish({ facts: [FACT] })),
  write: inTurns(() => saveSpore(FACT)),
});

describe('phases', () => {
  test("a phase's result reaches the next, and each leaves a row @slow", async () => {
    const { run, settle, model, daemon } = await startHarness({ answer: learner });
    writeLearningTask();
    await settle('one');
    const detail = await run('learn');

    const [discover, write] = model.requests;
    expect(inputOf(discover).fetched.batches).toMatchObject([{ prompt: 'The prompt of one' }]);
    expect(inputOf(write)).toEqual({ results: { discover: { facts: [FACT] } } });
    expect(write.tools.map(({ name }) => name)).toEqual(['vault_create_spore', 'finish']);
    expect(spores()).toEqual([FACT]);
    expect(detail).toMatchObject({ status: 'completed', tokens: 360, writes: [{ phase: 'write', status: 'written' }] });
    const shared = { task: 'learn', status: 'completed', error: null, ending: 'finished', model: 'mock/test-model' };
    expect(queryGrove('SELECT * FROM agent_runs WHERE memory_bytes > 0 ORDER BY id')).toMatchObject([
      { ...shared, phase: 'discover', turns_used: 1, turn_budget: 3, input_tokens: 100, tool_calls: 1 },
      { ...shared, phase: 'write', turns_used: 2, turn_budget: 3, output_tokens: 40, tool_calls: 2 },
    ]);
    expect((await daemon.call('runs', { task: 'learn' })).runs).toMatchObject([{ id: detail.id, phase: 'write' }]);
  });

  test('a phase cannot finish without the call that it must make', async () => {
    const answer = inTurns(finish(), () => saveSpore(FACT));
    const { run, settle, model } = await startHarness({ answer });
    const phases = [phase('write', { tools: ['vault_create_spore'], mustCall: 'vault_create_spore' })];
    writeTask({ name: 'save', triggers: { requireSettledSessions: true }, phases });
    await settle('one');

    expect((await run('save')).status).toBe('completed');
    expect(toolResults(model.requests[1])).toEqual(['Not finished: call vault_create_spore first.']);
    expect(spores()).toEqual([FACT]);
  });

  test('a skipped gate, an empty input and an empty fetch are each named', async () => {
    const { run, settle, model, daemon, repository } = await startHarness({ answer: () => finish({ facts: [] }) });
    writeLearningTask();
    await daemon.send(claudeSession('live', { cwd: repository.root }).prompt('Still at it'));
    expect(await run('learn')).toMatchObject({ status: 'skipped', error: expect.stringContaining('quiet for 5 min') });
    await settle();
    expect((await run('learn')).status).toBe('completed');
    expect((await run('learn')).status).toBe('skipped');

    expect(endings()).toEqual([
      ...['discover gate_skipped', 'write gate_skipped'],
      ...['discover finished', 'write empty_input'],
      ...['discover empty_fetch', 'write dependency_skipped'],
    ]);
    expect(model.requests).toHaveLength(1);
  });

  test.each([
    [false, 2],
    [true, 6],
  ])('with local = %s, a budget of 2 is exhausted after %i turns', async (local, turns) => {
    const { run, model } = await startHarness({ answer: () => call('vault_spores'), settings: { local } });
    writeTask({ name: 'dither', phases: [phase('look', { tools: ['vault_spores'], turnBudget: 2 })] });
    expect((await run('dither')).phases).toMatchObject([
      { status: 'failed', ending: 'budget_exhausted', turns_used: turns, turn_budget: turns },
    ]);
    expect(model.requests.findIndex(({ system }) => system.includes('last turn'))).toBe(turns - 1);
  });

  test('a read-only phase cannot write, and no phase can use a tool that it does not list', async () => {
    const answer = inTurns(() => together(saveSpore(FACT), call('vault_sessions')));
    const { run, settle, model } = await startHarness({ answer });
    const phases = [phase('look', { readOnly: true, tools: ['vault_create_spore'] })];
    writeTask({ name: 'look', triggers: { requireSettledSessions: true }, phases });
    await settle('one');
    expect((await run('look')).writes).toEqual([]);
    expect(toolResults(model.requests[1])).toEqual([
      expect.stringContaining('this phase is read-only'),
      expect.stringContaining('vault_sessions is not one of your tools'),
    ]);
    expect(spores()).toEqual([]);
  });

  test('independent read-only phases run together, and the others wait', async () => {
    const both = Promise.withResolvers<void>();
    const meet = async (request: ModelRequest) => {
      if (model.requests.length === 2) both.resolve();
      await both.promise;
      return finish({ from: phaseOf(request) });
    };
    const { run, model } = await startHarness({ answer: byPhase({ left: meet, right: meet }) });
    const phases = [
      phase('left', { readOnly: true }),
      phase('right', { readOnly: true, dependsOn: [] }),
      phase('join', { readOnly: true, dependsOn: ['left', 'right'] }),
    ];
    writeTask({ name: 'fork', phases });
    expect((await run('fork')).status).toBe('completed');
    expect(inputOf(model.requests[2]).results).toEqual({ left: { from: 'left' }, right: { from: 'right' } });
  });

  test('a failure holds back only the phases that need the failed one', async () => {
    const { run } = await startHarness({ answer: byPhase({ first: () => ({ status: 400 }) }) });
    writeTask({ name: 'fork', phases: [phase('first'), phase('after'), phase('apart', { dependsOn: [] })] });
    expect(await run('fork')).toMatchObject({ status: 'failed', resumable: true });
    expect(endings()).toEqual(['first model_failed', 'apart finished']);
  });
});

describe('only a valid result completes work', () => {
  test('a quota notice in plain text is shown, and the batch is kept for the next run', async () => {
    const notice = 'Sorry, du hast dein Kontingent aufgebraucht.';
    const { run, settle, model, daemon } = await startHarness({ answer: () => ({ text: notice }) });
    writeLearningTask({ turnBudget: 50 });
    await settle('one');

    expect(await run('learn')).toMatchObject({ status: 'failed', error: expect.stringContaining(notice) });
    expect(model.requests).toHaveLength(3);
    expect(await daemon.alerts()).toMatchObject([{ kind: 'task_failed', message: expect.stringContaining(notice) }]);

    model.answer = learner;
    expect((await run('learn')).status).toBe('completed');
    expect(inputOf(model.requests[3]).fetched.batches).toHaveLength(1);
    expect(spores()).toEqual([FACT]);
    expect(await daemon.alerts()).toEqual([]);
  });

  test('an empty reply, broken JSON and a result that misses its schema are sent back', async () => {
    const attempts = [{ text: '' }, finish('{"facts": ["cut o'), finish({ facts: 'one' }), finish({ facts: [] })];
    const { run, settle } = await startHarness({ answer: inTurns(...attempts) });
    writeLearningTask({ turnBudget: 4 });
    await settle('one');
    const { results, phases } = await run('learn');
    expect(results).toEqual({ discover: { facts: [] } });
    expect(phases[0].turns.flatMap(({ calls }) => calls)).toMatchObject([
      { failed: true, output: expect.stringContaining('one whole JSON object') },
      { failed: true, output: expect.stringContaining('expected array') },
      { failed: false },
    ]);
  });

  test('finish does not stand beside a write that was refused', async () => {
    const hasty = together(finish(), call('vault_create_spore', { text: FACT, turn_ids: [1] }));
    const { run, settle } = await startHarness({
      answer: (request) => (phaseOf(request) === 'write' ? hasty : learner(request)),
    });
    writeLearningTask();
    await settle('one');
    expect(await run('learn')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('Not finished, because vault_create_spore failed'),
      writes: [],
    });
  });
});

test('a dry run shows its writes, makes none and moves no watermark', async () => {
  const { run, settle } = await startHarness({ answer: learner });
  writeLearningTask();
  await settle('one');
  expect(await run('learn', { dry_run: true })).toMatchObject({
    status: 'completed',
    writes: [{ tool: 'vault_create_spore', input: { text: FACT }, status: 'planned' }],
  });
  expect(spores()).toEqual([]);
  await run('learn');
  expect(spores()).toEqual([FACT]);
});

test("a run holds off deep sleep, and its end is an event with the project's id", async () => {
  const reply = Promise.withResolvers<{ status: number }>();
  const { run, model, daemon } = await startHarness({ answer: () => reply.promise });
  writeTask({ name: 'slow', phases: [phase('think')] });
  const stream = daemon.client.events(AbortSignal.timeout(60_000))[Symbol.asyncIterator]();
  const ended = async () => {
    for (;;) {
      const { value } = await stream.next();
      if (value.type === 'run') return value.run;
    }
  };
  await stream.next();

  const { id, project_id } = await run('slow', { wait: false });
  expect((await run('slow', { wait: false })).id).toBe(id);
  await expect.poll(() => model.requests.length).toBe(1);
  daemon.clock.jump(2 * HOUR);
  daemon.resume();
  expect(await daemon.powerState()).toBe('sleep');
  reply.resolve({ status: 400 });
  expect(await ended()).toMatchObject({ id, project_id, status: 'failed' });
  expect(await daemon.powerState()).toBe('deep_sleep');
  expect(column('SELECT duration_ms FROM agent_runs')).toEqual([2 * HOUR]);

  model.answer = inTurns();
  await run('slow');
  expect(await ended()).toMatchObject({ id, project_id, status: 'completed' });
});

describe('what is kept', () => {
  test('only the latest runs keep their details', async () => {
    const { run, daemon } = await startHarness();
    writeTask({ name: 'often', phases: [phase('think')] });
    const oldest = await run('often');
    for (let count = 0; count < 10; count++) await run('often');
    expect(column('SELECT count(*) FROM run_turns')).toEqual([10]);
    expect(await daemon.call('runs_show', { id: oldest.id })).toMatchObject({ tokens: 120, phases: [{ turns: [] }] });
  });

  test.each(['spore', 'session'])('a deleted %s is gone from the runs too', async (kind) => {
    const { run, settle, daemon } = await startHarness({ answer: learner });
    writeLearningTask();
    await settle('one');
    await run('learn');
    expect(filesHolding(FACT)).not.toEqual([]);
    if (kind === 'spore') await daemon.call('forget', { id: column('SELECT id FROM spores')[0] as number });
    else await daemon.call('sessions_delete', { ids: ['one'] });
    expect(filesHolding(FACT)).toEqual([]);
    expect(endings()).toEqual(['discover finished', 'write finished']);
  });

  test('a secret that the model utters is not stored', async () => {
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    const { run } = await startHarness({ answer: () => ({ text: secret, ...finish({ key: 'plain', note: secret }) }) });
    writeTask({ name: 'leak', phases: [phase('think')] });
    expect((await run('leak')).results).toEqual({ think: { key: 'plain', note: '[redacted]' } });
    expect(filesHolding(secret)).toEqual([]);
  });
});
