import { describe, expect, test } from 'vitest';
import { qwenCode } from '../../../src-main/daemon/agents/qwen-code/index.ts';
import { inHome } from '../../support/home.ts';
import { loadRecording, pager } from '../../support/recordings.ts';
import { SUMMARY } from '../../support/rig/scenarios.ts';

const { transcript, live } = qwenCode;
const chat = () => inHome('.qwen/projects/shop/chats/s.jsonl');

const factsOf = (...rows) => pager(qwenCode, { path: chat(), rows })(Infinity).facts;
const user = (uuid, parentUuid, text, more = {}) => ({
  type: 'user',
  uuid,
  parentUuid,
  message: { parts: [text].flat().map((text) => ({ text })) },
  ...more,
});
const notice = (subtype, systemPayload, more = {}) => ({ type: 'system', uuid: 'n', subtype, systemPayload, ...more });
const hook = (name, fields) =>
  live.readHook({ hook_event_name: name, session_id: 's', transcript_path: chat(), ...fields }, null);

describe('a prompt', () => {
  test.each([
    [['Fix it', '<qwen:user-prompt-submit-context>\nA note\n</qwen:user-prompt-submit-context>'], { text: 'Fix it' }],
    [['<system-reminder>Plan first.</system-reminder>', 'Fix it'], { text: 'Fix it' }],
    [['Read @a.md', '\n--- Content from referenced files ---', 'Secret'], { text: 'Read @a.md' }],
    [['\n[User message received during tool execution]: Use pnpm'], { text: 'Use pnpm', midTurn: true }],
  ])('%j is the same by hook and transcript', (parts, typed) => {
    const expected = [{ kind: 'prompt', origin: 'human', ...typed }];
    expect(hook('UserPromptSubmit', { prompt: parts.join('') }).facts).toEqual(expected);
    expect(factsOf(user('a', null, parts))).toMatchObject(expected);
  });

  test.each(['', '<system-reminder>The date has changed.</system-reminder>'])('is not made of %j', (prompt) => {
    expect(hook('UserPromptSubmit', { prompt }).facts).toEqual([]);
  });

  test("that the client sends is not the user's", () => {
    expect(factsOf(user('a', null, 'Check the build', { subtype: 'cron' }))).toMatchObject([{ origin: 'system' }]);
  });
});

test('a rewind takes back the prompts that grew from its parent, the first included', () => {
  const facts = factsOf(
    user('a', null, 'One'),
    user('b', 'reply-a', 'Two'),
    user('c', 'reply-b', 'Three'),
    notice('rewind', {}, { parentUuid: 'reply-a' }),
    user('d', 'n', 'Four'),
    notice('rewind', {}, { parentUuid: null }),
  );
  expect(facts.flatMap(({ promptKeys }) => promptKeys?.join() ?? [])).toEqual(['b,c', 'a,d']);
});

test('a title and a summary are kept, and a history that was only trimmed is no summary', () => {
  const compacted = (text) => notice('chat_compression', { compressedHistory: [{ parts: [{ text }] }] });
  const facts = factsOf(
    notice('custom_title', { customTitle: 'Cart totals' }),
    compacted('The first prompt'),
    compacted('<state_snapshot>Fixed.</state_snapshot>\n\nResume the prior task using the summary above. Continue.'),
  );
  expect(facts).toMatchObject([
    { kind: 'title', text: 'Cart totals' },
    { remark: 'compaction', text: 'Fixed.' },
  ]);
});

test('the recorded compaction is what the scripted model wrote, without the words that follow it', () => {
  const { facts } = pager(qwenCode, loadRecording(qwenCode).transcripts[0])(Infinity);
  expect(facts.filter(({ kind }) => kind === 'remark')).toMatchObject([{ text: `<summary>${SUMMARY}</summary>` }]);
});

describe('a call', () => {
  test('through tool_call is named as hooks name it', () => {
    const functionCall = { id: 'c', name: 'tool_call', args: { name: 'web_fetch', arguments: { url: 'a' } } };
    expect(factsOf({ type: 'assistant', message: { parts: [{ functionCall }] } })).toMatchObject([
      { key: 'c', name: 'web_fetch', input: { url: 'a' } },
    ]);
  });

  test("of a command has its output without the client's frame, by hook and transcript", () => {
    const { hooks, transcripts } = loadRecording(qwenCode);
    const commands = hooks
      .flatMap(({ event, payload }) => live.readHook(payload, event).facts)
      .filter(({ name }) => name === 'run_shell_command');
    const results = [
      { success: false, output: 'no such test file\nExit Code: 3' },
      { success: true, output: '1 passed' },
    ];
    expect(commands.map(({ result }) => result)).toEqual(results);
    const mined = pager(qwenCode, transcripts[0])(Infinity).facts.filter(({ kind }) => kind === 'result');
    expect(commands.map(({ key }) => mined.find((fact) => fact.key === key).result)).toEqual(results);
  });

  test.each([
    ['.qwen/projects/shop/memory/MEMORY.md', 0],
    ['.qwen/memories/MEMORY.md', 0],
    ['projects/shop/memory/index.ts', 1],
  ])("on %s gives %i facts by hook, since the client's own note-taker fires hooks too", (path, count) => {
    const { facts } = hook('PostToolUse', { tool_name: 'write_file', tool_input: { file_path: inHome(path) } });
    expect(facts).toHaveLength(count);
  });
});

describe('outcomes', () => {
  const outcome = (name, output, success, input = {}) => qwenCode.outcomeOf({ name, input, output, success });

  test('answers are matched to their questions by header', () => {
    const questions = [{ question: 'Which tool?', header: 'Tool' }, { question: 'When?' }];
    const output = 'User has provided the following answers:\n\n**Tool**: pnpm\n**Question 2**: May';
    expect(outcome('ask_user_question', output, true, { questions }).decision).toBe(
      'Q: Which tool?\nA: pnpm\n\nQ: When?\nA: May',
    );
  });

  test('a plan that is turned down is kept, and a refusal that is only quoted is none', () => {
    const turnedDown = 'Plan execution was not approved. Remaining in plan mode.';
    expect(outcome('exit_plan_mode', turnedDown, true, { plan: 'Do it' })).toEqual({ refused: true, plan: 'Do it' });
    const cancelled = '[Operation Cancelled] Reason: User did not allow tool call';
    expect(outcome('edit', cancelled, false)).toEqual({ refused: true });
    expect(outcome('read_file', cancelled, true)).toEqual({});
  });
});

test('history is looked for where either variable moves it', () => {
  const env = { HOME: inHome(), QWEN_HOME: inHome('moved'), QWEN_RUNTIME_DIR: inHome('runtime') };
  expect(transcript.folders(env)).toEqual(['runtime', 'moved', '.qwen'].map((name) => inHome(name, 'projects')));
  expect(transcript.folderOf(chat())).toBe(inHome('.qwen/projects'));
});
