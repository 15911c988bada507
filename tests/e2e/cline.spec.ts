import { join } from 'node:path';
import { expect } from '@playwright/test';
import { playScenario, whyClientCannotRun } from '../support/clients.ts';
import { test } from '../support/desktop.ts';

// One launch of the client, on a loaded machine.
const TIMEOUT_MS = 150_000;

test('with --data-dir Cline runs its own session, so HYPHA_DISABLE reaches the plugin @slow', async ({ user }) => {
  const obstacle = whyClientCannotRun('cline');
  test.skip(obstacle !== undefined, obstacle);
  test.setTimeout(TIMEOUT_MS);
  const { project, home } = user;
  await user.serve();
  user.hypha('connect', 'cline', '--yes');

  const turn = {
    prompt: 'Keep this out.',
    steps: [{ text: 'Kept.' }],
    args: ['--data-dir', join(home, '.cline/data')],
  };
  // A remote hub with no address fails the run, unless the flag overrules it.
  const env = { HYPHA_DISABLE: '1', CLINE_SESSION_BACKEND_MODE: 'remote' };
  const { sessionId } = await playScenario('cline', { turns: [turn], project, home, env });

  const diagnosis = async () => JSON.stringify(await user.call('doctor', { session: sessionId }));
  await expect.poll(diagnosis).toContain('This session ran with HYPHA_DISABLE=1');
  expect(await user.call('import', {})).toMatchObject({ added: { sessions: 0, prompts: 0 } });
});
