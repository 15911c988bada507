import { expect } from '@playwright/test';
import { playScenario, whyClientCannotRun } from '../support/clients.ts';
import { test, type User } from '../support/desktop.ts';
import { startPostgres } from '../support/postgres.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import type { Turn } from '../support/rig/types.ts';

// Three launches of a client, on a loaded machine.
const TIMEOUT_MS = 400_000;
const NOTE = 'Refunds go through the heron queue';

const ASKING: Turn = { prompt: 'What is known here?', steps: [{ text: 'A few things.' }] };
const REMEMBERING: Turn = {
  prompt: 'Write down what you found out.',
  steps: [{ calls: [{ op: 'hypha', tool: 'remember', input: { text: NOTE } }] }, { text: 'Noted.' }],
};

/** What Codex sends its model before it has called any tool. */
async function codexOpening({ project, home }: User): Promise<string> {
  const { turns } = await playScenario('codex', { turns: [ASKING], project, home });
  return JSON.stringify(turns[0].requests.find(({ asker }) => asker === 'main')?.body);
}

test("what Claude Code remembers reaches Codex's model on a teammate's machine, until it is forgotten @slow", async ({
  user,
  otherUser: teammate,
}) => {
  const obstacle = whyClientCannotRun('claude-code') ?? whyClientCannotRun('codex');
  test.skip(obstacle !== undefined, obstacle);
  test.setTimeout(TIMEOUT_MS);
  const server = await startPostgres();
  await using _server = { [Symbol.asyncDispose]: server.stop };
  const database = await server.database();
  for (const { git, serve } of [user, teammate]) {
    git('remote', 'add', 'origin', 'git@example.com:ann/shop.git');
    await serve();
  }
  user.hypha('connect', 'claude-code', '--yes');
  teammate.hypha('connect', 'codex', '--yes');
  approveCodexHooks(teammate.home);

  const { key } = JSON.parse(
    user.hypha('sync', 'add', database.superuserUrl, '--name', 'Ada Byron', '--yes', '--json'),
  );
  const { url, password } = JSON.parse(user.hypha('sync', 'members', 'add', 'bo', '--json'));
  teammate.hypha('sync', 'add', url, '--password', password, '--key', key, '--yes');

  // Nobody asks for a sync from here on.
  const arrived = () => teammate.query('SELECT content FROM spores');
  await playScenario('claude-code', { turns: [REMEMBERING], project: user.project, home: user.home });
  await expect.poll(arrived).toEqual([{ content: NOTE }]);
  const told = (await codexOpening(teammate)).split('\\n').find((line) => line.includes(NOTE));
  expect(told).toContain('Ada Byron');
  expect(teammate.query('SELECT user_prompt FROM prompt_batches')).toEqual([{ user_prompt: ASKING.prompt }]);

  const [{ id }] = (await user.call('spores', { project: user.project })).spores;
  await user.call('forget', { id });
  await expect.poll(arrived).toEqual([]);
  expect(await codexOpening(teammate)).not.toContain(NOTE);
  for (const { call } of [user, teammate]) expect((await call('alerts', {})).alerts).toEqual([]);
});
