import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { Input } from '../../src-shared/operations/index.ts';
import type { FakeClock } from './clock.ts';
import { startTestDaemon } from './daemon.ts';
import { git, inHome, makeRepository } from './home.ts';
import { claudeSession } from './payloads.ts';

const SHOP_REMOTE = 'git@example.com:ann/shop.git';

export function clone(name: string, remote = SHOP_REMOTE) {
  const root = makeRepository(inHome(name));
  git(root, 'remote', 'add', 'origin', remote);
  return root;
}

/** A daemon with a home of its own. */
export async function machine(name: string, clock?: FakeClock) {
  const env = { HYPHA_HOME: inHome(`hypha-${name}`), HOME: inHome(`home-${name}`) };
  const daemon = await startTestDaemon({ env, clock });
  const { call, paths } = daemon;

  function sql(text: string, grove = 'default') {
    const db = new Sqlite(join(paths.groves, grove, 'hypha.db'));
    try {
      const statement = db.prepare(text);
      return (statement.reader ? statement.all() : [statement.run()]) as Record<string, unknown>[];
    } finally {
      db.close();
    }
  }

  async function send(...payloads: object[]) {
    const authorization = `Bearer ${readFileSync(paths.hookToken, 'utf8').trim()}`;
    for (const payload of payloads) {
      await daemon.clock.advance(1);
      const init = { method: 'POST', headers: { authorization }, body: JSON.stringify(payload) };
      const response = await fetch(`${daemon.origin}/events?agent=claude-code`, init);
      if (!response.ok) throw new Error(await response.text());
    }
  }

  return {
    ...daemon,
    sql,
    send,
    column: (text: string, grove?: string) => sql(text, grove).map((row) => Object.values(row)[0]),
    /** A prompt, a call and an answer for each of `prompts`, which is also the turn's id. */
    async work(id: string, cwd: string, ...prompts: string[]) {
      const { prompt, tool, stop } = claudeSession(id, { cwd });
      for (const text of prompts) {
        const turn = `${id}-${text.split(' ')[0]}`;
        await send(prompt(text, turn), tool(`call-${turn}`, { turn }), stop(`Done: ${text}`, turn));
      }
    },
    async export(input: Input<'export'> = {}) {
      let page = await call('export', input);
      let { text } = page;
      while (page.cursor) {
        page = await call('export', { cursor: page.cursor });
        text += page.text;
      }
      return text;
    },
    import: (file: string | Buffer, choices: Partial<Input<'import_export'>> = {}) =>
      call('import_export', { base64: Buffer.from(file).toString('base64'), ...choices }),
  };
}

export type Machine = Awaited<ReturnType<typeof machine>>;

/** A tally without its zeros. */
export const counted = (tally: object) => Object.fromEntries(Object.entries(tally).filter(([, amount]) => amount > 0));
