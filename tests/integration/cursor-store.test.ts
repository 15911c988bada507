import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { at, bubble, cursorStore, workspaceStorage } from '../support/editor-stores.ts';
import {
  column,
  filesHolding,
  inHome,
  jsonLines,
  makeRepository,
  queryGrove,
  storedCalls,
  storedPrompts,
  storedTurns,
  writeFile,
} from '../support/home.ts';

const { asks, says, calls } = bubble;
const runs = (second: number, exitCode = 0) =>
  calls('run_terminal_command_v2', { command: 'npm test' }, { output: `exit ${exitCode}`, exitCode }, second);
const inFolder = (path: string) => ({ workspaceIdentifier: { uri: { scheme: 'file', fsPath: path } } });
const CHAT = [
  ...[asks('Fix the cart', 0), says('Looking.', 1), runs(2, 1), says('Fixed.', 3)],
  ...[asks('Again', 60), runs(61), says('It passes.', 62)],
  ...[asks('Again', 120), runs(121), says('Still does.', 122)],
];
const TURNS = [
  ['Fix the cart', 'Fixed.'],
  ['Again', 'It passes.'],
  ['Again', 'Still does.'],
];

const ATTACHED = '[Image]\n<attached_files>\n<file path="cart.js">total()</file>\n</attached_files>';

/** The first `turns` of the same chat, as Cursor's transcript has them. */
function writeTranscript(turns: number) {
  const row = (role: string, block: object) => ({ role, message: { content: [block] } });
  const rows = TURNS.slice(0, turns).flatMap(([prompt, answer], minute) => [
    row('user', {
      type: 'text',
      text: `<timestamp>Friday, Jan 2, 2026, 10:0${minute} AM (UTC)</timestamp>\n${ATTACHED}\n<user_query>\n${prompt}\n</user_query>`,
    }),
    row('assistant', { type: 'tool_use', name: 'Shell', input: { command: 'npm test' } }),
    row('assistant', { type: 'text', text: answer }),
  ]);
  return writeFile(inHome('.cursor/projects/gone/agent-transcripts/c1/c1.jsonl'), jsonLines(...rows));
}

test('a chat is imported with its failures, once, and nothing else in the store is', async () => {
  const cwd = makeRepository(inHome('shop'));
  const store = cursorStore();
  store.putChat('c1', CHAT, { name: 'Cart totals', subComposerIds: ['helper'], ...inFolder(cwd) });
  store.putChat('helper', [asks('Look around', 61), calls('read_file_v2', { targetFile: 'a.js' }, {}, 61)]);
  store.putChat('unused', []);
  store.put('composerData:cleared', null);
  store.put('cursorAuth/accessToken', 'canary', 'ItemTable');
  const before = [store.file, `${store.file}-wal`].map((file) => readFileSync(file));
  const daemon = await startTestDaemon();

  expect(await daemon.call('import', {})).toMatchObject({ failed: [], unknown_rows: 0, damaged_lines: 0 });
  expect(queryGrove('SELECT id, agent, cwd, title FROM sessions')).toEqual([
    { id: 'c1', agent: 'cursor', cwd, title: 'Cart totals' },
  ]);
  expect(storedTurns()).toEqual(TURNS);
  expect(storedCalls()).toEqual([
    [1, 'Shell', 'npm test', 0],
    [2, 'Shell', 'npm test', 1],
    [2, 'Read', 'a.js', 1],
    [3, 'Shell', 'npm test', 1],
  ]);
  expect((await daemon.call('import', {})).added).toEqual({ sessions: 0, prompts: 0, tool_calls: 0 });
  expect([store.file, `${store.file}-wal`].every((file, index) => readFileSync(file).equals(before[index]))).toBe(true);
  expect(filesHolding('canary')).toEqual([]);
});

test('a chat is placed by its messages or its workspace, in old layouts too', () => {
  const storage = workspaceStorage('Cursor', inHome('listed'));
  const [store, workspace] = [cursorStore(), cursorStore(storage)];
  const own = { workspaceProjectDir: inHome('.cursor/projects/shop') };
  store.putChat('by-uri', [asks('Hi', 0, { ...own, workspaceUris: [pathToFileURL(inHome('my shop')).href] })]);
  store.put('composerData:inline', { conversation: [{ type: 1, bubbleId: 'b', text: 'Hi', ...own }] });
  workspace.put('composer.composerData', { allComposers: [{ composerId: 'inline' }] }, 'ItemTable');
  const tabs = [
    {
      tabId: 'tab',
      bubbles: [
        { type: 'user', text: 'Hi' },
        { type: 'ai', rawText: 'Hello' },
      ],
    },
  ];
  workspace.put('workbench.panel.aichat.view.aichat.chatdata', { tabs }, 'ItemTable');

  const { transcript } = AGENTS.cursor;
  expect([store, workspace].flatMap(({ file }) => transcript.identify(file, []))).toMatchObject([
    { id: 'by-uri', cwd: inHome('my shop') },
    { id: 'inline', cwd: inHome('listed') },
    { id: 'tab', cwd: inHome('listed') },
  ]);
  expect([...transcript.rows(workspace.file, 'tab')]).toMatchObject([{ text: 'Hi' }, { text: 'Hello' }, {}]);
});

test('Cursor can write while a chat is half read, even with no write-ahead log', () => {
  const store = cursorStore(undefined, 'DELETE');
  store.putChat('c1', CHAT);
  const rows = Iterator.from(AGENTS.cursor.transcript.rows(store.file, 'c1'));
  rows.next();
  store.put('bubbleId:c1:b1', says('Written meanwhile', 1));
  expect(rows.toArray()[0]).toMatchObject({ text: 'Written meanwhile' });
});

