import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { opencode } from '../../src-main/daemon/agents/opencode/index.ts';
import { readTranscriptPage } from '../../src-main/daemon/capture/transcripts/page.ts';
import { put, scratchConnector } from '../support/connector.ts';
import { column, inHome, makeRepository, queryGrove, spooled } from '../support/home.ts';
import { serveHypha } from '../support/process.ts';
import { FIXTURES } from '../support/transcripts.ts';

const RECORDING = join(FIXTURES, 'recordings/opencode');
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const script = readJson(join(RECORDING, 'expected.json'));
const [childFile, rootFile] = script.files.map((file) => join(RECORDING, file));
const exported = [readJson(rootFile), readJson(childFile)];
// What OpenCode gave a plugin. The recording's hooks.jsonl is what Hypha's plugin makes of it.
const handlerCalls = readFileSync(join(RECORDING, 'handlers.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const { identify, companions } = opencode.transcript;

const SCRIPTED = {
  prompts: script.turns.map((turn) => turn.prompt),
  answers: script.turns.map((turn) => turn.finalAnswer),
  calls: script.turns.flatMap((turn) => turn.toolCalls).map((call) => [call.modelCallId, !call.failed, call.agent]),
};

function read(path, sessionId = script.sessionId) {
  return readTranscriptPage({ agent: 'opencode', path, sessionId, offset: 0, state: null });
}

function told(facts) {
  const ofKind = (kind) => facts.filter((fact) => fact.kind === kind);
  return {
    prompts: ofKind('prompt').map((fact) => fact.text),
    answers: ofKind('answer').flatMap((fact) => (fact.final ? fact.text : [])),
    calls: ofKind('call').map((call) => [call.key, call.result.success, call.subagentId ? 'subagent' : 'main']),
  };
}

/** The columns that Hypha reads, left open so that the rows are still in the write-ahead log. */
function writeDatabase() {
  const db = new Sqlite(put(inHome('.local/share/opencode/opencode.db'), ''));
  onTestFinished(() => void db.close());
  db.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (id, message_id, session_id, data);`);
  const insert = (table, ...row) => db.prepare(`INSERT INTO ${table} VALUES (${row.map(() => '?')})`).run(row);
  for (const { info: session, messages } of exported) {
    insert('session', session.id, session.parentID, session.directory, session.time.created, session.time.updated);
    for (const { info, parts } of messages) {
      insert('message', info.id, session.id, info.time.created, info.time.created, JSON.stringify(info));
      for (const part of parts) insert('part', part.id, info.id, session.id, JSON.stringify(part));
    }
  }
  return db;
}

function writeStorage() {
  const store = (kind, owner, record) =>
    put(inHome('storage', kind, owner, `${record.id}.json`), JSON.stringify(record, null, 2));
  for (const { info, parts } of exported.flatMap(({ messages }) => messages)) {
    store('message', info.sessionID, info);
    for (const part of parts) store('part', info.id, part);
  }
  return exported.map(({ info }) => store('session', info.projectID, info))[0];
}

describe('history', () => {
  test.each([
    ['the database', () => writeDatabase().name],
    ['an export', () => rootFile],
    ['the storage folders', writeStorage],
  ])('in %s gives the scripted session, with its subagent and its image', (_, write) => {
    const path = write();
    expect(identify(path, [])).toMatchObject([{ id: script.sessionId, cwd: script.cwd }]);
    const pages = [path, ...companions(path)].map((file) => read(file));
    const facts = pages.flatMap((page) => page.facts);
    expect(told(facts)).toEqual(SCRIPTED);
    expect(facts.flatMap((fact) => fact.attachments ?? [])).toMatchObject([{ mediaType: 'image/png' }]);
    expect(facts.find((fact) => fact.subagentId).turnId).toBe(facts.find((fact) => fact.name === 'task').turnId);
    expect(pages.filter((page) => page.unknownRows > 0)).toEqual([]);
  });

  test("takes a subagent's file for a part of its parent, and a stored message for no session", () => {
    expect(identify(childFile, [])).toMatchObject([{ id: script.sessionId, partial: true }]);
    writeStorage();
    const folder = inHome('storage/message', script.sessionId);
    expect(identify(join(folder, readdirSync(folder)[0]), [])).toEqual([]);
  });

  test('gives a session a new revision when its subagent writes, and counts a damaged part', () => {
    const db = writeDatabase();
    const [before] = identify(db.name, []);
    const { info } = exported[1].messages.at(-1);
    db.prepare(`INSERT INTO part VALUES ('prt_z', ?, ?, '{"type":')`).run(info.id, info.sessionID);
    expect(identify(db.name, [])[0].revision).not.toBe(before.revision);
    expect(read(db.name).unknownRows).toBe(1);
    expect(told(read(db.name).facts)).toEqual(SCRIPTED);
  });

  test("leaves a fork's copies, and its title, to its parent for as long as that is there", () => {
    const db = writeDatabase();
    const forkedAt = exported[0].info.time.updated + 1000;
    db.exec(`ALTER TABLE session ADD title;
      INSERT INTO session VALUES ('ses_fork', NULL, '/w/other', ${forkedAt}, ${forkedAt}, 'Cart total (fork #1)');
      INSERT INTO message SELECT id || 'f', 'ses_fork', time_created, time_updated, data FROM message WHERE session_id = '${script.sessionId}';
      INSERT INTO part SELECT id || 'f', message_id || 'f', 'ses_fork', data FROM part WHERE session_id = '${script.sessionId}';
      INSERT INTO message VALUES ('msg_own', 'ses_fork', ${forkedAt + 1}, 0, '{"role":"user"}');
      INSERT INTO part VALUES ('prt_own', 'msg_own', 'ses_fork', '{"type":"text","text":"Own"}')`);
    expect(read(db.name, 'ses_fork').facts).toMatchObject([{ kind: 'prompt', text: 'Own' }]);
    expect(told(read(db.name).facts)).toEqual(SCRIPTED);
    db.exec(`DELETE FROM session WHERE id <> 'ses_fork'`);
    expect(told(read(db.name, 'ses_fork').facts).prompts).toEqual([...SCRIPTED.prompts, 'Own']);
  });

  test("leaves another program's files alone, and names an export that was cut short", () => {
    const db = new Sqlite(inHome('other.db')).exec('CREATE TABLE session (id)').close();
    expect(identify(db.name, [])).toBeNull();
    expect(identify(put(inHome('api.json'), '{"info": {"title": "API"}}'), [])).toBeNull();
    const cut = put(inHome('cut.json'), readFileSync(rootFile, 'utf8').slice(0, 3000));
    expect(() => identify(cut, [])).toThrow(/cut\.json is not a whole OpenCode or Kilo session/);
  });

  test('in a list of parts takes no summary for an answer, and no added text for a prompt', () => {
    const page = read(join(FIXTURES, 'transcripts/opencode/compaction.parts.jsonl'));
    expect(told(page.facts)).toEqual({
      prompts: ['Count the crates.'],
      answers: ['There is no list of crates.'],
      calls: [['71', false, 'main']],
    });
    expect(page).toMatchObject({ unknownRows: 1, session: { id: 'compaction', cwd: '/home/dev/depot' } });
  });
});

test("reads OpenCode's payloads as they are", () => {
  const events = handlerCalls
    .filter(({ payload }) => payload.sessionID ?? payload.input?.sessionID)
    .map(({ event, payload }) => opencode.live.readHook(payload, event));
  expect(events.filter((event) => event.problem)).toEqual([]);
  const { prompts, calls } = told(events.flatMap((event) => event.facts));
  expect(prompts).toEqual(SCRIPTED.prompts);
  const outcomes = (list) => Object.fromEntries(list);
  expect(outcomes(calls)).toEqual(outcomes(SCRIPTED.calls));
});

describe('the plugin', () => {
  async function loadPlugin(client) {
    const [{ path }] = scratchConnector().connect({ agents: ['opencode'] }).changes;
    const { Hypha } = await import(pathToFileURL(path).href);
    makeRepository(inHome('shop'));
    return Hypha({ directory: inHome('shop'), client });
  }
  const prompt = [{ sessionID: 'ses_1' }, { message: { id: 'msg_1' }, parts: [{ type: 'text', text: 'Hello' }] }];

  test('files the recording, and its subagent, under one session @slow', async () => {
    await serveHypha();
    const plugin = await loadPlugin(undefined);
    for (const { event, payload } of handlerCalls) {
      if (event.startsWith('event:')) await plugin.event({ event: { type: event.slice(6), properties: payload } });
      else await plugin[event]?.(payload.input, payload.output);
    }
    const stored = () => ({
      prompts: column('SELECT user_prompt FROM prompt_batches ORDER BY prompt_number'),
      answers: column('SELECT response FROM prompt_batches ORDER BY prompt_number'),
      calls: queryGrove('SELECT * FROM activities ORDER BY call_key').map((row) => [
        row.call_key,
        row.success === 1,
        row.subagent_id ? 'subagent' : 'main',
      ]),
    });
    await expect.poll(stored).toEqual({ ...SCRIPTED, calls: SCRIPTED.calls.toSorted() });
    expect(queryGrove('SELECT id, worktree FROM sessions')).toEqual([
      { id: script.sessionId, worktree: inHome('shop') },
    ]);
  });

  test("spools a tool that threw under the root of a resumed subagent's session", async () => {
    const get = async ({ path }) => ({ data: { parentID: path.id === 'ses_child' ? 'ses_root' : undefined } });
    const plugin = await loadPlugin({ session: { get } });
    const state = { status: 'error', input: { filePath: 'gone.js' }, error: 'File not found' };
    const part = { type: 'tool', tool: 'read', sessionID: 'ses_child', callID: 'call_1', state };
    await plugin.event({ event: { type: 'message.part.updated', properties: { part } } });
    await expect.poll(spooled).toEqual([expect.stringMatching(/^[^.].*\.opencode\.message-part-updated\./)]);
    expect(opencode.live.readHook(readJson(join(scratchConnector().paths.spool, spooled()[0])), null)).toMatchObject({
      sessionId: 'ses_root',
      facts: [{ subagentId: 'ses_child', result: { success: false, output: 'File not found' } }],
    });
  });

  test("writes to OpenCode's log, and does not throw, when the launcher is gone or an event is odd", async () => {
    const logged = [];
    const app = { log: ({ body }) => logged.push(body.message) };
    const plugin = await loadPlugin({ app, session: { get: async () => ({}) } });
    rmSync(scratchConnector().paths.launchers, { recursive: true });
    await plugin['chat.message'](...prompt);
    await plugin.event({});
    expect(logged).toEqual([expect.stringContaining('ENOENT'), expect.stringContaining('TypeError')]);
  });

  test('lets the agent go on when it is never answered', async () => {
    const plugin = await loadPlugin({ session: { get: () => new Promise(() => {}) } });
    await expect(plugin['chat.message'](...prompt)).resolves.toBeUndefined();
  });
});
