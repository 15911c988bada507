import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, inHome, jsonLines, queryGrove, writeFile } from '../support/home.ts';
import { quirkFile, jsonLines as rowsOf } from '../support/parse.ts';
import { FIXTURES } from '../support/transcripts.ts';

type Daemon = Awaited<ReturnType<typeof startTestDaemon>>;

const fixture = (name: string) => join(FIXTURES, 'misread', `${name}.jsonl`);
const turns = (field: string) => column(`SELECT ${field} FROM prompt_batches ORDER BY session_id, prompt_number`);
const titles = () => column('SELECT title FROM sessions ORDER BY id');
const remarks = () => column("SELECT text FROM remarks WHERE kind = 'compaction'");
const load = (daemon: Daemon, ...paths: string[]) => daemon.call('import', { paths });
const session = (id = 's1') => pastSession(id, [], { home: 'elsewhere' });

async function importFile(path: string) {
  await load(await startTestDaemon(), path);
}

function written(rows: object[], path = inHome('elsewhere', 'session.jsonl')) {
  writeFile(path, jsonLines(...rows));
  return path;
}

describe('answers', () => {
  test('text that closes a turn is its answer, with no stop reason', async () => {
    await importFile(fixture('no-stop-reason'));
    expect(turns('response_source')).toEqual(['final', 'final']);
  });

  test('text before a call or an interruption is none, even if the file once ended with it', async () => {
    const [daemon, s] = [await startTestDaemon(), session()];
    const said = (text: string) => s.answerRow(text, {}, '');
    await load(daemon, written([s.promptRow('One'), said('Looking.')], s.file));
    const interrupted = s.promptRow('[Request interrupted by user]');
    appendFileSync(s.file, jsonLines(s.callRow('c1'), s.promptRow('Two'), said('I think'), interrupted));
    await load(daemon, s.file);
    expect([turns('response'), turns('response_source')]).toEqual([
      ['Looking.', 'I think'],
      ['interim', 'interim'],
    ]);
  });

  test('an answer that opens a transcript is not given to the prompt after it', async () => {
    const s = pastSession('s1', ['One', 'Two']);
    await importFile(written(s.rows.slice(3), s.file));
    expect([turns('user_prompt'), turns('response')]).toEqual([
      [null, 'Two'],
      ['Done: One', 'Done: Two'],
    ]);
  });

  test.each(['AB', 'ABAB', 'ab', 'ABab', 'AaBb', 'aAbB', 'abAB', 'AaB', 'ABa', 'aBb'])(
    'a turn that ends twice keeps both answers once, from hooks (A, B) and the transcript (a, b) as %s',
    async (order) => {
      const [daemon, s] = [await startTestDaemon(), session()];
      const hooks = { ...s.stop('', 't1'), transcript_path: undefined };
      const rows = [s.promptRow('Why?', 't1'), s.answerRow('The timer.\n\nIt runs on.', {}, '')];
      const again = [s.promptRow('Stop hook feedback:\nlint', 't1', { isMeta: true }), s.answerRow('Clean.', {}, '')];
      const steps: Record<string, () => Promise<unknown>> = {
        A: () => daemon.send({ ...hooks, last_assistant_message: 'The timer.\n\nIt runs on.' }),
        B: () => daemon.send({ ...hooks, last_assistant_message: 'Clean.', stop_hook_active: true }),
        a: () => load(daemon, written(rows, s.file)),
        b: () => load(daemon, written([...rows, ...again], s.file)),
      };
      if (order !== 'ab') await daemon.send({ ...s.prompt('Why?', 't1'), transcript_path: undefined });
      for (const step of order) await steps[step]?.();
      expect(turns('response')).toEqual(['The timer.\n\nIt runs on.\n\nClean.']);
    },
  );

  test("Codex's plan is an answer, as is a review's result", async () => {
    const event = (payload: object) => ({ timestamp: '2026-12-02T11:00:00.000Z', type: 'event_msg', payload });
    const location = { absolute_file_path: '/srv/shop/a.ts', line_range: { start: 1, end: 2 } };
    const findings = [{ title: 'Leak', body: 'Close it.', code_location: location }];
    const review = [
      event({ type: 'entered_review_mode', user_facing_hint: 'current changes' }),
      event({ type: 'exited_review_mode', review_output: { overall_explanation: 'One flaw.', findings } }),
      event({ type: 'thread_name_updated', thread_name: 'Gift cards' }),
    ];
    await importFile(written([...rowsOf(fixture('codex-plan')), ...review]));
    expect(queryGrove('SELECT user_prompt, response, response_source FROM prompt_batches')).toMatchObject([
      { response: expect.stringMatching(/^# Voucher ledger.*sweeper\.$/s), response_source: 'final' },
      {
        user_prompt: '/review current changes',
        response: 'One flaw.\n\nReview comment:\n\n- Leak — /srv/shop/a.ts:1-2\n  Close it.',
      },
    ]);
    expect(titles()).toEqual(['Gift cards']);
  });
});

describe('rewinds', () => {
  test.each([
    [fixture('claude-rewind'), [0, 1, 0]],
    [fixture('codex-rollback'), [1, 0]],
    [quirkFile('gemini-cli', 'rewind.jsonl'), [1, 0]],
    [fixture('two-endings'), [0]],
  ])('are marked in %s', async (path, marks) => {
    await importFile(path);
    expect(turns('rewound')).toEqual(marks);
  });

  test('parallel calls, a compaction and a fresh context for a plan are none, but a new first prompt is one', async () => {
    const s = session();
    const link = (uuid: string, parentUuid: string | null) => ({ uuid, parentUuid });
    const rows = [
      s.promptRow('One', 't1', link('p1', null)),
      s.callRow('c1', 'ls', link('a1', 'p1')),
      s.callRow('c2', 'pwd', link('a2', 'a1')),
      s.resultRow('c2', 'ok', link('r2', 'a2')),
      s.resultRow('c1', 'ok', link('r1', 'a1')),
      s.promptRow('Two', 't2', link('p2', 'r1')),
      { type: 'system', subtype: 'compact_boundary', ...link('b', null) },
      s.promptRow('Three', 't3', link('p3', 'b')),
      { type: 'progress', ...link('h', null) },
      s.promptRow('Four', 't4', link('p4', 'h')),
      s.promptRow('Implement the following plan:\n\n# Five', 't5', link('p5', null)),
    ];
    const daemon = await startTestDaemon();
    await load(daemon, written(rows, s.file));
    expect(turns('rewound')).toEqual([0, 0, 0, 0, 0]);
    await load(daemon, written([...rows, s.promptRow('One again', 't6', link('p6', null))], s.file));
    expect(turns('rewound')).toEqual([1, 1, 1, 1, 1, 0]);
  });

  test("OpenCode's undo marks turns until it is redone, and for good once they are erased", async () => {
    const daemon = await startTestDaemon();
    const path = inHome('elsewhere', 'ses_1.json');
    const exported = async (numbers: number[], revert?: object) => {
      const messages = numbers.map((n) => ({
        info: { id: `msg_${n}`, role: 'user', time: { created: 1_700_000_000_000 + n } },
        parts: [{ type: 'text', text: `Prompt ${n}` }],
      }));
      writeFile(path, JSON.stringify({ info: { id: 'ses_1', directory: '/w/shop', revert }, messages }));
      await load(daemon, path);
      return turns('rewound');
    };
    expect(await exported([1, 2], { messageID: 'msg_2' })).toEqual([0, 1]);
    expect(await exported([1, 2])).toEqual([0, 0]);
    expect(await exported([1, 3, 4])).toEqual([0, 1, 0, 0]);
  });
});

test('machine text is not the user’s, by import or by hook', async () => {
  const daemon = await startTestDaemon();
  await load(daemon, fixture('teammates'));
  const s = session();
  await daemon.send(s.prompt('<agent-notification>Done</agent-notification>'), s.prompt('What is <tick> for?'));
  expect(turns('origin')).toEqual(['human', 'system', 'system', 'system', 'human']);
});

test('a prompt of 5 MB keeps both ends and says what was cut, alike by import and by hook', async () => {
  const [daemon, s] = [await startTestDaemon(), session()];
  const prompt = `Start. ${'a log line '.repeat(460_000)}Why does it fail?`;
  await load(daemon, written([s.promptRow(prompt)], s.file));
  await daemon.send(session('s2').prompt(prompt));
  const mark = `\n[truncated by Hypha: ${prompt.length - 1_000_000} characters cut]\n`;
  const kept = prompt.slice(0, 750_000) + mark + prompt.slice(-250_000);
  expect(turns('user_prompt').map((text) => text === kept)).toEqual([true, true]);
});

describe('titles and summaries', () => {
  test.each([
    [['Implement the following plan:\n\n# Cache the basket\n\nSteps'], 'Cache the basket'],
    [
      ['181', '<task-notification>x</task-notification>', 'ja bitte', 'Warum fehlt der Rabatt?'],
      'Warum fehlt der Rabatt?',
    ],
    [['好的', '为什么购物车的总价不对'], '为什么购物车的总价不对'],
    [['181', 'fix tests'], 'fix tests'],
    [['Implement the following plan:\n\n# Plan\n\n## Context\nThe basket is slow'], 'The basket is slow'],
  ])('%j is called %s', async (prompts, title) => {
    await importFile(pastSession('s1', prompts).write().file);
    expect(titles()).toEqual([title]);
  });

  async function importSummarised(rowsWith: (s: ReturnType<typeof session>, words: string) => object[]) {
    const s = session();
    const rows = [
      s.promptRow('Fix the basket total', 't1'),
      ...rowsWith(s, 'It is for <private>Globex</private>'),
      { ...s.promptRow('The user said that it is for Globex', 't3'), isCompactSummary: true },
      { type: 'ai-title', aiTitle: 'Basket for Globex' },
    ];
    await importFile(written(rows, s.file));
  }

  test('a private passage in a prompt comes back in no title or summary', async () => {
    await importSummarised((s, words) => [s.promptRow(words, 't2')]);
    expect(titles()).toEqual(['Fix the basket total']);
    expect(column('SELECT text FROM remarks')).toEqual([]);
  });

  test('a private tag in a result erases no title or summary', async () => {
    await importSummarised((s, words) => [s.callRow('c1', 'ls'), s.resultRow('c1', words)]);
    expect(titles()).toEqual(['Basket for Globex']);
    expect(column('SELECT text FROM remarks')).toEqual(['The user said that it is for Globex']);
  });

  test('a command that does work names the session, and one that does none does not', async () => {
    const cleared = session().promptRow('<command-name>/clear</command-name>');
    const rows = rowsOf(fixture('working-command'));
    await importFile(written([{ ...cleared, sessionId: rows[0].sessionId }, ...rows]));
    expect(titles()).toEqual(['/fix-issue refund emails are sent twice']);
  });

  test("a summary counts only if it is this session's, and gives way to the user's title, redacted", async () => {
    const [daemon, s] = [await startTestDaemon(), pastSession('s1', ['Fix the basket total']).write()];
    const after = async (row: object) => {
      appendFileSync(s.file, jsonLines(row));
      await load(daemon, s.file);
      return titles()[0];
    };
    const summary = (text: string, leafUuid?: string) => ({ type: 'summary', summary: text, leafUuid });
    expect(await after(summary('Other work', 'elsewhere'))).toBe('Fix the basket total');
    expect(await after(summary('Basket totals', s.rows[3]?.uuid))).toBe('Basket totals');
    expect(await after(s.promptRow('And now the footer'))).toBe('Basket totals');
    const named = await after({ type: 'custom-title', customTitle: `Key ghp_${'a1B2'.repeat(9)}` });
    expect(named).toMatch(/^Key (?!.*a1B2)/);
    expect(await after(summary('Later', s.rows[3]?.uuid))).toBe(named);
  });

  test.each(['codex', 'copilot-cli', 'gemini-cli'])("%s's recorded compaction is kept", async (client) => {
    await importFile(join(FIXTURES, 'recordings', client, 'home'));
    expect(remarks()).toEqual([
      'Summary so far: the cart total was fixed to multiply by quantity and the test passes.',
    ]);
    expect(turns('rewound')).not.toContain(1);
  });

  test('a compaction is kept without its boilerplate, and neither it nor a title repeats a withheld turn', async () => {
    const daemon = await startTestDaemon();
    const text = `This session is being continued from a previous conversation.\n\nAnalysis:\nHm.\n\nSummary:\nWe chose UTF-8.

If you need specific details from before compaction, read the transcript.\nPlease continue the conversation from where we left off.`;
    const [open, paused] = [pastSession('a', ['Fix the export']), pastSession('b', ['Fix the import'])];
    await daemon.call('pause', {});
    await daemon.send(paused.prompt('A private matter', 'b-t9'));
    await daemon.call('resume', {});
    paused.rows.push(paused.promptRow('A private matter', 'b-t9'));
    for (const s of [open, paused]) {
      const summaries = [
        s.promptRow(text, undefined, { isCompactSummary: true }),
        { type: 'ai-title', aiTitle: 'UTF' },
      ];
      await load(daemon, written([...s.rows, ...summaries], s.file));
    }
    expect([remarks(), titles()]).toEqual([['We chose UTF-8.'], ['UTF', 'Fix the import']]);
  });
});

test('an upgrade corrects stored turns in place, from the transcript or else from the rows @slow', async () => {
  const names = ['two-endings', 'claude-rewind', 'teammates'];
  const paths = names.map((name) => written(rowsOf(fixture(name)), inHome('elsewhere', `${name}.jsonl`)));
  const first = await startTestDaemon();
  await load(first, ...paths);
  await first.close();
  const stored = () => [titles(), ...['id', 'origin', 'response', 'response_source', 'rewound'].map(turns)];
  const right = stored();

  const db = new Sqlite(inHome('.hypha', 'groves', 'default', 'hypha.db'));
  db.exec(`UPDATE transcripts SET version = 1; UPDATE sessions SET unmended = 1, title = '181';
    UPDATE prompt_batches SET origin = 'human', rewound = 0, response_source = 'interim';
    UPDATE prompt_batches SET response = 'Lint is clean.', response_source = 'final' WHERE response LIKE '%Lint%'`);
  db.close();
  rmSync(paths[2] ?? '');
  await startTestDaemon();
  await expect.poll(stored).toEqual(right);
});
