import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, inHome, jsonLines, queryGrove, storedCalls, storedPrompts, writeFile } from '../support/home.ts';
import { FIXTURES } from '../support/transcripts.ts';

const TIME = '2026-06-01T10:00:00Z';
const step = (step_index: number, source: string, type: string, fields: object) => ({
  step_index,
  source,
  type,
  status: 'DONE',
  created_at: TIME,
  ...fields,
});
const asks = (index: number, text: string) =>
  step(index, 'USER_EXPLICIT', 'USER_INPUT', { content: `<USER_REQUEST>\n${text}\n</USER_REQUEST>` });
const says = (index: number, content: string) => step(index, 'MODEL', 'PLANNER_RESPONSE', { content });
const runsIn = (index: number, folder: string) =>
  step(index, 'MODEL', 'PLANNER_RESPONSE', {
    tool_calls: [{ name: 'run_command', args: { CommandLine: '"ls"', Cwd: JSON.stringify(folder) } }],
  });
const logOf = (id: string, name = 'transcript.jsonl') =>
  inHome('.gemini/antigravity-cli/brain', id, '.system_generated/logs', name);
const write = (id: string, ...steps: object[]) => writeFile(logOf(id), jsonLines(...steps));

test('a session is imported with its title, folder and the results of its calls', async () => {
  cpSync(join(FIXTURES, 'recordings/antigravity/home'), inHome(), { recursive: true });
  writeFile(inHome('.gemini/antigravity-cli/brain/other/task.md'), '# A plan');
  const daemon = await startTestDaemon();
  expect(await daemon.call('import', {})).toMatchObject({ failed: [], unknown_rows: 0, unknown_files: 0 });
  expect(queryGrove('SELECT agent, cwd, title FROM sessions')).toEqual([
    { agent: 'antigravity', cwd: '/home/dev/shop', title: 'Fixing The Cart Total' },
  ]);
  expect(storedCalls()).toEqual([
    [1, 'view_file', '/home/dev/shop/cart.js', 1],
    [1, 'run_command', 'node cart.test.js', 0],
    [1, 'replace_file_content', '/home/dev/shop/cart.js', 1],
    [2, 'run_command', 'node cart.test.js', 1],
  ]);
  expect(column('SELECT output FROM activities WHERE NOT success')).toEqual([
    'The command failed with exit code: 1\nStdout:\nexpected 6, got 3',
  ]);
});

test("a session's folder is the listed one, else where it ran a command, and never Antigravity's own", () => {
  const timestamp = Date.parse(TIME);
  writeFile(
    inHome('.gemini/antigravity-cli/history.jsonl'),
    jsonLines(
      { display: 'Only prompt', timestamp: timestamp - 3_600_000, workspace: '/w/earlier' },
      { display: 'Only prompt', timestamp, workspace: '/w/by-words' },
      { display: 'Second', timestamp, workspace: '/w/by-id', conversationId: 'listed' },
    ),
  );
  const cwdOf = (id: string, ...steps: object[]) => AGENTS.antigravity.transcript.identify(logOf(id), steps)[0].cwd;
  expect(cwdOf('listed', asks(0, 'First'), runsIn(1, '/tmp'))).toBe('/w/by-id');
  expect(cwdOf('short', asks(0, 'Only prompt'))).toBe('/w/by-words');
  const scratch = runsIn(1, inHome('.gemini/antigravity-cli/scratch'));
  expect(cwdOf('unlisted', asks(0, 'Go'), scratch, runsIn(2, '/w/shop'))).toBe('/w/shop');
});

test('the full transcript is read in place of the one that is cut short @slow', async () => {
  write('a1', asks(0, 'Tell me'), says(1, 'Once upon <truncated>'));
  writeFile(logOf('a1', 'transcript_full.jsonl'), jsonLines(asks(0, 'Tell me'), says(1, 'Once upon a time.')));
  await (await startTestDaemon()).call('import', {});
  expect(column('SELECT response FROM prompt_batches')).toEqual(['Once upon a time.']);
});

test('history is followed once it is imported, across a restart, and a session waits for its folder @slow', async () => {
  const first = write('a1', asks(0, 'One'), says(1, 'Done.'));
  const importing = await startTestDaemon();
  await importing.call('import', {});
  appendFileSync(first, jsonLines(asks(2, 'Two')));
  await importing.eventually(storedPrompts, 2000).toEqual(['One', 'Two']);
  await importing.close();

  const waiting = write('a2', asks(0, 'Four'));
  appendFileSync(first, jsonLines(asks(3, 'Three')));
  const daemon = await startTestDaemon();
  await daemon.eventually(storedPrompts, 2000).toEqual(['One', 'Two', 'Three']);
  appendFileSync(waiting, jsonLines(runsIn(1, '/w/shop')));
  await daemon.eventually(() => column("SELECT cwd FROM sessions WHERE id = 'a2'"), 2000).toEqual(['/w/shop']);
});

test.each([
  ['before any import', async () => {}],
  [
    'after importing a copy',
    (daemon) => daemon.call('import', { paths: [writeFile(inHome('copy.jsonl'), jsonLines(asks(0, 'Copy')))] }),
  ],
  [
    'once that is turned off',
    async (daemon) => {
      await daemon.call('import', {});
      await daemon.call('settings_set', { key: 'import.follow', value: false });
    },
  ],
])('history is not followed %s @slow', async (_when, prepare) => {
  const path = write('a1', asks(0, 'One'), says(1, 'Done.'));
  const daemon = await startTestDaemon();
  await prepare(daemon);
  await daemon.call('connect', { agents: ['claude-code'] });
  appendFileSync(path, jsonLines(asks(2, 'Unasked')));
  // A later change that is followed shows that the earlier one has had its chance.
  pastSession('later', ['Later']).write();
  await daemon.eventually(storedPrompts, 2000).toContain('Later');
  expect(storedPrompts()).not.toContain('Unasked');
});
