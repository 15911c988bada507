import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { kilo } from '../../src-main/daemon/agents/kilo/index.ts';
import { identifyFiles } from '../../src-main/daemon/capture/history/scan.ts';
import { put, scratchConnector } from '../support/connector.ts';
import { inHome, spooled } from '../support/home.ts';

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

test.each([
  ['.local/share/kilo/kilo.db', 'todo', 'kilo'],
  ['.local/share/kilo/opencode-dev.db', 'todo', 'kilo'],
  ['.local/share/opencode/opencode.db', 'todo', 'opencode'],
  ['copy.db', 'kilo_board', 'kilo'],
  ['copy.db', 'todo', 'opencode'],
])("%s, with the table %s, is %s's", (name, table, agent) => {
  const path = put(inHome(name), '');
  new Sqlite(path)
    .exec(`CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
      CREATE TABLE message (session_id, time_updated);
      CREATE TABLE part (session_id);
      CREATE TABLE ${table} (id);
      INSERT INTO session VALUES ('ses_1', NULL, '/w/shop', 1, 1)`)
    .close();
  for (const likely of ['kilo', 'opencode'] as const)
    expect(identifyFiles({ paths: [path], likely })).toMatchObject([{ agent, sessions: [{ id: 'ses_1' }] }]);
});

test("settings that Hypha makes keep Kilo from allowing every command, and the user's own get only the server", () => {
  const { connect, disconnect } = scratchConnector();
  const settings = inHome('.config/kilo/kilo.json');
  connect({ agents: ['kilo'] });
  expect(readJson(settings).permission).toEqual({ bash: {} });
  disconnect({ agents: ['kilo'] });
  put(settings, '{ "model": "mine" }');
  connect({ agents: ['kilo'] });
  expect(Object.keys(readJson(settings))).toEqual(['model', 'mcp']);
});

test("a background process is a command, and Kilo's own tools are no MCP server's", () => {
  const started = kilo.describeCall('background_process', { action: 'start', command: 'npm run dev' });
  expect(started).toMatchObject({ action: 'shell', summary: 'npm run dev' });
  const actions = ['background_process', 'kilo_local_recall', 'hypha_search'].map(
    (name) => kilo.describeCall(name, { action: 'list' }).action,
  );
  expect(actions).toEqual(['other', 'search', 'mcp']);
});

test("the plugin reports as Kilo, and names Kilo's database", async () => {
  const { connect, paths } = scratchConnector();
  const [{ path }] = connect({ agents: ['kilo'] }).changes;
  const database = put(inHome('.local/share/kilo/kilo.db'), '');
  const plugin = await (await import(pathToFileURL(path).href)).Hypha({ directory: inHome('shop') });
  await plugin['chat.message']({ sessionID: 's' }, { message: { id: 'm' }, parts: [{ type: 'text', text: 'Hello' }] });
  await expect.poll(spooled).toEqual([expect.stringMatching(/^[^.].*\.kilo\.chat-message\./)]);
  expect(readJson(join(paths.spool, spooled()[0]))).toMatchObject({ database });
});
