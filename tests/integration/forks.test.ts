import { beforeEach, describe, expect, test } from 'vitest';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, filesHolding, inHome, makeRepository, storedPrompts } from '../support/home.ts';

const PRIVATE = 'Dear diary';
const writeParent = () => pastSession('parent', [PRIVATE], { cwd: inHome('diary') }).write();
const exclude = (daemon: TestDaemon) => daemon.call('projects_exclude', { project: inHome('diary') });

/** Its copied rows name its own folder. */
function writeFork(parent: { rows: object[] }, cwd = '/w/shop') {
  return pastSession('fork', ['Own'], { cwd, day: '2025-04-01' }).write(parent.rows.map((row) => ({ ...row, cwd })));
}

function expectOnlyItsOwn() {
  expect([storedPrompts(), filesHolding(PRIVATE)]).toEqual([['Own'], []]);
  expect(column('SELECT call_key FROM activities')).toEqual(['fork-c0']);
}

beforeEach(() => void makeRepository(inHome('diary')));

describe('a fork in an allowed folder', () => {
  test('brings in nothing of a parent that was excluded before the import', async () => {
    const daemon = await startTestDaemon();
    writeFork(writeParent());
    await exclude(daemon);
    expect(await daemon.call('import', {})).toMatchObject({ withheld: 1, sessions_total: 1, sessions_done: 1 });
    expectOnlyItsOwn();
  });

  test('nor when it is made after that import and a restart @slow', async () => {
    const first = await startTestDaemon();
    const parent = writeParent();
    await exclude(first);
    await first.call('import', {});
    await first.close();
    await (await startTestDaemon()).call('import', { paths: [writeFork(parent).file] });
    expectOnlyItsOwn();
  });

  test('nor when both are followed @slow', async () => {
    const daemon = await startTestDaemon();
    await daemon.call('connect', { agents: ['claude-code'] });
    await exclude(daemon);
    writeFork(writeParent());
    await daemon.eventually(storedPrompts, 2000).toContain('Own');
    expectOnlyItsOwn();
  });

  test('leaves the turns of a parent that was left out for the import that includes it @slow', async () => {
    const daemon = await startTestDaemon();
    writeFork(writeParent());
    await daemon.call('import', { leave_out: [inHome('diary')] });
    expectOnlyItsOwn();
    await daemon.call('import', { leave_out: [] });
    expect(column("SELECT user_prompt FROM prompt_batches WHERE session_id = 'parent'")).toEqual([PRIVATE]);
  });
});

test('an excluded fork takes nothing from its parent @slow', async () => {
  const daemon = await startTestDaemon();
  writeFork(pastSession('parent', ['Open']).write(), inHome('diary'));
  await exclude(daemon);
  await daemon.call('import', {});
  expect(storedPrompts()).toEqual(['Open']);
  const { text } = await daemon.call('export', {});
  const report = await daemon.call('import_export', { base64: Buffer.from(text).toString('base64') });
  expect(Object.values(report.kept_out).filter(Boolean)).toEqual([]);
});
