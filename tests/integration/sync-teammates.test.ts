import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ruleFormatters } from '../../src-main/cli/format/rules.ts';
import { startPostgres } from '../support/postgres.ts';
import { settle, syncMachine } from '../support/sync.ts';
import { caughtUp } from '../support/watch.ts';

const rounding = (how: string) => `export function roundPrice(amount: number) {\n  return Math.${how}(amount);\n}\n`;
const FACT = 'roundPrice rounds to the nearest yen';

test("a teammate's spore is judged against the reader's checkout, and their spores and rules name them @slow", async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  const team = await server.database('ann');
  const [ann, bob] = [await syncMachine('ann'), await syncMachine('bob')];
  const key = await ann.link(team.url, { name: 'Ann Lee' });
  const url = await team.urlFor('bob');
  await ann.call('sync_members_add', { role: 'bob' });
  await bob.link(url, { key });

  writeFileSync(join(ann.root, 'price.ts'), rounding('round'));
  const written = await ann.remember(FACT, { file: ['price.ts'] });
  await ann.call('rules_add', { text: 'Never force a push', command: 'git push -f*', block: true, project: ann.root });
  await settle(ann, bob);
  const suggested = await bob.call('rules_suggested', { all: true });
  expect(ruleFormatters.rules_suggested?.(suggested, 0)).toContain(
    'blocks commands like git push -f*; by Ann Lee (ann)',
  );
  await bob.call('watch_start', { project: bob.root, manual: true });

  async function asBobSeesIt(code?: string) {
    if (code) writeFileSync(join(bob.root, 'price.ts'), code);
    await caughtUp(bob);
    const { text } = await bob.call('briefing', { project: bob.root });
    return { ...(await bob.call('spore', { id: bob.idOf(FACT) })), briefing: text };
  }

  expect(await asBobSeesIt()).toMatchObject({
    teammate: 'Ann Lee (ann)',
    freshness: 'gone',
    warning: "roundPrice in price.ts is gone, or its author's code has not reached this checkout",
    briefing: '',
  });
  expect(await asBobSeesIt(rounding('floor'))).toMatchObject({
    freshness: 'needs_check',
    briefing: expect.stringMatching(/by teammate Ann Lee \(ann\).+Needs a check/),
  });
  expect(await asBobSeesIt(rounding('round'))).toMatchObject({ freshness: 'fresh', warning: null });

  await settle(ann, bob);
  expect(await ann.call('spore', { id: written.id })).toMatchObject({ teammate: null, freshness: 'fresh' });
});
