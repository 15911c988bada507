import { describe, expect, test } from 'vitest';
import { formatFindings, formatImport } from '../../src-main/cli/format/import.ts';
import { isMemoryToolFolder } from '../../src-main/daemon/projects/memory-tools.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { filesHolding, inHome, storedPrompts, writeFile } from '../support/home.ts';

const OBSERVING = 'Observe the primary session';
const observer = (id: string) => pastSession(id, [OBSERVING], { cwd: inHome('.claude-mem/observer-sessions') });

test("claude-mem's observer is known by its folder, wherever that has been moved", () => {
  writeFile(inHome('notes/claude-mem.db'), '');
  const observers = ['C:\\Users\\Ann\\.claude-mem\\observer-sessions', inHome('notes/observer-sessions/1')];
  const others = ['/w/observer-sessions', '/w/claude-mem', inHome('.claude-mem/observer-sessions-ui'), inHome('notes')];
  expect([...observers, ...others].filter(isMemoryToolFolder)).toEqual(observers);
});

describe('a session that another memory tool ran for itself', () => {
  test('is counted, and neither offered nor imported', async () => {
    const daemon = await startTestDaemon();
    for (const id of ['o1', 'o2']) observer(id).write();
    pastSession('mine', ['Mine']).write();
    const found = await daemon.call('import_preview', {});
    expect(found.projects.map(({ name }) => name)).toEqual(['shop']);
    const status = await daemon.call('import', {});
    for (const text of [formatFindings(found), formatImport(status)])
      expect(text).toContain('Left out 2 sessions that another memory tool ran for itself.');
    expect([storedPrompts(), filesHolding(OBSERVING)]).toEqual([['Mine'], []]);
  });

  test('is not stored or told anything by its hooks, and the doctor says why @slow', async () => {
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: ['claude-code'] });
    await daemon.call('remember', { text: 'I prefer tabs', personal: true, pinned: true });
    await daemon.call('rules_add', { text: 'Answer in French', personal: true });
    const mine = pastSession('mine', ['Mine']).write();
    expect(await (await daemon.post(mine.start())).text()).toMatch(/I prefer tabs/);
    const theirs = observer('theirs').write();
    for (const hook of [theirs.start(), theirs.prompt(OBSERVING, 'theirs-t0')])
      expect(await (await daemon.post(hook)).text()).not.toMatch(/tabs|French/);

    expect(filesHolding(OBSERVING)).toEqual([]);
    const { layers } = await daemon.call('doctor', { session: 'theirs' });
    expect(layers.filter(({ status }) => status === 'fail')).toMatchObject([{ cause: 'memory_tool' }]);
    expect(await daemon.call('doctor', { agent: 'claude-code' })).toMatchObject({ session_id: 'mine' });
  });

  test('is not followed, and raises no alert about silent hooks @slow', async () => {
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: ['claude-code'] });
    for (const id of ['o1', 'o2', 'o3']) observer(id).write();
    const logged = async () => (await daemon.call('logs', { kind: 'capture.memory_tool' })).lines.length;
    await daemon.eventually(logged, 2000).toBeGreaterThan(0);
    await daemon.clock.advance(10 * 60_000);
    expect([storedPrompts(), (await daemon.call('alerts', {})).alerts]).toEqual([[], []]);
  });
});
