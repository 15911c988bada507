import { expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { column } from '../support/home.ts';
import { runHypha, serveHypha } from '../support/process.ts';
import { scratchRepository } from '../support/repository.ts';
import {
  byPhase,
  finish,
  inputOf,
  inTurns,
  phase,
  phaseOf,
  saveSpore,
  startHarness,
  useModel,
  writeLearningTask,
  writeTask,
} from '../support/tasks.ts';

test('after a kill between phases, the run goes on from its checkpoint @slow', async () => {
  const model = await useModel(
    byPhase({
      first: inTurns(finish({ found: 42 })),
      second() {
        served.child.kill('SIGKILL');
        return { fault: 'hang' };
      },
    }),
  );
  const cwd = scratchRepository().root;
  writeTask({ name: 'pair', phases: [phase('first'), phase('second')] });
  const served = await serveHypha();
  await runHypha(['projects', 'add', cwd]);
  expect((await runHypha(['tasks', 'run', 'pair'], { cwd })).code).toBe(1);
  await served.finished;
  expect(column('SELECT status FROM agent_runs ORDER BY id')).toEqual(['completed', 'running']);

  model.answer = inTurns();
  await startTestDaemon();
  await expect.poll(() => column('SELECT status FROM task_runs')).toEqual(['completed']);
  expect(column('SELECT ending FROM agent_runs ORDER BY id')).toEqual(['finished', 'interrupted', 'finished']);
  expect(model.requests.map(phaseOf)).toEqual(['first', 'second', 'second']);
  expect(inputOf(model.requests[2]).results).toEqual({ first: { found: 42 } });
});

test('`tasks run` returns when the run has ended, and fails with it @slow', async () => {
  const discover = inTurns(finish({ facts: ['Carts expire'] }));
  const answer = byPhase({ discover, write: inTurns(() => saveSpore('Carts expire')) });
  const { settle, model, repository } = await startHarness({ answer });
  const hypha = (...args: string[]) => runHypha(args, { cwd: repository.root });
  writeLearningTask();
  await settle('one');

  const dry = await hypha('tasks', 'run', 'learn', '--dry-run');
  expect(dry).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/would write:\n +vault_create_spore .*Carts expire/),
  });

  model.answer = byPhase({ discover, write: () => ({ text: 'Please log in.' }) });
  const failed = await hypha('tasks', 'run', 'learn');
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringMatching(/write +budget exhausted +mock\S+ +3\/3/) });
  const id = /hypha runs show (\d+)/.exec(failed.stderr)?.[1] as string;
  expect((await hypha('runs')).stdout).toMatch(new RegExp(`${id} +learn +failed \\(resumable\\) +write`));
  expect((await hypha('runs', 'show', id)).stdout).toContain('Turns of write:\n  1. Please log in.');
  expect((await hypha('runs', 'cancel', id)).stdout).toContain('cancelled');
});

test('what cannot run is refused with its cause, and leaves no run', async () => {
  const { run, daemon } = await startHarness();
  writeTask({ name: 'broken', phases: [phase('look', { tools: ['vault_nothing'] })] });
  await expect(run('vault-evolv')).rejects.toThrow(/no task named.*vault-evolve/);
  await expect(run('broken')).rejects.toThrow('hypha tasks validate broken');
  await expect(daemon.call('runs_show', { id: 7 })).rejects.toThrow('no run with id 7');
  await daemon.call('settings_set', { key: 'harness.enabled', value: false });
  await expect(run('vault-evolve')).rejects.toThrow('harness.enabled');
  expect((await daemon.call('runs', {})).total).toBe(0);
});
