import { hash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, filesHolding, inHome, jsonLines, makeRepository, storedPrompts, writeFile } from '../support/home.ts';
import { callAs } from '../support/memory-calls.ts';
import { claudeSession } from '../support/payloads.ts';

type Past = ReturnType<typeof pastSession>;

const idOf = (text: string) => hash('sha1', text);

async function connectedDaemon() {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['claude-code'] });
  return daemon;
}

/** A turn as a running client has it: rows in the transcript, and a hook before and after. */
async function takeTurn(daemon: TestDaemon, session: Past, prompt: string) {
  await daemon.clock.advance(1000);
  const at = { timestamp: new Date(daemon.clock.now()).toISOString() };
  appendFileSync(
    session.file,
    jsonLines(session.promptRow(prompt, idOf(prompt), at), session.answerRow(`Read: ${prompt}`, at)),
  );
  await daemon.send(session.prompt(prompt, idOf(prompt)), session.stop(undefined, idOf(prompt)));
  await daemon.clock.advance(1000);
}

const answers = () => column('SELECT response FROM prompt_batches ORDER BY started_at');
const promptsOf = async (daemon: TestDaemon, id: string) =>
  (await daemon.call('session', { id })).batches.map((batch) => batch.user_prompt);

describe('a project that is left out', () => {
  const diary = () => pastSession('diary', ['Quokka'], { cwd: '/w/diary' }).write();

  test('loses what was picked up before the first choice, until it is imported', async () => {
    const daemon = await connectedDaemon();
    await takeTurn(daemon, diary(), 'Wombat');
    await daemon.eventually(storedPrompts).toContain('Quokka');
    expect(await daemon.call('import', { leave_out: ['/w/diary'] })).toMatchObject({ withheld: 1 });
    await daemon.clock.advance(10_000);
    expect([...filesHolding('Quokka'), ...filesHolding('Wombat')]).toEqual([]);

    await daemon.call('import', {});
    await daemon.call('import', { leave_out: ['/w/diary'] });
    expect(await promptsOf(daemon, 'diary')).toEqual(['Quokka', 'Wombat']);
  });

  test('keeps the past of a resumed session out, until it is imported', async () => {
    const session = diary();
    const daemon = await connectedDaemon();
    await daemon.call('import', { leave_out: ['/w/diary'] });
    await takeTurn(daemon, session, 'Today');
    await daemon.eventually(answers, 2000).toEqual(['Read: Today']);
    const { layers } = await daemon.call('doctor', { session: 'diary' });
    expect(layers.filter(({ status }) => status === 'fail').map(({ id }) => id)).not.toContain('transcript');
    expect(filesHolding('Quokka')).toEqual([]);

    expect((await daemon.call('import_preview', {})).projects).toMatchObject([{ new_sessions: 1 }]);
    await daemon.call('import', {});
    expect(await promptsOf(daemon, 'diary')).toEqual(['Quokka', 'Today']);
  });

  test("is the user's own choice to the doctor, who offers no fix", async () => {
    diary();
    const daemon = await connectedDaemon();
    await daemon.call('import', { leave_out: ['/w/diary'] });
    expect((await daemon.call('doctor_sessions', {})).sessions).toMatchObject([{ id: 'diary', capture: 'left_out' }]);
    const { layers } = await daemon.call('doctor', { session: 'diary' });
    expect(layers.filter(({ status }) => status === 'fail')).toMatchObject([
      { cause: 'left_out', summary: expect.stringContaining('Left out by you'), remedy: null },
    ]);
  });
});

