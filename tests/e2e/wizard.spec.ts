import { appendFileSync, chmodSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import Database from 'better-sqlite3';
import { isProcessAlive } from '../../src-main/base/process-alive.ts';
import { test, trayMenu, type User } from '../support/desktop.ts';
import { claudeSession } from '../support/payloads.ts';

const step = (window: Page, name: string) =>
  window.getByRole('list', { name: 'Layers' }).getByRole('listitem', { name, exact: true });

const transcriptOf = (user: User) =>
  join(user.home, '.claude/projects', user.project.replaceAll('/', '-'), 'session-1.jsonl');

async function connect(user: User) {
  mkdirSync(join(user.home, '.claude'));
  await user.call('connect', { agents: ['claude-code'] });
}

/** A Claude Code session whose turns reach its transcript and, with `hooks`, the installed hook too. */
function startSession(user: User) {
  const transcript = transcriptOf(user);
  const session = claudeSession('session-1', { cwd: user.project, transcript });
  mkdirSync(dirname(transcript), { recursive: true });
  let turns = 0;
  return (prompt: string, { hooks = true } = {}) => {
    const turn = `turn-${++turns}`;
    const answer = `Done: ${prompt}`;
    if (hooks) user.hook('UserPromptSubmit', session.prompt(prompt, turn));
    const at = { timestamp: new Date().toISOString() };
    for (const row of [session.promptRow(prompt, turn, at), session.answerRow(answer, at)]) {
      appendFileSync(transcript, `${JSON.stringify(row)}\n`);
    }
    if (hooks) user.hook('Stop', session.stop(answer, turn));
  };
}

test('an alert leads into the wizard, whose fix makes capture whole again @slow', async ({ user }) => {
  const app = await user.launch();
  const window = await app.firstWindow();
  await connect(user);
  const say = startSession(user);
  chmodSync(join(user.paths.launchers, 'hook'), 0o600);
  say('Round the totals', { hooks: false });

  await window.getByRole('link', { name: /^Alerts/ }).click();
  const alert = window.getByRole('article', { name: 'Capture has stalled' });
  await expect(alert).toContainText('hook layer', { timeout: 120_000 });
  await expect.poll(() => trayMenu(app)).toContain('Capture has stalled');
  await alert.getByRole('link', { name: 'Find the cause' }).click();

  await expect(step(window, 'Hook')).toContainText('launcher_not_executable');
  await expect(step(window, 'Delivery').getByRole('img', { name: 'Not reached' })).toBeVisible();
  await window.getByRole('button', { name: 'Rewrite the launchers' }).press('Enter');
  await expect(window.getByText('Hypha rewrote the launchers')).toBeVisible();

  say('Add a test for it');
  await expect.poll(async () => (await user.call('alerts', {})).alerts).toEqual([]);
  await window.getByRole('button', { name: 'Check again' }).click();
  await expect(window.getByRole('heading', { name: 'Capture is working' })).toBeVisible();

  await window.getByRole('button', { name: 'Send a test event' }).click();
  await expect(window.getByRole('list', { name: 'The test event' }).getByText(/\d ms/)).toHaveCount(6);
  await expect(window.getByText('The test event came all the way through.')).toBeVisible();
  expect(user.query('SELECT id FROM sessions')).toEqual([{ id: 'session-1' }]);

  await window.getByRole('link', { name: 'Open the session' }).click();
  await expect(window.getByRole('article', { name: /^Prompt/ })).toContainText([
    'Round the totals',
    'Add a test for it',
  ]);
});

test('a turn that the database lost is back once the wizard has replayed it @slow', async ({ user }) => {
  const window = await (await user.launch()).firstWindow();
  await connect(user);
  const say = startSession(user);
  say('Round the totals');
  say('Add a test for it');
  await expect.poll(() => user.query('SELECT id FROM prompt_batches WHERE response IS NOT NULL')).toHaveLength(2);
  await expect
    .poll(async () => (await user.call('logs', { kind: 'processor.transcript' })).lines.at(-1)?.offset)
    .toBe(statSync(transcriptOf(user)).size);
  const grove = new Database(join(user.paths.groves, 'default/hypha.db'));
  grove.exec("DELETE FROM prompt_batches WHERE user_prompt = 'Add a test for it'").close();

  await window.getByRole('link', { name: 'Sessions', exact: true }).click();
  await window.getByRole('link', { name: /Round the totals/ }).click();
  const prompts = window.getByRole('article', { name: /^Prompt/ });
  await expect(prompts).toHaveCount(1);

  await window.getByRole('link', { name: /Check capture/ }).click();
  await step(window, 'Database').getByRole('button', { name: 'Replay the buffer' }).click();
  await expect(window.getByText('Recovered 1 prompt and 1 answer')).toBeVisible();
  await window.getByRole('link', { name: 'Open the session' }).click();
  await expect(prompts).toContainText(['Round the totals', 'Add a test for it']);
});

for (const [state, signal] of [
  ['down', 'SIGKILL'],
  ['hung', 'SIGSTOP'],
] as const) {
  test(`the wizard names delivery, saves a report and shows the logs with the daemon ${state} @slow`, async ({
    user,
  }) => {
    const pid = await user.serve();
    await connect(user);
    const say = startSession(user);
    say('Round the totals');
    await expect.poll(() => user.query('SELECT id FROM sessions')).toHaveLength(1);
    const window = await (await user.launch()).firstWindow();
    await expect(window.getByRole('link', { name: /Round the totals/ })).toBeVisible();

    process.kill(pid, signal);
    try {
      await window.getByRole('link', { name: 'Doctor' }).click();
      await window.getByRole('link', { name: /Round the totals/ }).click();
      await expect(step(window, 'Delivery')).toContainText(`daemon_${state}`);
      await expect(step(window, 'Hook').getByRole('img', { name: 'Passed' })).toBeVisible();

      await window.getByRole('button', { name: 'Save report' }).click();
      const path = await window.getByRole('status').filter({ hasText: 'is saved at' }).locator('code').innerText();
      expect(readFileSync(path, 'utf8')).toContain(`daemon_${state}`);
      expect(readFileSync(path, 'utf8')).not.toContain('Round the totals');

      await window.getByRole('link', { name: 'Read the logs' }).click();
      await expect(window.getByRole('log')).toContainText('hooks.');
      await expect(window.getByRole('log')).not.toContainText('lifecycle.started');
    } finally {
      if (isProcessAlive(pid)) process.kill(pid, 'SIGCONT');
    }
  });
}
