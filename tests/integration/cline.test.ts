import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { identify, identifyCall } from '../../src-main/cli/mcp/identity.ts';
import { cline } from '../../src-main/daemon/agents/cline/index.ts';
import { scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, queryGrove, writeFile } from '../support/home.ts';
import { FIXTURES } from '../support/transcripts.ts';

const START = Date.UTC(2026, 0, 5);
const ID = `${START}`;

const text = (text: string) => ({ type: 'text', text });
const user = (...content: object[]) => ({ role: 'user', content });
const assistant = (...content: object[]) => ({ role: 'assistant', content });
const use = (id: string, name: string, input: object) => ({ type: 'tool_use', id, name, input });
const result = (id: string, content: unknown, more = {}) => ({
  type: 'tool_result',
  tool_use_id: id,
  content,
  ...more,
});
const typed = (words: string) => text(`<user_input mode="act">${words}</user_input>`);

const writeJson = (path: string, value: unknown) => writeFile(path, JSON.stringify(value, null, 2));
const turns = () =>
  queryGrove('SELECT user_prompt, response FROM prompt_batches ORDER BY prompt_number').map(Object.values);
const calls = () => queryGrove('SELECT summary, success, refused FROM activities ORDER BY id').map(Object.values);
const importAll = async () => (await startTestDaemon()).call('import', {});

function writeSession(messages: object[], { id = ID, version = 1 } = {}) {
  const stem = inHome('.cline/data/sessions', id, id);
  writeJson(`${stem}.json`, { version: 1, session_id: id, cwd: inHome('shop') });
  const timed = messages.map((message, index) => ({ id: `m${index}`, ts: START + 60_000 + index, ...message }));
  writeJson(`${stem}.messages.json`, { version, agent: 'lead', sessionId: id, messages: timed });
  return stem;
}

describe('a session', () => {
  test('is imported with its subagent, and a second import adds nothing @slow', async () => {
    cpSync(join(FIXTURES, 'recordings/cline/sessions'), inHome('.cline/data/sessions'), { recursive: true });
    const { call } = await startTestDaemon();
    expect(await call('import', {})).toMatchObject({ failed: [], unknown_files: 0, unknown_rows: 0 });
    await call('import', {});
    expect(turns()).toHaveLength(4);
    expect(column('SELECT subagent_id IS NOT NULL FROM activities ORDER BY 1')).toEqual([0, 0, 0, 0, 0, 0, 1]);
  });

  test("keeps what was typed, submitted and summarised, and none of Cline's own notices @slow", async () => {
    const image = { type: 'image', mediaType: 'image/png', data: 'iVBORw0KGgo=' };
    const refusal = JSON.stringify({ error: 'Denied -- NOT a tool or system failure. Clarify with user.' });
    const stem = writeSession([
      user(typed('<mode_notice>The user switched modes.</mode_notice>\nShip it'), image),
      { ...user(text('[SYSTEM] This run is not complete.')), metadata: { userRunSpan: 0 } },
      assistant(use('c1', 'run_commands', { commands: ['npm test', { command: 'git', args: ['push'] }] })),
      user(result('c1', refusal, { is_error: true })),
      { ...user(typed('Tag it instead')), metadata: { userRunSpan: 0 } },
      assistant(use('c2', 'submit_and_exit', { summary: 'Tagged.' })),
      user(result('c2', 'Submission recorded (verified): Tagged.', { name: 'submit_and_exit' })),
    ]);
    const metadata = { kind: 'compaction_summary', summary: 'We tagged it.', generatedAt: START + 70_000 };
    writeJson(`${stem}.compaction.json`, { version: 1, messages: [{ ...user(text('Context summary')), metadata }] });
    await importAll();
    expect(turns()).toEqual([
      ['Ship it', null],
      ['Tag it instead', 'Tagged.'],
    ]);
    expect(calls()).toEqual([["npm test\ngit 'push'", 0, 1]]);
    expect(column('SELECT text FROM remarks')).toEqual(['We tagged it.']);
    expect(column('SELECT media_type FROM attachments')).toEqual(['image/png']);
  });

  test('that was forked holds only its own turns @slow', async () => {
    const copied = [{ ...user(typed('One')), id: crypto.randomUUID() }, assistant(text('First.'))];
    const { call } = await startTestDaemon();
    writeSession(copied);
    await call('import', {});
    writeSession([...copied, user(typed('Two')), assistant(text('Second.'))], { id: 'fork' });
    await call('import', {});
    expect(column('SELECT user_prompt FROM prompt_batches ORDER BY id')).toEqual(['One', 'Two']);
  });

  test('of a later version is read and counted, and one that is half written is named @slow', async () => {
    writeSession([user(typed('One'))], { version: 2 });
    const stem = writeSession([user(typed('Two'))], { id: 'torn' });
    writeFile(`${stem}.json`, '{"version":');
    const { unknown_rows, failed } = await importAll();
    expect([unknown_rows, turns()]).toEqual([1, [['One', null]]]);
    expect(failed).toMatchObject([{ message: expect.stringContaining('torn.json is not a whole Cline session') }]);
  });
});

test('a file that is empty while Cline rewrites it is not mistaken for lines, and one that was copied out is known', () => {
  const path = `${writeSession([user(typed('One'))])}.messages.json`;
  cpSync(path, inHome('copy.json'));
  writeFile(path, '');
  expect(cline.transcript.rows(path, ID)).not.toBeNull();
  expect(cline.transcript.identify(inHome('copy.json'), [])).toMatchObject([{ id: ID, partial: false }]);
});

