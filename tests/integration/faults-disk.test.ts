import { once } from 'node:events';
import { beforeEach, expect, test } from 'vitest';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createClient } from '../../src-shared/client.ts';
import { smallDisk, whyNoMounts } from '../support/faults.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha, spawnHypha } from '../support/process.ts';

beforeEach(({ skip }) => {
  const obstacle = whyNoMounts();
  skip(obstacle !== undefined, obstacle);
});

const home = () => resolvePaths(process.env).home;

async function serveOnSmallDisk() {
  const disk = await smallDisk(home(), 16);
  const served = spawnHypha(['serve'], disk);
  await once(served.child.stdout as NodeJS.ReadableStream, 'data');
  const { port, auth_token: token } = JSON.parse(disk.shell('cat "$0/daemon.json"'));
  const { call } = createClient(() => ({ origin: `http://127.0.0.1:${port}`, token }));
  const hook = (payload) =>
    disk.shell(`"$0/launchers/hook" claude-code ${payload.hook_event_name}`, JSON.stringify(payload));
  return { disk, served, call, hook };
}

test.for([
  { kind: 'disk_full', begin: 'fill', end: 'free', words: /is full.*Free some space/s },
  { kind: 'home_read_only', begin: 'makeReadOnly', end: 'makeWritable', words: /is read-only.*Mount its disk/s },
])('$kind is one alert, which resolves, and the spool loses nothing @slow', async ({ kind, begin, end, words }) => {
  const { disk, served, call, hook } = await serveOnSmallDisk();
  const open = async () => (await call('alerts', {})).alerts;
  const prompts = async () => (await call('search', { query: 'quince' })).hits.length;
  const [first, second] = [claudeSession('s1'), claudeSession('s2')];
  hook(first.prompt('Before the quince', 't1'));
  await expect.poll(prompts).toBe(1);

  // The daemon is held, so that these reach the spool before the fault and the daemon after it.
  served.child.kill('SIGSTOP');
  hook(first.prompt(`During the quince ${'long words '.repeat(2000)}`, 't2'));
  hook(second.prompt('Another quince', 't3'));
  disk[begin]();
  served.child.kill('SIGCONT');

  await expect.poll(async () => (await open()).map((alert) => alert.kind)).toEqual([kind]);
  expect(await call('status', {})).toMatchObject({
    attention: { count: 1, severity: 'error' },
    capture: { waiting: 2 },
  });
  expect((await runHypha(['alerts'], disk)).stdout).toMatch(words);
  const signIn = await fetch((await call('open', { browser: true })).url);
  expect(signIn.status).toBe(200);
  const [alert, ...others] = await open();
  expect(others).toEqual([]);

  disk[end]();
  hook(second.prompt('After the quince', 't4'));
  await expect.poll(open).toEqual([]);
  await expect.poll(prompts).toBe(4);
  await expect.poll(async () => (await call('status', {})).capture.waiting).toBe(0);
  const history = await call('alerts', { include_acked: true });
  expect(history.alerts).toMatchObject([{ id: alert.id, kind, resolved_at: expect.any(String) }]);
});

test('a start on a read-only home or a full disk names the cause and the remedy', async () => {
  const { disk, served } = await serveOnSmallDisk();
  served.child.kill('SIGTERM');
  await served.finished;

  disk.makeReadOnly();
  expect(await runHypha(['serve'], disk)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Hypha cannot start. Hypha's home, ${home()}, is read-only. Mount its disk`),
  });
  disk.makeWritable();
  disk.fill();
  expect(await runHypha(['serve'], disk)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Hypha cannot start. The disk that holds ${home()} is full. Free some space`),
  });
});

test('a pause and a disabled session on a full disk hold, also after a kill @slow', async () => {
  const { disk, served, call, hook } = await serveOnSmallDisk();
  const off = claudeSession('off');
  disk.fill();
  disk.shell(
    'HYPHA_DISABLE=1 "$0/launchers/hook" claude-code UserPromptSubmit',
    JSON.stringify(off.prompt('Quince', 't1')),
  );
  const { paused_since } = await call('pause', {});
  served.child.kill('SIGKILL');
  await served.finished;
  disk.free();

  await once(spawnHypha(['serve'], disk).child.stdout as NodeJS.ReadableStream, 'data');
  const json = async (...args: string[]) => JSON.parse((await runHypha([...args, '--json'], disk)).stdout);
  expect(await json('status')).toMatchObject({ paused_since });
  await json('resume');
  hook(off.prompt('Quince again', 't2'));
  hook(claudeSession('on').prompt('Pear', 't3'));
  await expect.poll(() => disk.shell('ls "$0/spool"')).toBe('');
  expect(disk.shell('grep -rl Quince "$0"; ls "$0/buffer" "$0/unsaved" | grep jsonl')).toBe('on.jsonl\n');
});
