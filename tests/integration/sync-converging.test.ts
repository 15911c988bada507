import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openForReading } from '../../src-main/daemon/store/db/database.ts';
import { sessionsPassing } from '../../src-main/daemon/store/harness/session-gate.ts';
import { SHOP_MAP } from '../support/blocks.ts';

import { linkedMachines, type SyncMachine, settle, syncMachine } from '../support/sync.ts';

async function pair(choices: Parameters<typeof linkedMachines>[1] = {}) {
  const { machines, ...link } = await linkedMachines(['laptop', 'desktop'], choices);
  const [laptop, desktop] = machines as [SyncMachine, SyncMachine];
  return { laptop, desktop, ...link };
}

const waitingOn = async ({ call }: SyncMachine) =>
  (await call('alerts', {})).alerts.filter(({ kind }) => kind === 'sync_waiting').map(({ message }) => message);

/** Gives the machine a revision of one skill, and approves it there. */
async function approveRevision(on: SyncMachine, body: string, day: number): Promise<void> {
  const [header, line] = (await on.export()).split('\n') as [string, string];
  const at = `2026-01-0${day}T09:00:00.000Z`;
  const skill = { name: 'deploy', status: 'draft', description: 'How', body, verified_at: at, created_at: at };
  const last = [
    { type: 'skill', project: JSON.parse(line).project, ...skill },
    { type: 'end', records: 2 },
  ];
  await on.import([header, line, ...last.map((record) => JSON.stringify(record))].join('\n'));
  await on.call('skill_approve', { id: Number(on.column("SELECT id FROM skills WHERE status = 'draft'")[0]) });
}

test('competing revisions of a skill end as one, and removing it brings no earlier one to a new machine @slow', async () => {
  const { laptop, desktop, folder, key } = await pair();
  await laptop.remember('Use pnpm');
  await approveRevision(laptop, 'First', 1);
  await settle(laptop, desktop);
  await approveRevision(laptop, 'Second', 2);
  await desktop.clock.advance(1000);
  await approveRevision(desktop, 'Third', 3);
  await settle(laptop, desktop);
  for (const { column } of [laptop, desktop])
    expect(column('SELECT status || body FROM skills')).toEqual(['approvedThird']);

  await desktop.call('skill_remove', { id: Number(desktop.column('SELECT id FROM skills')[0]) });
  await settle(laptop, desktop);
  const server = await syncMachine('server');
  await server.link(folder, { key });
  await settle(laptop, desktop, server);
  expect(server.memories()).toEqual(['Use pnpm']);
  for (const { column } of [laptop, desktop, server]) expect(column('SELECT body FROM skills')).toEqual([]);
});

test('rules that pass the limit together wait with an alert, until one is removed @slow', async () => {
  const { laptop, desktop } = await pair();
  const add = ({ call, root }: SyncMachine, word: string) =>
    call('rules_add', { text: `${word} `.repeat(180), project: root }, { attended: true });
  const [first] = [await add(laptop, 'ants'), await add(laptop, 'bees')];
  for (const word of ['cats', 'dogs']) await add(desktop, word);
  const held = ({ column }: SyncMachine) => column('SELECT substr(content, 1, 4) FROM spores ORDER BY 1');
  await settle(laptop, desktop);
  expect(held(laptop)).toEqual(['ants', 'bees', expect.stringMatching(/cats|dogs/)]);
  expect(await waitingOn(laptop)).toEqual([expect.stringContaining('shop has no room for another rule')]);

  await laptop.call('rules_remove', { id: first.id }, { attended: true });
  await settle(laptop, desktop);
  for (const each of [laptop, desktop]) {
    expect(held(each)).toEqual(['bees', 'cats', 'dogs']);
    expect(await waitingOn(each)).toEqual([]);
  }
});

test('a map of blocks arrives, and two edits of it end as the later @slow', async () => {
  const { laptop, desktop } = await pair();
  const map = ({ call, root }: SyncMachine) => call('blocks_export', { project: root });
  const versionOn = async ({ call, root: project }: SyncMachine) => ({
    project,
    store_version: (await call('blocks', { project })).store_version,
  });
  await laptop.remember('Use pnpm');
  await desktop.remember('Use Node 24');
  await laptop.call('blocks_import', { project: laptop.root, map: SHOP_MAP, store_version: 0 });
  await settle(laptop, desktop);
  expect(await map(desktop)).toEqual(await map(laptop));

  await laptop.call('blocks_edit', { ...(await versionOn(laptop)), name: 'api', purpose: 'Earlier' });
  await desktop.clock.advance(1000);
  await desktop.call('blocks_remove', { ...(await versionOn(desktop)), name: 'db' });
  await settle(laptop, desktop);
  expect((await map(laptop)).blocks).toMatchObject([{ name: 'api', purpose: '' }]);
  expect(await map(desktop)).toEqual(await map(laptop));
});

test("a session arrives piece by piece, and its project takes this machine's path @slow", async () => {
  const { laptop, desktop } = await pair({ share: 'sessions' });
  for (const prompt of ['One thing', 'Two things', 'Three things']) {
    await laptop.work('s1', laptop.root, prompt);
    await settle(laptop, desktop);
  }
  const turns = `SELECT prompt_number, user_prompt, response,
    (SELECT count(*) FROM activities WHERE prompt_batch_id = b.id) AS calls FROM prompt_batches b ORDER BY 1`;
  expect(desktop.sql(turns)).toHaveLength(3);
  expect(desktop.sql(turns)).toEqual(laptop.sql(turns));

  await desktop.work('s2', desktop.root, 'Four things');
  await settle(laptop, desktop);
  for (const { call, root, column } of [laptop, desktop]) {
    expect((await call('projects', {})).projects).toMatchObject([{ root }]);
    expect(column('SELECT count(*) FROM sessions GROUP BY project_id')).toEqual([2]);
  }

  // Even once the user has opened past work to tasks.
  desktop.sql('UPDATE sessions SET open_to_tasks = 1');
  const grove = openForReading(join(desktop.paths.groves, 'default/hypha.db'));
  onTestFinished(() => void grove.close());
  const projectId = String(desktop.column('SELECT project_id FROM sessions')[0]);
  expect(sessionsPassing(grove, { projectId, settledBefore: '2100-01-01T00:00:00.000Z' })).toEqual(['s2']);
});

test('records wait while their project is excluded or less limited here, and then arrive @slow', async () => {
  const { laptop, desktop } = await pair();
  await desktop.remember('Use Node 24');
  await settle(laptop, desktop);
  await desktop.call('projects_exclude', { project: desktop.root });
  await laptop.remember('Use pnpm');
  await settle(laptop, desktop);
  expect(desktop.memories()).toEqual(['Use Node 24']);
  expect(await waitingOn(desktop)).toEqual([]);
  await desktop.call('projects_include', { project: desktop.root });
  await settle(laptop, desktop);
  expect(desktop.memories()).toEqual(['Use Node 24', 'Use pnpm']);

  await laptop.call('groves_limit', { name: 'default', none: true });
  await laptop.remember('Use port 80');
  await settle(laptop, desktop);
  expect(desktop.memories()).toHaveLength(2);
  expect(await waitingOn(desktop)).toEqual([expect.stringContaining('shop is limited to no provider')]);
  await desktop.call('groves_limit', { name: 'default', none: true });
  await settle(laptop, desktop);
  expect(desktop.memories()).toHaveLength(3);
  expect(await waitingOn(desktop)).toEqual([]);
});
