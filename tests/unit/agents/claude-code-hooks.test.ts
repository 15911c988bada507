import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../../src-main/daemon/agents/agents.ts';
import { CLAUDE_RECORDING, recordedHooks } from '../../support/transcripts.ts';

const claude = AGENTS['claude-code'];
const hook = (name, fields = {}) => claude.live.readHook({ session_id: 's1', hook_event_name: name, ...fields }, null);

describe('hooks', () => {
  test("a recorded session gives the script's prompts, answers and calls, once each", () => {
    const { turns } = JSON.parse(readFileSync(join(CLAUDE_RECORDING, 'expected.json'), 'utf8'));
    const events = recordedHooks(CLAUDE_RECORDING).map(({ payload, event }) => claude.live.readHook(payload, event));
    const facts = (kind) => events.flatMap((event) => event.facts).filter((fact) => fact.kind === kind);

    expect(events.filter((event) => event.problem)).toEqual([]);
    expect(facts('prompt').map((fact) => fact.text)).toEqual(turns.flatMap((turn) => turn.prompt ?? []));
    expect(facts('answer').map((fact) => fact.text)).toEqual(turns.flatMap((turn) => turn.finalAnswer ?? []));
    expect(
      facts('call')
        .map((call) => [call.key, call.result.success, Boolean(call.subagentId)])
        .sort(),
    ).toEqual(
      turns
        .flatMap((turn) => turn.toolCalls)
        .map((call) => [call.modelCallId, !call.failed, call.agent !== 'main'])
        .sort(),
    );
  });

  test.each([
    ['Fix it  \n', 'Fix it  \n', 'human'],
    ['/usr/bin/env is missing', '/usr/bin/env is missing', 'human'],
    ['<ide_opened_file>a.ts</ide_opened_file>\nWhy?', 'Why?', 'human'],
    ['/team:review   12 ', '/team:review 12', 'command'],
    ['! ls', '!ls', 'command'],
    ['<task-notification>done</task-notification>', '<task-notification>done</task-notification>', 'system'],
  ])('the prompt %j is %j, of origin %s', (prompt, text, origin) => {
    expect(hook('UserPromptSubmit', { prompt }).facts).toEqual([{ kind: 'prompt', text, origin }]);
  });

  test('the stop route names the event when the payload does not', () => {
    const event = claude.live.readHook({ session_id: 's1', last_assistant_message: 'Done.' }, 'stop');
    expect(event).toMatchObject({ name: 'Stop', type: 'stop', facts: [{ kind: 'answer', text: 'Done.' }] });
  });

  test.each([
    ['Teleport', {}, /Unknown .* "Teleport"/],
    ['constructor', {}, /Unknown/],
    ['API_KEY=hunter2', {}, /Unknown .* "unnamed"/],
    [undefined, {}, /no "hook_event_name"/],
    ['UserPromptSubmit', { prompt: 7 }, /Malformed UserPromptSubmit.*prompt/],
    ['PostToolUse', { tool_input: {} }, /Malformed PostToolUse.*tool_name/],
  ])('the event %s with %j keeps its session and names its problem', (name, fields, problem) => {
    expect(hook(name, fields)).toMatchObject({ sessionId: 's1', facts: [], problem: expect.stringMatching(problem) });
  });

  test('a payload with no session is refused', () => {
    expect(() => claude.live.readHook([], 'Stop')).toThrow(/JSON object/);
    expect(() => claude.live.readHook({ session_id: 4 }, 'Stop')).toThrow(/session_id/);
  });

  const picture = 'iVBOR'.repeat(100);
  test.each([
    [{ stdout: '\u001b[32mok\u001b[0m', stderr: 'warning' }, 'ok\nwarning'],
    [{ type: 'text', file: { content: 'line' } }, 'line'],
    [{ type: 'create', filePath: '/a', content: 'x', structuredPatch: [] }, 'Created /a'],
    [{ filenames: ['a', 'b'] }, 'a\nb'],
    [{ type: 'image', file: { base64: picture } }, '[image]'],
    [{ stdout: `data:image/png;base64,${picture}`, isImage: true }, '[image]'],
    [
      [
        { type: 'text', text: 'Shot' },
        { type: 'image', data: picture },
      ],
      'Shot\n[image]',
    ],
    [`<img src="data:image/png;base64,${picture}">`, '<img src="[image]">'],
    [{ blob: picture }, '{\n  "blob": "[binary data]"\n}'],
    [undefined, ''],
  ])('tool response %# is readable text', (response, output) => {
    const [call] = hook('PostToolUse', { tool_name: 'Any', tool_response: response }).facts;
    expect(call.result).toEqual({ success: true, output });
  });
});

describe('tools', () => {
  test.each([
    ['Read', { file_path: '/a' }, { action: 'read', summary: '/a', filePath: '/a' }],
    ['Bash', { description: 'List', command: 'ls' }, { action: 'shell', summary: 'ls' }],
    ['Grep', { path: '/src', pattern: 'x' }, { action: 'search', summary: 'x' }],
    ['mcp__docs__find', { limit: 2, topic: 'tax' }, { action: 'mcp', summary: 'tax' }],
    ['TodoWrite', { todos: [] }, { action: 'other', summary: '' }],
  ])('%s is described', (name, input, description) => {
    expect(claude.describeCall(name, input)).toEqual(description);
  });

  test('edits have diffs', () => {
    const edit = { old_string: 'a\nb', new_string: 'a\nc' };
    expect(claude.diffOf('Edit', edit)).toBe('@@\n a\n-b\n+c');
    expect(claude.diffOf('MultiEdit', { edits: [edit, edit] })).toBe('@@\n a\n-b\n+c\n@@\n a\n-b\n+c');
    expect(claude.diffOf('Write', { content: 'x\n'.repeat(3000) })).toBe(`@@${'\n+x'.repeat(3000)}`);
    expect(claude.diffOf('Read', edit)).toBeNull();
  });

  test('any input can be described', async () => {
    const keys = fc.constantFrom('file_path', 'command', 'edits', 'content', 'old_string', 'new_string');
    const inputs = fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue()));
    const property = fc.property(fc.constantFrom('Edit', 'MultiEdit', 'Write', 'mcp__a__b'), inputs, (name, input) => {
      expect(claude.describeCall(name, input).summary).toBeTypeOf('string');
      expect(claude.diffOf(name, input) ?? '@@').toMatch(/^@@/);
    });
    await fc.assert(property, { seed: 1 });
  });
});