describe('an older task', () => {
  const details = () => text(`<environment_details>\n# Current Working Directory (${inHome('shop')}) Files\n`);
  const EDIT = '------- SEARCH\nprice\n=======\nprice * qty\n+++++++ REPLACE';

  function writeTask(messages: object[], store = inHome('.cline/data')) {
    const folder = join(store, 'tasks', ID);
    writeJson(join(folder, 'api_conversation_history.json'), messages);
    return folder;
  }

  test('with calls in XML gives its prompts, calls and answers, at the times that the panel showed', async () => {
    const inEditor = cline.transcript.folders(process.env).find((folder) => folder.includes('claude-dev'));
    const folder = writeTask(
      [
        user(text('<task>\nFix the total\n</task>'), details()),
        assistant(
          text('<thinking>Use <read_file>.</thinking>Looking.\n<read_file>\n<path>cart.js</path>\n</read_file>'),
        ),
        user(text("[read_file for 'cart.js'] Result:"), text('<feedback>In a file</feedback>'), details()),
        assistant(text(`<replace_in_file>\n<path>cart.js</path>\n<diff>\n${EDIT}\n</diff>\n</replace_in_file>`)),
        user(text("[replace_in_file for 'cart.js'] Result:\nThe content was saved.")),
        assistant(text('<execute_command>\n<command>npm test</command>\n</execute_command>')),
        user(text("[execute_command for 'npm test'] Result:\nCommand executed.\nOutput:\nok")),
        assistant(text('<attempt_completion>\n<result>\nFixed.\n</result>\n</attempt_completion>')),
        user(text('[attempt_completion] Result:\nThe user has provided feedback.\n<feedback>\nPush it\n</feedback>')),
        assistant(text('<execute_command>\n<command>git push</command>\n</execute_command>')),
        user(text("[execute_command for 'git push'] Result:\nThe user denied this operation.")),
      ],
      join(inEditor, '..'),
    );
    writeJson(join(folder, 'ui_messages.json'), [{ ts: START + 5000, conversationHistoryIndex: 7 }]);
    expect(await importAll()).toMatchObject({ failed: [], unknown_files: 0, unknown_rows: 0 });
    expect(turns()).toEqual([
      ['Fix the total', 'Fixed.'],
      ['Push it', null],
    ]);
    expect(calls()).toEqual([
      ['cart.js', 1, 0],
      ['cart.js', 1, 0],
      ['npm test', null, 0],
      ['git push', 0, 1],
    ]);
    const started = column('SELECT started_at FROM prompt_batches ORDER BY prompt_number');
    expect(started).toEqual([START, START + 5000].map((ms) => new Date(ms).toISOString()));
    expect(column('SELECT root FROM projects')).toEqual([inHome('shop')]);
    expect(cline.diffOf('replace_in_file', { diff: EDIT })).toBe('@@\n-price\n+price * qty');
  });

  test("with native calls, carried on in today's store, is one session with each turn once @slow", async () => {
    const older = [
      user(text('<task>\nTest it\n</task>')),
      assistant(use('c1', 'execute_command', { command: 'npm test' })),
      user(result('c1', "[execute_command for 'npm test'] Result:\nCommand failed with exit code 1.")),
      assistant(use('c2', 'attempt_completion', { result: 'It fails.' })),
    ];
    writeTask(older);
    writeJson(inHome('.cline/data/state/taskHistory.json'), [{ id: ID, cwdOnTaskInitialization: inHome('shop') }]);
    const { call } = await startTestDaemon();
    await call('import', {});
    expect(column('SELECT root FROM projects')).toEqual([inHome('shop')]);
    const warning = user(text('Warning: this is a legacy conversation, which means tool names may have changed.'));
    writeSession([...older, warning, user(typed('Mend it')), assistant(text('Mended.'))]);
    await call('import', {});
    expect(turns()).toEqual([
      ['Test it', 'It fails.'],
      ['Mend it', 'Mended.'],
    ]);
    expect([calls(), column('SELECT id FROM sessions')]).toEqual([[['npm test', 0, 0]], [ID]]);
  });
});

test("an MCP call belongs to its session's folder, and never to the one that the server was started in", async () => {
  const { changes } = scratchConnector().connect({ agents: ['cline'] });
  const { default: plugin } = await import(pathToFileURL(changes[0].path).href);
  plugin.setup({}, { session: { sessionId: ID }, cwd: inHome('bank') });
  plugin.setup({}, {});
  const { input } = await plugin.hooks.beforeTool({ toolCall: { toolName: 'hypha__search' }, input: { query: 'tax' } });
  const bridge = identify({}, { agent: 'cline' });
  expect(identifyCall(bridge, input)).toEqual({
    identity: { agent: 'cline', sessionId: ID, cwd: inHome('bank') },
    input: { query: 'tax' },
  });
  expect(identifyCall(bridge, { query: 'tax' }).identity).toEqual({ agent: 'cline' });
});

test('a rule sees every command of a call', () => {
  const call = cline.live.guard.readCall({ toolName: 'run_commands', input: { commands: ['ls', 'git push'] } });
  expect(call.input).toEqual({ command: 'ls\ngit push' });
});

test('the MCP server goes where the variables move the settings', () => {
  const env = { CLINE_DIR: inHome('config'), CLINE_DATA_DIR: inHome('data') };
  scratchConnector({ env }).connect({ agents: ['cline'] });
  expect(readFileSync(inHome('data/settings/cline_mcp_settings.json'), 'utf8')).toContain('"hypha"');
  expect(readFileSync(inHome('config/plugins/hypha.js'), 'utf8')).toContain('beforeRun');
});
