import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runHook, storedPrompts } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { hyphaJson, serveHypha } from '../support/process.ts';

test('a backup from before a buffer was pruned gets all that came after, and says what it lacks @slow', async () => {
  const { paths } = await serveHypha();
  const session = claudeSession('s1');
  async function say(...prompts: string[]) {
    for (const prompt of prompts) await runHook(session.prompt(prompt, prompt));
    await runHook(session.end());
    await expect.poll(() => readdirSync(paths.spool)).toEqual([]);
  }
  await hyphaJson(['settings', 'set', 'retention.buffer_days', '0']);
  await say('one');
  const older = await hyphaJson(['backup']);
  await say('two');
  await hyphaJson(['backup']);
  expect(await hyphaJson(['prune'])).toMatchObject({ buffers: 1 });
  await say('three', 'four', 'five');

  const report = await hyphaJson(['restore', older.path, '--wholly', '--yes']);
  expect(storedPrompts()).toEqual(['one', 'three', 'four', 'five']);
  expect(report).toMatchObject({ status: 'restored', not_restored: { prompts: 1 } });
}, 120_000);
