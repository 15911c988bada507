import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { createJobRunner } from '../../src-main/base/job-runner.ts';
import type { JOBS } from '../support/faulty/jobs.ts';

function runnerOf(file = 'jobs.ts') {
  const runner = createJobRunner<typeof JOBS>(join(import.meta.dirname, '../support/faulty', file), systemClock);
  onTestFinished(runner.close);
  return runner;
}

test('a job that waits holds up no other, and closing rejects it', async () => {
  const { run, close } = runnerOf();
  const rejected = expect(run('hang', null)).rejects.toThrow('Hypha is closing');
  expect(await run('echo', 'hello')).toBe('hello');
  await close();
  await rejected;
});

test("a job's error keeps its code", async () => {
  await expect(runnerOf().run('fail', 'ENOSPC')).rejects.toMatchObject({ message: 'It failed', code: 'ENOSPC' });
});

test('the job after one that ended the thread gets a new thread', async () => {
  const { run } = runnerOf();
  await expect(run('exit', 3)).rejects.toThrow('The job thread stopped');
  expect(await run('echo', 'again')).toBe('again');
});

test('a thread that cannot load fails each job with the cause', async () => {
  const { run } = runnerOf('missing.ts');
  for (const word of ['first', 'second']) await expect(run('echo', word)).rejects.toThrow('missing.ts');
});