test('nothing of a disconnected agent is stored, nor on reconnecting, until it is imported', async () => {
  const daemon = await connectedDaemon();
  const session = pastSession('one', []).write();
  await takeTurn(daemon, session, 'Before');
  await daemon.call('disconnect', { agents: ['claude-code'] });
  await takeTurn(daemon, session, 'Quokka');
  await daemon.call('connect', { agents: ['claude-code'] });
  await takeTurn(daemon, session, 'After');
  await daemon.eventually(answers, 2000).toEqual(['Read: Before', 'Read: After']);
  expect(filesHolding('Quokka')).toEqual([]);

  await daemon.call('import', {});
  expect(await promptsOf(daemon, 'one')).toEqual(['Before', 'Quokka', 'After']);
});

describe('a fix', () => {
  async function repair(daemon: TestDaemon, shop: string, tool_name: string, tool_input: object) {
    const session = claudeSession('one', { cwd: shop });
    const failure = {
      tool_name: 'Bash',
      tool_input: { command: 'npm test' },
      error: 'Exit code 1\nError: connect ECONNREFUSED to the billing database',
    };
    await daemon.send(
      session.prompt('Fix it', 't1'),
      session.hook('PostToolUseFailure', { tool_use_id: 'c1', ...failure }),
      session.hook('PostToolUse', { tool_use_id: 'c2', tool_name, tool_input, tool_response: {} }),
      session.tool('c3', { command: 'npm test' }),
    );
  }
  const edit = (file_path: string) => ({ file_path, old_string: 'HOST=old', new_string: 'HOST=quokka' });
  const cures = () =>
    column('SELECT content FROM spores').map((text) => String(text).replace(/^.*It passed after /s, ''));

  test('quotes no secret file, and nor does a handoff', async () => {
    const [daemon, shop] = [await startTestDaemon(), makeRepository(inHome('shop'))];
    await repair(daemon, shop, 'Edit', edit(join(shop, '.env')));
    await daemon.eventually(cures).toEqual(['edits to .env.']);
    expect((await daemon.call('handoff', { session_id: 'one' })).text).not.toContain('quokka');
  });

  test('quotes no command that wrote to a secret file', async () => {
    const [daemon, shop] = [await startTestDaemon(), makeRepository(inHome('shop'))];
    await repair(daemon, shop, 'Bash', { command: "sed -i 's/old/quokka/' .env" });
    await daemon.eventually(cures).toEqual(['a command that changed .env']);
  });

  test('that is stored is mended when the folder that it quotes is excluded', async () => {
    const [daemon, shop, other] = [
      await startTestDaemon(),
      makeRepository(inHome('shop')),
      makeRepository(inHome('other')),
    ];
    await repair(daemon, shop, 'Edit', edit(join(other, 'app.toml')));
    await daemon.eventually(cures).toEqual([expect.stringContaining('quokka')]);
    await daemon.call('projects_exclude', { project: other });
    await daemon.eventually(cures).toEqual(['edits to an excluded file.']);
  });
});

test('an excluded project is exported only when asked for, and no agent reads it by id', async () => {
  const [shop, diary] = [makeRepository(inHome('shop')), makeRepository(inHome('diary'))];
  pastSession('shop', ['Footer'], { cwd: shop }).write();
  pastSession('diary', ['Quokka'], { cwd: diary }).write();
  writeFile(inHome('.hypha', 'config.toml'), '[mcp]\nopen_groves = ["default"]\n');
  const daemon = await startTestDaemon();
  await daemon.call('import', {});
  await daemon.call('projects_exclude', { project: diary });

  const whole = await daemon.call('export', {});
  expect(whole).toMatchObject({ excluded_projects: 1, text: expect.stringContaining('Footer') });
  expect(whole.text).not.toMatch(/Quokka|diary/);
  for (const asked of [{ include_excluded: true }, { project: diary }, { session: 'diary' }])
    expect((await daemon.call('export', asked)).text).toContain('Quokka');
  for (const cwd of [shop, diary])
    for (const operation of ['handoff', 'read_session'] as const)
      await expect(callAs(daemon, { cwd, agent: true })(operation, { session_id: 'diary' })).rejects.toThrow(
        /outside|excluded/,
      );
});

