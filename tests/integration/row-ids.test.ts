import { expect, test } from 'vitest';
import { HOUR } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';

test('a spore can be edited again after a restart with the clock set back', async () => {
  const first = await startTestDaemon();
  const { id } = await first.call('remember', { text: 'Answer in English.', personal: true });
  await first.call('spore_edit', { id, text: 'Answer in French.' });
  await first.close();

  first.clock.setBy(-HOUR);
  const { call } = await startTestDaemon({ clock: first.clock });
  await call('spore_edit', { id, text: 'Answer in Dutch.' });
  expect((await call('spore_history', { id })).revisions).toHaveLength(2);
});
