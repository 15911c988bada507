import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { playScenario, whyClientCannotRun } from '../support/clients.ts';
import { test } from '../support/desktop.ts';
import type { Action } from '../support/rig/types.ts';

// One launch of the client, on a loaded machine.
const TIMEOUT_MS = 150_000;
const [NO_RELEASE, SAY_WHY, STEERING] = ['Never release without asking me.', 'Say why you touch a file.', 'Be brief.'];

// Stands in for a user who types while the first tool runs.
const STEER = `export default (pi) => pi.on('tool_execution_start', ({ parentToolCallId }) => {
  if (!parentToolCallId) pi.sendUserMessage('${STEERING}', { deliverAs: 'steer' });
});`;
const SCRIPT = `await tools.bash({ command: 'touch one && echo made' });
try { await tools.bash({ command: 'touch release' }); } catch {}`;

test("pi's scripts answer to rules, and their calls and a steering prompt are captured once @slow", async ({
  user,
}) => {
  const obstacle = whyClientCannotRun('pi');
  test.skip(obstacle !== undefined, obstacle);
  test.setTimeout(TIMEOUT_MS);
  const { project, home } = user;
  await user.serve();
  user.hypha('connect', 'pi', '--yes');
  await user.call('rules_add', { text: NO_RELEASE, command: 'touch release*', block: true, project });
  await user.call('rules_add', { text: SAY_WHY, command: 'touch one*', project });
  writeFileSync(join(home, 'steer.js'), STEER);

  const script: Action = { op: 'tool', name: 'codemode', input: { code: SCRIPT } };
  const args = ['--tools', '+codemode', '--extension', join(home, 'steer.js')];
  const turns = [{ prompt: 'Go on.', steps: [{ calls: [script] }, { text: 'Done.' }], args }];
  const played = await playScenario('pi', { turns, project, home });

  expect(['one', 'release'].filter((file) => existsSync(join(project, file)))).toEqual(['one']);
  expect(played.turns[0].requests.map(({ body }) => JSON.stringify(body).includes(SAY_WHY))).toEqual([false, true]);
  user.hypha('import');
  const prompts = 'SELECT user_prompt, response, mid_turn, hook_key IS NOT NULL AS hooked FROM prompt_batches';
  await expect
    .poll(() => user.query(`${prompts} ORDER BY prompt_number`))
    .toEqual([
      { user_prompt: 'Go on.', response: null, mid_turn: 0, hooked: 1 },
      { user_prompt: STEERING, response: 'Done.', mid_turn: 1, hooked: 1 },
    ]);
  expect(user.query('SELECT tool_name, success, refused, output FROM activities ORDER BY call_key')).toMatchObject([
    { tool_name: 'codemode', success: 1 },
    { tool_name: 'bash', success: 1, output: expect.stringContaining('made') },
    { tool_name: 'bash', success: 0, refused: 1 },
  ]);
});
