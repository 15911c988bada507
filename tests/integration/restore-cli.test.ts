import { readdirSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, makeRepository, storedPrompts } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { hyphaJson, runHypha, serveHypha } from '../support/process.ts';

async function stoppedHome() {
  const project = makeRepository(inHome('shop'));
  const daemon = await startTestDaemon();
  await daemon.send(claudeSession('a', { cwd: project }).prompt('Before'));
  const { path } = await daemon.call('backup', {});
  await daemon.send(claudeSession('b', { cwd: project }).prompt('After'));
  await daemon.call('remember', { project, text: 'Written since' });
  await daemon.close();
  return { path, paths: daemon.paths };
}

test('with no Hypha running it asks, restores, and says what did not come back and where it is', async () => {
  const { path, paths } = await stoppedHome();
  expect(await runHypha(['restore', path])).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
  expect(column('SELECT content FROM spores')).toEqual(['Written since']);

  expect((await runHypha(['restore', path, '--yes'])).stdout).toContain(
    'Kept from since the backup: 1 session, 1 prompt, 1 spore.',
  );
  expect(column('SELECT content FROM spores')).toEqual(['Written since']);

  const { code, stdout, stderr } = await runHypha(['restore', basename(path), '--wholly', '--yes']);
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('Did not come back: 1 spore.');
  expect(stdout).toContain(
    readdirSync(paths.backups)
      .sort()
      .findLast((name) => name.endsWith('before-restore')),
  );
  expect(storedPrompts()).toEqual(['Before', 'After']);
  expect(column('SELECT content FROM spores')).toEqual([]);
});

test('a daemon with a damaged state.db restarts to restore, and answers when the command returns @slow', async () => {
  const { path, paths } = await stoppedHome();
  writeFileSync(paths.stateDb, 'garbage'.repeat(1000));
  const served = await serveHypha();

  expect(await hyphaJson(['restore', path, '--yes'])).toMatchObject({ status: 'restored', sessions_replayed: 1 });
  expect(storedPrompts()).toEqual(['Before', 'After']);
  const status = await hyphaJson(['status']);
  expect(status.pid).not.toBe(served.pid);
  expect(status.attention.count).toBe(0);
  expect((await runHypha(['backups'])).stdout).toMatch(/before-restore .* unchecked\n.*manual .* verified/);
});
