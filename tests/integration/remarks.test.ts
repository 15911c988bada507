import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { sessionFormatters } from '../../src-main/cli/format/sessions.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { type Machine, machine } from '../support/exchange.ts';
import { inHome, jsonLines, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { unpackHome } from '../support/releases/releases.ts';
import { FIXTURES } from '../support/transcripts.ts';

const SESSION = '3bc588d1-ca6e-596c-b790-bccf9d45a18e';
const PATCHING = '019b0000-0000-7000-8000-000000000011';
const REFUSED = "The user doesn't want to proceed with this tool use.";
const refusedWith = (words: string) => `${REFUSED} To tell you how to proceed, the user said:\n${words}`;
const SAID = [
  {
    kind: 'decision',
    text: 'Q: Which broker should carry order events?\nA: JetStream, because legal forbids hosted queues',
  },
  { kind: 'plan', text: '# Plan\n1. Add an outbox table.\n2. Relay it with a poller.' },
  { kind: 'correction', text: 'We only ever install with pnpm, lockfile frozen.' },
];

const remarksOf = ({ sql }: Machine, grove?: string) => sql('SELECT kind, text FROM remarks ORDER BY at, id', grove);

async function withHistory() {
  const a = await machine('a');
  const paths = ['decisions.jsonl', 'rollout-patch.jsonl'].map((name) =>
    writeFile(inHome(name), readFileSync(join(FIXTURES, 'remarks', name), 'utf8')),
  );
  await a.call('import', { paths });
  for (const path of paths) rmSync(path);
  return a;
}

/** A transcript of one turn, with a refused call for each `[tool, input, output]`. */
function refusals(...calls: [string, object, string][]) {
  const { promptRow, callRow } = claudeSession('s1');
  const rows = calls.flatMap(([name, input, content], index) => [
    callRow('', '', { message: { role: 'assistant', content: [{ type: 'tool_use', id: `c${index}`, name, input }] } }),
    promptRow([{ type: 'tool_result', tool_use_id: `c${index}`, content, is_error: true }], 't1'),
  ]);
  const timed = [promptRow('Plan it', 't1'), ...rows].map((row, second) => ({
    ...row,
    timestamp: new Date(Date.UTC(2025, 2, 1, 0, 0, second)).toISOString(),
  }));
  return writeFile(inHome('s1.jsonl'), jsonLines(...timed));
}

test('an answer, a plan, a correction and all files of a patch are shown wherever a session is read', async () => {
  const a = await withHistory();
  const session = await a.call('session', { id: SESSION });
  expect(session.remarks).toMatchObject(SAID.map((said) => ({ ...said, prompt_batch_id: session.batches[0].id })));
  expect(session.batches).toHaveLength(1);
  expect(session.activities.map(({ refused }) => refused)).toEqual([false, false, true]);
  const printed = sessionFormatters.session(session, 0);
  expect(printed).toMatch(/npm install left-pad \(refused\)[\s\S]*Correction\n +We only ever install with pnpm/);

  const { turns } = await a.call('read_session', { session_id: SESSION });
  expect(turns).toMatchObject([
    { remarks: SAID, calls: expect.arrayContaining(['Bash npm install left-pad (refused)']) },
  ]);
  expect((await a.call('session', { id: PATCHING })).activities).toMatchObject([
    { file_path: 'src/cart.ts', file_paths: ['src/cart.ts', 'src/tax.ts'] },
  ]);

  a.sql('UPDATE prompt_batches SET rewound = 1');
  expect((await a.call('read_session', { session_id: SESSION })).turns).toMatchObject([{ rewound: true }]);
  const markdown = await a.export({ format: 'markdown' });
  for (const part of ['(rewound)', '(refused)', '`src/cart.ts`, `src/tax.ts`', ...SAID.map(({ text }) => text)]) {
    expect(markdown).toContain(part);
  }
});

test.each(['hook', 'transcript'])('a call seen twice, by the %s first, has one remark, in its turn', async (first) => {
  const a = await machine('a');
  const output = refusedWith('Use pnpm <private>says Ann</private>');
  const { hook, prompt } = claudeSession('s1');
  const call = { prompt_id: 't1', tool_use_id: 'c0', tool_name: 'Bash', tool_input: { command: 'npm i' } };
  const sources = [
    () => a.send(hook('PostToolUseFailure', { ...call, error: output }), prompt('Plan it', 't1')),
    () => a.call('import', { paths: [refusals(['Bash', call.tool_input, output])] }),
  ];
  for (const deliver of first === 'hook' ? sources : sources.toReversed()) {
    await deliver();
    const { remarks, batches } = await a.call('session', { id: 's1' });
    expect(remarks).toMatchObject([
      { kind: 'correction', prompt_batch_id: batches[0].id, text: expect.stringMatching(/^Use pnpm(?!.*Ann)/) },
    ]);
  }
});

test('a plan is rejected by words or by the next plan, but not by being taken to a fresh session', async () => {
  const a = await machine('a');
  const plans = refusals(
    ['ExitPlanMode', { plan: 'One' }, refusedWith('Too big')],
    ['ExitPlanMode', { plan: 'Two' }, REFUSED],
    ['ExitPlanMode', { plan: 'Three' }, REFUSED],
  );
  await a.call('import', { paths: [plans] });
  expect(remarksOf(a)).toEqual([
    { kind: 'rejected_plan', text: 'One' },
    { kind: 'correction', text: 'Too big' },
    { kind: 'rejected_plan', text: 'Two' },
    { kind: 'plan', text: 'Three' },
  ]);
});

test('a long plan gives way to the words of the user in read_session', async () => {
  const a = await machine('a');
  const words = 'Keep the old table. '.repeat(40).trim();
  await a.call('import', { paths: [refusals(['ExitPlanMode', { plan: 'Step. '.repeat(5000) }, refusedWith(words)])] });
  const [plan, correction] = (await a.call('read_session', { session_id: 's1' })).turns[0].remarks;
  expect(correction.text).toBe(words);
  expect(plan.text.length).toBeLessThan(3000);
});

test('remarks outlive pruned output, also in an export, and an export without them gains them', async () => {
  const a = await withHistory();
  const records = (await a.export())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const older = records.filter(({ type }) => type !== 'remark').map(({ refused: _, files: __, ...record }) => record);
  older.at(-1).records = older.length - 2;
  a.sql('UPDATE activities SET id = id, output = NULL, output_pruned = 1 WHERE success');
  const calls = 'SELECT refused, file_paths FROM activities ORDER BY call_key';

  for (const [name, file] of Object.entries({ older: jsonLines(...older), pruned: await a.export() })) {
    const b = await machine(name);
    for (let time = 0; time < 2; time++) expect(await b.import(file)).toMatchObject({ complete: true, bad_lines: 0 });
    expect(remarksOf(b)).toEqual(SAID);
    expect(b.sql(calls)).toEqual(a.sql(calls));
  }
});

test('remarks move with their project, lose a purged string, and go with their session', async () => {
  const a = await withHistory();
  const { project_id } = (await a.call('session', { id: SESSION })).session;
  await a.call('groves_create', { name: 'work' });
  await a.call('projects_move', { project: project_id, grove: 'work' });
  expect([remarksOf(a), remarksOf(a, 'work')]).toEqual([[], SAID]);
  await a.call('purge', { string: 'JetStream' });
  expect(remarksOf(a, 'work')[0].text).toContain('A: [purged], because');
  await a.call('sessions_delete', { ids: [SESSION] });
  expect(remarksOf(a, 'work')).toEqual([]);
});

test('calls that 0.1.0 stored get their remarks and files after the upgrade, with no transcript', async () => {
  const { paths, clock } = await unpackHome('0.1.0');
  const db = new Sqlite(join(paths.groves, 'default/hypha.db'));
  const { id } = db.prepare("SELECT id FROM sessions WHERE agent = 'claude-code'").get() as { id: string };
  const insert =
    db.prepare(`INSERT INTO activities (session_id, call_key, tool_name, action, summary, success, started_at, mined, input, output)
    VALUES (?, ?, ?, 'edit', '', ?, '2025-03-01T00:00:00.000Z', 1, ?, ?)`);
  db.transaction(() => {
    for (let call = 0; call < 250; call++) insert.run(id, `old-${call}`, 'Edit', 0, '{}', refusedWith(`No ${call}`));
    db.exec(`INSERT INTO sessions (id, project_id, agent, status, started_at, last_event_at)
      SELECT 'patching', project_id, 'codex', 'completed', started_at, last_event_at FROM sessions LIMIT 1`);
    insert.run(
      'patching',
      'old',
      'apply_patch',
      1,
      JSON.stringify({ command: '*** Add File: a\n*** Add File: b' }),
      '',
    );
  })();
  db.close();

  const daemon = await startTestDaemon({ clock });
  const upgraded = new Sqlite(join(paths.groves, 'default/hypha.db'), { readonly: true });
  const value = (sql: string) => upgraded.prepare(sql).pluck().get();
  await expect.poll(() => value('SELECT count(*) FROM call_backlog')).toBe(0);
  expect(value("SELECT file_paths FROM activities WHERE session_id = 'patching'")).toBe('["a","b"]');
  upgraded.close();
  const { remarks, activities } = await daemon.call('session', { id });
  expect([remarks.length, activities.filter(({ refused }) => refused).length]).toEqual([250, 250]);
});
