import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { readChatFile } from '../../src-main/daemon/agents/vscode/chat-file.ts';
import { workspaceOf } from '../../src-main/daemon/agents/vscode/folders.ts';
import { readTranscriptPage } from '../../src-main/daemon/capture/transcripts/page.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { at, chatRequest, userData, workspaceStorage } from '../support/editor-stores.ts';
import {
  column,
  inHome,
  jsonLines,
  makeRepository,
  queryGrove,
  storedCalls,
  storedTurns,
  writeFile,
} from '../support/home.ts';

const FIX = chatRequest('Fix the cart', 'Fixed.', 0, { exitCode: 1 });
const AGAIN = chatRequest('Again', 'It passes.', 60);
const TURNS = [
  ['Fix the cart', 'Fixed.'],
  ['Again', 'It passes.'],
];
const chat = (sessionId: string, ...requests: object[]) => ({ version: 3, sessionId, requests });
const snapshot = (...requests: object[]) => ({ kind: 0, v: chat('v1', ...requests) });
const chatFile = (name: string, folder = inHome('shop')) =>
  join(workspaceStorage('Code', folder), 'chatSessions', name);

test('documents and logs are imported, from windows with and without a folder', async () => {
  const cwd = makeRepository(inHome('shop'));
  const changes = [
    { kind: 2, k: ['requests'], v: [FIX, AGAIN] },
    { kind: 1, k: ['customTitle'], v: 'Cart totals' },
  ];
  writeFile(chatFile('v1.jsonl'), jsonLines(snapshot(), ...changes));
  writeFile(chatFile('v1.json'), JSON.stringify(chat('v1', chatRequest('Taken back', 'Stale.', 30))));
  writeFile(chatFile('unused.json'), JSON.stringify(chat('unused')));
  const plain = { message: { text: 'What is a monad?' }, response: [{ value: 'A pattern.' }] };
  writeFile(
    userData('Code', 'globalStorage/emptyWindowChatSessions/v2.json'),
    JSON.stringify(chat('v2', plain), null, 2),
  );
  const daemon = await startTestDaemon();

  expect(await daemon.call('import', {})).toMatchObject({ failed: [], unknown_rows: 0, unknown_files: 0 });
  expect(queryGrove('SELECT id, cwd, title FROM sessions ORDER BY id')).toMatchObject([
    { id: 'v1', cwd, title: 'Cart totals' },
    { id: 'v2', cwd: null },
  ]);
  expect(storedTurns()).toEqual([...TURNS, ['What is a monad?', 'A pattern.']]);
  expect(queryGrove('SELECT success, output FROM activities ORDER BY id')).toEqual([
    { success: 0, output: 'exit 1' },
    { success: 1, output: 'exit 0' },
  ]);
  expect((await daemon.call('import', {})).added).toEqual({ sessions: 0, prompts: 0, tool_calls: 0 });
});

test('a log is replayed, and a change that does not fit is counted and changes nothing', () => {
  const fitting = [
    { kind: 2, k: ['requests'], v: [{ n: 1 }, { n: 2 }, { n: 3 }] },
    { kind: 2, k: ['requests'], i: 1, v: [{ n: 4, vote: 1 }] },
    { kind: 2, k: ['requests', 0, 'response'], v: ['a'] },
    { kind: 3, k: ['requests', 1, 'vote'] },
  ];
  const unfit = [
    ['__proto__', 'polluted'],
    ['constructor', 'prototype', 'polluted'],
    ['requests', 1e9],
    ['requests', 'length'],
  ];
  const log = jsonLines(snapshot(), ...fitting, ...unfit.map((k) => ({ kind: 1, k, v: 7 })), { kind: 9, k: ['a'] });
  expect(readChatFile(writeFile(chatFile('v1.jsonl'), `${log}{"kind":1,"k":["being`))).toEqual({
    chat: chat('v1', { n: 1, response: ['a'] }, { n: 4 }),
    damagedLines: 5,
  });
  expect({}).not.toHaveProperty('polluted');
});

