import { expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { column } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';

const TIMES = 200;
// Few words, because indexing them would take most of the test's time.
const PROMPT = `${'a pasted log'.padEnd(998)}.\n`.repeat(1000);

test('a 1 MB prompt sent 200 times ends up stored once each time, and takes no room once deleted @slow', async () => {
  const daemon = await startTestDaemon();
  const session = claudeSession('s1');
  const liveBytes = async () => {
    const { total_bytes, bytes } = await daemon.call('storage', {});
    return total_bytes - bytes.backups;
  };
  await daemon.call('settings_set', { key: 'retention.buffer_days', value: 0 });
  await daemon.call('prune', {});
  const empty = await liveBytes();
  await daemon.send(...Array.from({ length: TIMES }, (_, turn) => session.prompt(PROMPT, `t${turn}`)), session.end());
  await daemon
    .eventually(() => column("SELECT count(*) FROM search_documents WHERE source = 'batch'"), 60_000)
    .toEqual([TIMES]);
  const sent = TIMES * PROMPT.length;

  await daemon.call('backup', {});
  await daemon.call('prune', {});
  expect((await liveBytes()) - empty).toBeLessThan(1.1 * sent);
  expect(column('SELECT sum(octet_length(user_prompt)) FROM prompt_batches')).toEqual([sent]);

  await daemon.call('sessions_delete', { ids: ['s1'] });
  await daemon.call('prune', {});
  expect((await liveBytes()) - empty).toBeLessThan(0.02 * sent);
});
