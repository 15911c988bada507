import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { geminiCli } from '../../../src-main/daemon/agents/gemini-cli/index.ts';
import { put, scratchConnector } from '../../support/connector.ts';
import { jsonLines, parseRowByRow, quirkFile } from '../../support/parse.ts';
import { FIXTURES, recordedHooks } from '../../support/transcripts.ts';

const RECORDING = join(FIXTURES, 'recordings/gemini-cli');
const expected = JSON.parse(readFileSync(join(RECORDING, 'expected.json'), 'utf8'));
const [, SUBAGENT, MAIN] = expected.files.map((file) => join(RECORDING, file));
const { transcript } = geminiCli;
const quirk = (name) => quirkFile('gemini-cli', name);
const parse = (path) => parseRowByRow('gemini-cli', path);

describe('transcripts', () => {
  test.each([
    'compaction-appended.jsonl',
    'compaction-snapshot.jsonl',
    'injected-context.jsonl',
    'resume.jsonl',
    'rewind.jsonl',
    'single-object.json',
  ])('%s gives what was said, once', (name) => {
    expect(parse(quirk(name)).said).toEqual(['Name a fruit.', 'Pear.', 'Name another.', 'Plum.']);
  });

  test('commands and shell escapes are told from prompts', () => {
    expect(parse(quirk('commands.jsonl')).facts).toMatchObject([
      { text: '/compress', origin: 'command' },
      { text: '!ls -a', origin: 'command' },
      { text: '/etc/hosts is wrong', origin: 'human', attachments: [{ mediaType: 'image/png', base64: 'AAAA' }] },
    ]);
  });

  test('a call fails by its status or its exit code, and not by what it printed', () => {
    const calls = parse(quirk('calls.jsonl')).ofKind('call');
    expect(calls.map(({ key, result }) => [key, result?.success])).toEqual([
      ['a', undefined],
      ['a', false],
      ['b', true],
      ['c', false],
    ]);
  });

  test("a subagent's file is a part of its parent's session, with no prompt of its own", () => {
    expect(transcript.companions(MAIN)).toEqual([SUBAGENT]);
    expect(transcript.identify(SUBAGENT, jsonLines(SUBAGENT))).toMatchObject([
      { id: expected.sessionId, cwd: expected.cwd, partial: true },
    ]);
    expect(parse(SUBAGENT).said).toEqual([]);
  });

  test.each(['orchard', hash('sha256', '/w/orchard')])('projects.json gives the root of the folder %s', (folder) => {
    put(join(homedir(), '.gemini/projects.json'), '{"projects":{"/w/other":"other","/w/orchard":"orchard"}}');
    const path = join(homedir(), '.gemini/tmp', folder, 'chats/session-1.json');
    put(path, readFileSync(quirk('single-object.json')));
    expect(transcript.identify(path, [])).toMatchObject([{ id: '1a2b3c4d-0000', cwd: '/w/orchard' }]);
    expect(transcript.folderOf(path)).toBe(join(homedir(), '.gemini/tmp'));
  });

  test('a file that was copied elsewhere takes its root from what the model was told', () => {
    expect(parse(quirk('injected-context.jsonl')).session.cwd).toBe('/w/orchard');
  });

  test('the stub that a resume leaves is no session', () => {
    const rows = jsonLines(quirk('resume.jsonl'));
    const main = put(join(homedir(), 'chats/session-10-00-1a2b3c4d.jsonl'), readFileSync(quirk('resume.jsonl')));
    const stub = put(join(homedir(), 'chats/session-10-05-1a2b3c4d.jsonl'), `${JSON.stringify(rows[0])}\n`);
    expect(transcript.identify(stub, [rows[0]])).toEqual([]);
    expect(transcript.identify(main, [rows[0]])).toHaveLength(1);
  });

  test('a single object that is cut short is an error that quotes none of it', () => {
    const path = put(join(homedir(), 'cut.json'), readFileSync(quirk('single-object.json'), 'utf8').slice(0, -20));
    expect(() => transcript.rows(path, '')).toThrow(
      /^This Gemini CLI session is not valid JSON; it may have been cut short\.$/,
    );
  });
});

describe('hooks', () => {
  test('never name the stub of a resume, and are all understood', () => {
    const payloads = recordedHooks(RECORDING).map(({ payload }) => payload);
    const hooks = payloads.map((payload) => geminiCli.live.readHook(payload, null));
    expect(new Set(hooks.flatMap((hook) => hook.transcriptPath ?? [])).size).toBe(1);
    expect(hooks.flatMap((hook) => hook.problem ?? [])).toEqual([]);
    expect(payloads.every(geminiCli.live.claims)).toBe(true);
  });

  test('injected context is not taken for typed text', () => {
    const { facts } = geminiCli.live.readHook(
      { session_id: 's', prompt: '<hook_context>x</hook_context>\n\nHi' },
      'BeforeAgent',
    );
    expect(facts).toEqual([{ kind: 'prompt', text: 'Hi', origin: 'human' }]);
  });
});

test('an edit has a diff', () => {
  expect(geminiCli.diffOf('replace', { old_string: 'a', new_string: 'b' })).toBe('@@\n-a\n+b');
});

test('connect writes below GEMINI_CLI_HOME in milliseconds, and says how to trust a folder', () => {
  const env = { GEMINI_CLI_HOME: join(homedir(), 'work') };
  const result = scratchConnector({ env }).connect({ agents: ['gemini-cli'] });
  const settings = JSON.parse(readFileSync(join(homedir(), 'work/.gemini/settings.json'), 'utf8'));
  expect(Object.keys(settings)).toEqual(['hooks', 'mcpServers']);
  expect(settings.hooks.AfterAgent[0].hooks[0].timeout).toBe(10_000);
  expect(JSON.stringify(result)).toContain('/permissions');
  expect(transcript.folders({ ...env, HOME: homedir() })).toEqual(
    ['work/.gemini/tmp', '.gemini/tmp'].map((folder) => join(homedir(), folder)),
  );
});