test('a damaged message or chat is reported, and costs only itself @slow', async () => {
  const store = cursorStore();
  store.putChat('c1', CHAT);
  store.put('bubbleId:c1:b1', '{"type": 2, "te');
  store.put('composerData:c2', '{"composerId');
  const daemon = await startTestDaemon();
  expect(await daemon.call('import', {})).toMatchObject({ damaged_lines: 2 });
  expect(storedTurns()).toEqual(TURNS);
  expect((await daemon.alerts()).map(({ kind }) => kind)).toContain('transcript_damaged');
});

test('a chat of many pages is whole @slow', async () => {
  const long = 'word '.repeat(10_000);
  const turns = Array.from({ length: 60 }, (_, turn) => [`Turn ${turn}`, `${long}${turn}`]);
  cursorStore().putChat(
    'c1',
    turns.flatMap(([prompt, answer], turn) => [asks(prompt, turn), says(answer, turn)]),
  );
  await (await startTestDaemon()).call('import', {});
  expect(storedTurns()).toEqual(turns);
});

test('a store that appears later is followed as it grows, and an edited prompt rewinds the old one @slow', async () => {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['cursor'] });
  const store = cursorStore();
  const fields = { createdAt: Date.now() + 1000, ...inFolder('/w/shop') };
  store.putChat('c1', [asks('Fix the cart', 0), says('Fi', 1)], { ...fields, status: 'generating' });
  await daemon.eventually(storedTurns, 2000).toEqual([['Fix the cart', 'Fi']]);
  store.putChat('c1', CHAT.slice(0, 7), fields);
  await daemon.eventually(storedTurns, 2000).toEqual(TURNS.slice(0, 2));

  store.put('bubbleId:c1:edited', asks('Lint it', 200));
  store.put('composerData:c1', {
    ...fields,
    fullConversationHeadersOnly: ['b0', 'edited'].map((bubbleId) => ({ bubbleId })),
  });
  await daemon
    .eventually(() => column('SELECT rewound FROM prompt_batches ORDER BY prompt_number'), 2000)
    .toEqual([0, 1, 0]);
  expect(await daemon.alerts()).toEqual([]);
});

describe('a chat that is also in a transcript is one session @slow', () => {
  test.each([
    ['the store, then all of the transcript', ['store', 3]],
    ['the transcript, then the store', [3, 'store']],
    ['a transcript that stops early, and the store', [2, 'store']],
    ['each in turn', [1, 'store', 2, 'store', 3, 'store']],
  ])('%s', async (_name, steps) => {
    const store = cursorStore();
    const daemon = await startTestDaemon();
    for (const step of steps) {
      store.putChat('c1', CHAT);
      await daemon.call('import', { paths: [step === 'store' ? store.file : writeTranscript(Number(step))] });
    }
    expect(storedTurns()).toEqual(TURNS);
    expect(storedCalls().map(([turn]) => turn)).toEqual([1, 2, 3]);
    expect(column('SELECT sum(rewound) FROM prompt_batches')).toEqual([0]);
  });

  test('with the folder, times and failures that only the store has', async () => {
    const cwd = makeRepository(inHome('shop'));
    cursorStore().putChat('c1', CHAT, inFolder(cwd));
    writeTranscript(3);
    await (await startTestDaemon()).call('import', {});
    expect(queryGrove('SELECT cwd, started_at FROM sessions')).toEqual([{ cwd, started_at: at(0) }]);
    expect(column('SELECT success FROM activities ORDER BY id')).toEqual([0, 1, 1]);
  });
});

test('what hooks have seen is not stored again @slow', async () => {
  const daemon = await startTestDaemon();
  const hook = (hook_event_name: string, fields: object) =>
    daemon.post(
      { hook_event_name, conversation_id: 'c1', workspace_roots: ['/w'], generation_id: 'g1', ...fields },
      { agent: 'cursor' },
    );
  await hook('beforeSubmitPrompt', { prompt: 'Fix the cart' });
  await hook('postToolUse', { tool_name: 'Shell', tool_use_id: 't1', tool_input: { command: 'npm test' } });
  cursorStore().putChat('c1', CHAT);
  await daemon.call('import', {});
  expect(storedPrompts()).toEqual(TURNS.map(([prompt]) => prompt));
  expect(storedCalls().map(([turn]) => turn)).toEqual([1, 2, 3]);
});

test('a chat in an excluded folder stays out, though it names the folder only when its turn ends @slow', async () => {
  const daemon = await startTestDaemon();
  await daemon.call('settings_set', { key: 'projects.rules', value: [{ path: '/w/diary', exclude: true }] });
  await daemon.call('connect', { agents: ['cursor'] });
  const store = cursorStore();
  const createdAt = Date.now() + 1000;
  for (const [index, fields] of [{ status: 'generating' }, inFolder('/w/diary')].entries()) {
    store.putChat('diary', [asks('Dear diary', 0)], { createdAt, ...fields });
    store.putChat(`shop${index}`, [asks(`Open ${index}`, 0)], { createdAt: createdAt + 1, ...inFolder('/w/shop') });
    await daemon.eventually(storedPrompts, 2000).toContain(`Open ${index}`);
  }
  await daemon.call('import', {});
  expect(filesHolding('Dear diary')).toEqual([]);
});