test('with no rounds, calls are told from what was shown, and an answer keeps the files that it names', () => {
  const uri = { scheme: 'file', path: '/w/cart.js' };
  const shown = (toolId: string, fields = {}) => ({ kind: 'toolInvocationSerialized', toolId, ...fields });
  const response = [
    shown('copilot_readFile', { invocationMessage: { value: 'Reading', uris: { 'file:///w/cart.js': uri } } }),
    shown('run_in_terminal', { isConfirmed: { type: 5 }, toolSpecificData: { commandLine: { original: 'rm -r x' } } }),
    shown('copilot_replaceString'),
    ...[{ value: '\n```\n' }, { kind: 'textEditGroup', uri }, { value: '\n```\n' }],
    ...[{ value: 'I changed ' }, { kind: 'inlineReference', inlineReference: uri }, { value: '.' }],
  ];
  const path = writeFile(inHome('exported.json'), JSON.stringify(chat('v1', { message: { text: 'Go' }, response })));
  const { facts } = readTranscriptPage({ agent: 'vscode', path, sessionId: 'v1', offset: 0, state: null });
  expect(facts).toMatchObject([
    { kind: 'prompt' },
    { name: 'read_file', input: { filePath: '/w/cart.js' } },
    { name: 'run_in_terminal', input: { command: 'rm -r x' }, result: { success: false } },
    { name: 'replace_string_in_file', input: { filePath: '/w/cart.js' } },
    { text: 'I changed `cart.js`.', final: true },
  ]);
});

test('a workspace of several folders is its first', () => {
  const file = writeFile(inHome('all.code-workspace'), '{"folders": [{"path": "shop"}, /* later */ {"path": "b"},]}');
  writeFile(inHome('storage/workspace.json'), JSON.stringify({ workspace: pathToFileURL(file).href }));
  expect(workspaceOf(inHome('storage'))).toBe(inHome('shop'));
});

test('a chat of an unknown shape is refused with the cause', () => {
  const path = writeFile(chatFile('v1.json'), JSON.stringify({ version: 9, turns: [] }));
  expect(() => AGENTS.vscode.transcript.identify(path, [])).toThrow('unknown version');
});

test('a log is followed through a turn that is under way @slow', async () => {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['vscode'] });
  const pending = { ...AGAIN, modelState: { value: 0 }, result: undefined, response: [{ value: 'Let' }] };
  const path = writeFile(chatFile('v1.jsonl'), jsonLines(snapshot(FIX, pending)));
  await daemon.eventually(storedTurns, 2000).toEqual([TURNS[0], ['Again', null]]);
  const ending = ['response', 'result', 'modelState'].map((key) => ({
    kind: 1,
    k: ['requests', 1, key],
    v: AGAIN[key],
  }));
  appendFileSync(path, jsonLines(...ending));
  await daemon.eventually(storedTurns, 2000).toEqual(TURNS);
  expect(storedCalls().map(([turn]) => turn)).toEqual([1, 2]);
  expect(await daemon.alerts()).toEqual([]);
});

describe.each(['first', 'last'])('a chat that is read %s @slow', (order) => {
  /** Imports the chat, and a transcript that has only the turn `AGAIN`. */
  async function importBoth(...requests: object[]) {
    const row = (type: string, second: number, data: object) => ({
      type,
      id: `r${second}`,
      timestamp: at(second),
      data,
    });
    const transcript = writeFile(
      join(workspaceStorage('Code', inHome('shop')), 'GitHub.copilot-chat/transcripts/v1.jsonl'),
      jsonLines(
        row('user.message', 61, { content: 'Again' }),
        row('tool.execution_start', 62, {
          toolCallId: 't',
          toolName: 'run_in_terminal',
          arguments: { command: 'npm test' },
        }),
        row('assistant.message', 63, { content: 'It passes.' }),
      ),
    );
    const paths = [writeFile(chatFile('v1.jsonl'), jsonLines(snapshot(...requests))), transcript];
    const daemon = await startTestDaemon();
    for (const path of order === 'first' ? paths : paths.toReversed()) await daemon.call('import', { paths: [path] });
    expect(column('SELECT id FROM sessions')).toEqual(['v1']);
    expect(storedCalls().map(([turn]) => turn)).toEqual([1, 2]);
  }

  test('gives the turns from before its transcript began', async () => {
    await importBoth(FIX, AGAIN);
    expect(storedTurns()).toEqual(TURNS);
  });

  test('gives an earlier turn that has the same words', async () => {
    await importBoth(chatRequest('Again', 'It fails.', 0), AGAIN);
    expect(storedTurns()).toEqual([['Again', 'It fails.'], TURNS[1]]);
  });

  test('pairs a prompt to a participant with the bare words in the transcript', async () => {
    const addressed = (request: object, words: string) => {
      const parts = ['agent', 'text', 'subcommand', 'text'].map((kind) => ({ kind }));
      return { ...request, message: { text: `@workspace /fix ${words}`, parts } };
    };
    await importBoth(addressed(FIX, 'the cart'), addressed(AGAIN, 'Again'));
    expect(storedTurns()).toEqual([['@workspace /fix the cart', 'Fixed.'], TURNS[1]]);
  });
});