describe('a turn in an excluded folder', () => {
  const timestamp = '2025-03-01T00:00:00.000Z';
  const turns = [
    ['/w/shop', 'Footer'],
    ['/w/other', 'Globex'],
    ['/w/shop', 'Header'],
  ] as const;
  const excludeOther = () =>
    writeFile(inHome('.hypha', 'config.toml'), '[[projects.rules]]\npath = "/w/other"\nexclude = true\n');
  const writers = {
    'claude-code'() {
      const session = pastSession('one', []);
      const rows = turns.flatMap(([cwd, text]) => [
        session.promptRow(text, idOf(text), { cwd, timestamp }),
        session.callRow(idOf(`call ${text}`), `cat ${text}`, { cwd, timestamp }),
        session.answerRow(`Read: ${text}`, { cwd, timestamp }),
      ]);
      writeFile(session.file, jsonLines(...rows));
    },
    codex() {
      const rows = turns.flatMap(([cwd, message], turn) => [
        { timestamp, type: 'turn_context', payload: { turn_id: `t${turn}`, cwd } },
        { timestamp, type: 'event_msg', payload: { type: 'user_message', message } },
      ]);
      const header = { timestamp, type: 'session_meta', payload: { id: 'one', timestamp, cwd: '/w/shop' } };
      writeFile(inHome('.codex', 'sessions', 'rollout-one.jsonl'), jsonLines(header, ...rows));
    },
    'copilot-cli'() {
      const rows = turns.flatMap(([cwd, content]) => [
        { timestamp, type: 'session.context_changed', data: { cwd } },
        { timestamp, id: idOf(content), type: 'user.message', data: { content } },
      ]);
      const header = { timestamp, type: 'session.start', data: { sessionId: 'one', context: { cwd: '/w/shop' } } };
      writeFile(inHome('.copilot', 'session-state', 'one', 'events.jsonl'), jsonLines(header, ...rows));
    },
  };

  test.for(Object.entries(writers))('stays out of an import of %s', async ([, write]) => {
    write();
    excludeOther();
    const daemon = await startTestDaemon();
    await daemon.call('import', {});
    expect(await promptsOf(daemon, 'one')).toEqual(['Footer', 'Header']);
    expect(filesHolding('Globex')).toEqual([]);
  });

  /** A home in which an older release has stored all three turns, and /w/other is excluded from `since` on. */
  async function upgraded(since: string) {
    writers['claude-code']();
    const first = await startTestDaemon();
    await first.call('import', {});
    await first.call('settings_set', { key: 'projects.rules', value: [{ path: '/w/other', exclude: true }] });
    await first.close();
    new Sqlite(inHome('.hypha', 'state.db')).exec(`UPDATE rule_history SET since = '${since}'`).close();
    const grove = new Sqlite(inHome('.hypha', 'groves', 'default', 'hypha.db'));
    grove.exec('UPDATE transcripts SET version = 1').close();

    const daemon = await startTestDaemon();
    await daemon.eventually(() => column('SELECT version > 1 FROM transcripts')).toEqual([1]);
    return daemon;
  }

  test('that an older release stored against the rule goes when its transcript is read again', async () => {
    const daemon = await upgraded('2025-02-01T00:00:00.000Z');
    expect(await promptsOf(daemon, 'one')).toEqual(['Footer', 'Header']);
    expect((await daemon.call('search', { query: 'Globex', all: true })).hits).toEqual([]);
  });

  test('that came before the rule is kept when its transcript is read again', async () => {
    const daemon = await upgraded('2025-04-01T00:00:00.000Z');
    expect(await promptsOf(daemon, 'one')).toEqual(['Footer', 'Globex', 'Header']);
    expect(answers()).toEqual(['Read: Footer', 'Read: Globex', 'Read: Header']);
    expect(column('SELECT summary FROM activities')).toContain('cat Globex');
  });
});
