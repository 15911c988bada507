import { readFileSync, renameSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { reapplyPurges } from '../../src-main/daemon/upkeep/purge/sweep.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { machine } from '../support/exchange.ts';
import { lockDatabase } from '../support/faults.ts';
import { column, filesHolding, inHome, makeRepository, queryGrove, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha } from '../support/process.ts';
import { listReleases, unpackHome } from '../support/releases/releases.ts';
import { phase, saveSpore, startHarness, writeTask } from '../support/tasks.ts';

const SECRET = 'zq7quokka1-zq7lantern2';
const holding = () => filesHolding('zq7');
const paths = () => resolvePaths(process.env);

/** /w/old has a note with the secret, is backed up by itself, and is then merged into /w/shop. */
async function mergedAfterBackup() {
  const daemon = await startTestDaemon();
  await daemon.send(
    claudeSession('old', { cwd: '/w/old' }).prompt('Old work'),
    claudeSession('shop', { cwd: '/w/shop' }).prompt('New work'),
  );
  await daemon.call('remember', { project: '/w/old', text: `Mind ${SECRET}` });
  const { path: backup } = await daemon.call('backup', {});
  await daemon.call('projects_merge', { projects: ['/w/old'], into: '/w/shop' });
  return { daemon, backup };
}

test('a project that was merged into a deleted one is purged with it @slow', async () => {
  const { daemon } = await mergedAfterBackup();
  await daemon.call('projects_delete', { project: '/w/shop' });
  await daemon.call('purge', { project: '/w/shop' });
  expect([...holding(), ...filesHolding('Old work'), ...filesHolding('/w/old')]).toEqual([]);
});

test('a copy from before a merge does not bring back the merged project @slow', async () => {
  const { daemon, backup } = await mergedAfterBackup();
  renameSync(backup, inHome('elsewhere'));
  await daemon.call('purge', { project: '/w/shop' });
  await daemon.close();
  expect(await runHypha(['restore', inHome('elsewhere'), '--yes'])).toMatchObject({ code: 0 });
  expect([...holding(), ...column('SELECT root FROM projects')]).toEqual([]);
});

test('nor does an export from before a merge', async () => {
  const here = await machine('here');
  await here.work('old', '/w/old', 'Old work');
  await here.work('shop', '/w/shop', 'New work');
  await here.call('remember', { project: '/w/old', text: `Mind ${SECRET}` });
  const file = await here.export();
  await here.call('projects_merge', { projects: ['/w/old'], into: '/w/shop' });
  await here.clock.advance(100);
  await here.call('purge', { project: '/w/shop' });
  await here.import(file);
  expect((await here.call('projects', {})).projects).toEqual([]);
  expect(here.column('SELECT content FROM spores')).toEqual([]);
});

test("a project takes its own waiting events and past alerts, and spares another project's inside its folder", async () => {
  const daemon = await startTestDaemon();
  const [outer, inner] = [inHome('work'), makeRepository(inHome('work/shop'))];
  await daemon.send(claudeSession('inner', { cwd: inner }).prompt('Inner'));
  await daemon.send(claudeSession('outer', { cwd: outer }).prompt('Outer'));
  for (const [cwd, word] of [
    [outer, 'zq7'],
    [inner, 'kept7'],
  ]) {
    const event = JSON.stringify(claudeSession(`unborn-${word}`, { cwd }).prompt(word));
    writeFile(join(paths().spool, `.${word}`), event);
    await daemon.post(event.slice(0, -1));
    daemon.raise({ kind: 'skill_copy_failed', key: word, message: `Cannot write ${cwd}/${word}` });
    daemon.resolve('skill_copy_failed', word);
  }
  await daemon.call('purge', { project: outer });

  expect(storedPrompts()).toEqual(['Inner']);
  expect(holding()).toEqual([]);
  for (const place of ['spool', 'set-aside', 'logs', 'state.db']) {
    expect(filesHolding('kept7').join(), place).toContain(`/${place}`);
  }
});

test('sessions with no project survive a restore, though earlier ones were purged', async () => {
  const daemon = await startTestDaemon();
  const homeless = (id: string) => ({ ...claudeSession(id).prompt(id), cwd: undefined });
  await daemon.send(homeless('Earlier'));
  await daemon.call('purge', { project: 'unplaced' });
  await daemon.send(homeless('Later'));
  await daemon.close();
  reapplyPurges(paths().home);
  expect(storedPrompts()).toEqual(['Later']);
});

test.for([
  ['string', { string: SECRET }],
  ['session', { session: ['leaky'] }],
] as const)('a run that is under way does not write down a purged %s', async ([, target]) => {
  const reply = Promise.withResolvers<ReturnType<typeof saveSpore>>();
  writeTask({ name: 'learn', phases: [phase('write', { tools: ['vault_create_spore'] })] });
  const { daemon, model, repository, run } = await startHarness({ answer: () => reply.promise });
  await daemon.send(claudeSession('leaky', { cwd: repository.root }).prompt(`Use ${SECRET}`));
  const running = run('learn');
  await expect.poll(() => model.requests).toHaveLength(1);
  await daemon.call('purge', target as never);
  reply.resolve(saveSpore(`Deploy with ${SECRET}`));
  await running;
  expect(column('SELECT status FROM task_runs')).toEqual(['cancelled']);
  await daemon.close();
  expect(holding()).toEqual([]);
});

test('an alert that was kept in memory does not bring a string back @slow', async () => {
  const daemon = await startTestDaemon();
  const unlock = await lockDatabase(paths().stateDb);
  daemon.raise({ kind: 'skill_copy_failed', message: `Cannot write ${SECRET}` });
  await unlock();
  await daemon.call('purge', { string: SECRET });
  await daemon.clock.advance(2 * MINUTE);
  expect(await daemon.alerts()).toMatchObject([{ message: 'Cannot write [purged]' }]);
  expect(holding()).toEqual([]);
});

test('a damaged grove is named, and is not made to look sound', async () => {
  const first = await startTestDaemon();
  await first.send(claudeSession('one').prompt(`Use ${SECRET}`));
  await first.close();
  const grove = join(paths().groves, 'default/hypha.db');
  truncateSync(grove);
  writeFile(`${grove}-wal`, 'What is left');

  const daemon = await startTestDaemon();
  expect((await daemon.call('purge', { string: SECRET })).unreached).toMatchObject([{ path: grove }]);
  expect([statSync(grove).size, readFileSync(`${grove}-wal`, 'utf8')]).toEqual([0, 'What is left']);
});

test.for(listReleases())('a backup in the format of %s is purged as it is', async (version) => {
  const { clock } = await unpackHome(version);
  const daemon = await startTestDaemon({ clock });
  const inBackups = (text: string) => filesHolding(text).filter((file) => file.startsWith(paths().backups));
  const [{ user_prompt: prompt, root }] = queryGrove(
    `SELECT user_prompt, root FROM prompt_batches JOIN sessions ON sessions.id = session_id
     JOIN projects ON projects.id = sessions.project_id ORDER BY prompt_batches.id`,
  ) as Record<string, string>[];
  for (const [target, text] of [
    [{ string: prompt }, prompt],
    [{ project: root }, root],
  ] as const) {
    expect(inBackups(text)).not.toEqual([]);
    expect(await daemon.call('purge', target)).toMatchObject({ unreached: [] });
    expect(inBackups(text).filter((file) => file.endsWith('hypha.db'))).toEqual([]);
  }
});
