import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { clone } from './exchange.ts';
import { inHome } from './home.ts';
import { hyphaJson, serveHypha } from './process.ts';

const SKEW = new URL('sync-skew.js', import.meta.url);

/** A machine whose daemon is a process, so that it syncs by itself and can be killed. */
export async function processMachine(name: string) {
  const env = {
    HYPHA_HOME: inHome(`hypha-${name}`),
    HOME: inHome(`home-${name}`),
    NODE_OPTIONS: `--import=${SKEW}`,
    HYPHA_TEST_SKEW_MS: '0',
  };
  const paths = resolvePaths(env);
  const { call } = createLocalClient(paths);
  let served = await serveHypha({ env });

  return {
    name,
    root: clone(`${name}/shop`),
    paths,
    call,
    sync: () => call('sync_now', {}),
    hypha: (...args: string[]) => hyphaJson(args, { env }),
    alerts: async () => (await call('alerts', {})).alerts,

    /** Kills the daemon, lets `meanwhile` happen, and starts it again. */
    async crash(meanwhile?: () => unknown): Promise<void> {
      served.child.kill('SIGKILL');
      await served.finished;
      await meanwhile?.();
      served = await serveHypha({ env });
    },

    /** From its next start. */
    setClockWrongBy(ms: number): void {
      env.HYPHA_TEST_SKEW_MS = String(ms);
    },

    /** Posts each payload as Claude Code's hook does. */
    async send(...payloads: object[]): Promise<void> {
      const headers = { authorization: `Bearer ${readFileSync(paths.hookToken, 'utf8').trim()}` };
      for (const payload of payloads) {
        const init = { method: 'POST', headers, body: JSON.stringify(payload) };
        const response = await fetch(`${served.origin}/events?agent=claude-code`, init);
        if (!response.ok) throw new Error(await response.text());
      }
    },

    query<Row>(sql: string): Row[] {
      const db = new Sqlite(join(paths.groves, 'default/hypha.db'), { readonly: true });
      try {
        return db.prepare(sql).all() as Row[];
      } finally {
        db.close();
      }
    },
  };
}

export type ProcessMachine = Awaited<ReturnType<typeof processMachine>>;
