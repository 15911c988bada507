import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, filesHolding, inHome, writeFile } from '../support/home.ts';
import { needs } from '../support/systems.ts';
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
  writeLearningTask,
  writeTask,
} from '../support/tasks.ts';

const discover = inTurns(finish({ facts: ['Carts expire', 'Coupons stack'] }));
const hang = () => ({ fault: 'hang' }) as const;
const endings = () => column("SELECT phase || ' ' || ending FROM agent_runs ORDER BY id");

/** A run of `learn` whose write phase failed after its first write. */
async function halfWritten() {
  const write = inTurns(() => saveSpore('Carts expire'), { status: 400 });
  const harness = await startHarness({ answer: byPhase({ discover, write }) });
  writeLearningTask();
  await harness.settle('one');
  const failed = await harness.run('learn');
  expect(failed).toMatchObject({ status: 'failed', resumable: true });
  harness.model.requests.length = 0;
  const writeAll = inTurns(() => together(saveSpore('Carts expire'), saveSpore('Coupons stack')));
  harness.model.answer = byPhase({ discover, write: writeAll });
  return { ...harness, failed };
}

describe('checkpoints', () => {
  test('a failed write phase replays without discovery, and without doubling its writes', async () => {
    const { run, model, daemon, failed } = await halfWritten();
    const replayed = await run('learn');

    expect(replayed).toMatchObject({ id: failed.id, status: 'completed', error: null });
    expect(model.requests.map(phaseOf)).toEqual(['write', 'write']);
    expect(inputOf(model.requests[0])).toMatchObject({
      results: { discover: { facts: ['Carts expire', 'Coupons stack'] } },
      already_written: [{ input: { text: 'Carts expire' }, output: { outcome: 'written' } }],
    });
    await expect.poll(() => daemon.log('harness.run')).toHaveLength(2);
    // The vault would turn a twin away by itself, so count the calls that reached it.
    await expect
      .poll(() => daemon.log('api.call').filter(({ operation }) => operation === 'vault_create_spore'))
      .toHaveLength(2);
    expect(column('SELECT content FROM spores ORDER BY id')).toEqual(['Carts expire', 'Coupons stack']);
    expect(endings()).toEqual(['discover finished', 'write model_failed', 'write finished']);
  });

  test('a run starts again if its definition has changed @slow', async () => {
    const { run, model, daemon, failed } = await halfWritten();
    writeLearningTask({ turnBudget: 10 });
    expect((await run('learn')).id).not.toBe(failed.id);
    expect(inputOf(model.requests[0]).fetched.batches).toHaveLength(1);
    expect(await daemon.call('runs_show', { id: failed.id })).toMatchObject({
      status: 'cancelled',
      error: expect.stringContaining('definition changed'),
    });
  });

  test('cancelling a failed run gives up its checkpoint and its alert, but not its input', async () => {
    const { run, model, daemon, failed } = await halfWritten();
    expect(await daemon.call('runs_cancel', { id: failed.id })).toMatchObject({
      status: 'cancelled',
      resumable: false,
    });
    expect(await daemon.alerts()).toEqual([]);
    await expect(daemon.call('runs_cancel', { id: failed.id })).rejects.toThrow('already ended');
    await run('learn');
    expect(inputOf(model.requests[0]).fetched.batches).toHaveLength(1);
  });

  test('a checkpoint moves with its project @slow', async () => {
    const { run, model, daemon, repository, failed } = await halfWritten();
    model.answer = inTurns(saveSpore('Coupons stack'));
    await daemon.call('groves_create', { name: 'work' });
    await daemon.call('projects_move', { project: repository.root, grove: 'work' });
    expect(await run('learn')).toMatchObject({ id: failed.id, status: 'completed' });
    expect(model.requests.map(phaseOf)).toEqual(['write', 'write']);
  });

  test('a restart pauses a run, which then goes on by itself', async () => {
    const { run, model, daemon } = await startHarness({ answer: byPhase({ second: hang }) });
    writeTask({ name: 'pair', phases: [phase('first'), phase('second')] });
    const waiting = run('pair');
    await expect.poll(() => model.requests.length).toBe(2);
    await daemon.close();
    expect(await waiting).toMatchObject({ status: 'paused', resumable: true });

    model.answer = inTurns();
    await startTestDaemon({ clock: daemon.clock });
    await expect.poll(endings).toEqual(['first finished', 'second interrupted', 'second finished']);
  });
});

describe('stopping', () => {
  test('cancel hangs up on every request', async () => {
    const { run, model, daemon } = await startHarness({ answer: hang });
    const apart = { readOnly: true, dependsOn: [] };
    writeTask({
      name: 'fork',
      phases: [phase('left', apart), phase('right', apart), phase('last', { dependsOn: [] })],
    });
    const { id } = await run('fork', { wait: false });
    await expect.poll(() => model.requests.length).toBe(2);
    expect((await daemon.call('runs_cancel', { id })).status).toBe('cancelled');
    await expect.poll(() => model.requests.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect(endings()).toEqual(['left cancelled', 'right cancelled']);
  });

  test('cancel ends a child process @slow', async () => {
    needs('a POSIX shell');
    const pidFile = inHome('pid');
    const program = writeFile(inHome('bin', 'ponder'), `#!/bin/sh\necho $$ > ${pidFile}\nexec sleep 60\n`);
    chmodSync(program, 0o755);
    vi.stubEnv('PATH', dirname(program) + delimiter + process.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { run, daemon, indexed } = await startHarness({
      answer: inTurns(call('bash', { program: 'ponder', args: ['README.md'] })),
      settings: { harness: 'allowed_programs = ["ponder"]' },
    });
    await indexed();
    writeTask({ name: 'ponder', phases: [phase('ponder', { tools: ['bash'] })] });
    const { id } = await run('ponder', { wait: false });
    const pid = () => Number(readTextIfExists(pidFile));
    await expect.poll(pid).toBeGreaterThan(0);
    expect(isProcessAlive(pid())).toBe(true);
    expect((await daemon.call('runs_cancel', { id })).status).toBe('cancelled');
    await expect.poll(() => isProcessAlive(pid())).toBe(false);
  });

  test.each(['session', 'project'])('a run whose %s is deleted stops, and stores nothing more', async (kind) => {
    const reply = Promise.withResolvers<ReturnType<typeof finish>>();
    const { run, settle, model, daemon, repository } = await startHarness({ answer: () => reply.promise });
    writeLearningTask();
    await settle('one');
    await run('learn', { wait: false });
    await expect.poll(() => model.requests.length).toBe(1);
    if (kind === 'session') await daemon.call('sessions_delete', { ids: ['one'] });
    else await daemon.call('projects_delete', { project: repository.root });
    reply.resolve(finish({ facts: ['The prompt of one'] }));

    await expect.poll(() => daemon.log('harness.run')).toMatchObject([{ status: 'cancelled' }]);
    expect(model.requests).toHaveLength(1);
    expect(filesHolding('The prompt of one')).toEqual([]);
    expect(await daemon.alerts()).toEqual([]);
  });
});
