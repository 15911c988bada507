import { utimesSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { signatureOf } from '../../src-main/daemon/memory/spores/error-signature.ts';
import { recalledBlock } from '../../src-main/daemon/privacy/recalled-block.ts';
import { scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, filesHolding, inHome, jsonLines, makeRepository, spooled, writeFile } from '../support/home.ts';
import { startShop } from '../support/injection.ts';

const MEMORY = 'Stripe webhook signatures must be verified against the raw request body, in verifyWebhook';
const QUESTION = 'Why does verifyWebhook reject the Stripe webhook signatures?';
const ERROR = "Error: Cannot find module 'left-pad'";

function alterGrove(shop, sql) {
  const db = new Sqlite(join(shop.paths.groves, 'default', 'hypha.db'));
  db.exec(sql);
  db.close();
}

async function rememberFix(shop) {
  const { id } = await shop.remember('Install left-pad from the lock file', { type: 'fix' });
  alterGrove(shop, `UPDATE spores SET error_signature = '${signatureOf(ERROR)}' WHERE id = ${id}`);
}

describe('a prompt', () => {
  test('gets a relevant memory once in a session, even across a restart', async () => {
    const shop = await startShop();
    const { id } = await shop.remember(MEMORY);
    const session = shop.session('s');
    expect(await shop.told(session.prompt('Make the logo bigger', 't0'))).toBeNull();
    expect(await shop.told(session.prompt(QUESTION, 't1'))).toContain(`read_spore ${id}] ${MEMORY}`);
    const [batch] = column("SELECT id FROM prompt_batches WHERE turn_id = 't1'");
    expect(await shop.recorded('s')).toMatchObject([{ kind: 'prompt', prompt_batch_id: batch }]);
    await shop.close();
    const restarted = await startTestDaemon({ clock: shop.clock });
    expect(await (await restarted.post(session.prompt(QUESTION, 't2'))).text()).toBe('');
  });

  test('gets nothing that the briefing held, nothing from another project, and nothing as a command', async () => {
    const shop = await startShop();
    await shop.remember(MEMORY);
    const briefed = shop.session('briefed');
    await shop.send(briefed.start());
    expect(await shop.told(briefed.prompt(QUESTION, 't1'))).toBeNull();
    makeRepository(inHome('blog'));
    expect(await shop.told(shop.session('blog', inHome('blog')).prompt(QUESTION, 't1'))).toBeNull();
    expect(await shop.told(shop.session('command').prompt(`/review ${QUESTION}`, 't1'))).toBeNull();
    const withBriefing = shop.session('g').hook('BeforeAgent', { prompt: QUESTION });
    expect((await shop.told(withBriefing, { agent: 'gemini-cli' })).split(MEMORY)).toHaveLength(2);
  });

  test('that is delivered twice is answered once', async () => {
    const shop = await startShop();
    await shop.remember(MEMORY);
    const prompt = shop.session('s').prompt(QUESTION, 't1');
    expect(await shop.told(prompt)).toContain(MEMORY);
    await shop.remember(`${MEMORY}, and only once`);
    expect(await shop.told(prompt)).toBeNull();
  });
});

test('an error that was fixed before brings the fix, once, and for Codex by its output alone', async () => {
  const shop = await startShop();
  await rememberFix(shop);
  const session = shop.session('s');
  const failure = (id, error) => session.hook('PostToolUseFailure', { tool_name: 'Bash', tool_use_id: id, error });
  await shop.send(session.start());
  expect(await shop.told(session.tool('c0', { stdout: ERROR }))).toBeNull();
  expect(await shop.told(failure('c1', 'Error: the disk has no room left'))).toBeNull();
  expect(await shop.reply(failure('c2', `Exit code 1\n${ERROR}`))).toEqual({
    hookSpecificOutput: {
      hookEventName: 'PostToolUseFailure',
      additionalContext: expect.stringContaining('lock file'),
    },
  });
  expect(await shop.told(failure('c3', ERROR))).toBeNull();

  const call = { tool_name: 'Bash', tool_use_id: 'c1', tool_input: { command: 'npm test' }, tool_response: ERROR };
  expect(await shop.told(shop.session('x').hook('PostToolUse', call), { agent: 'codex' })).toContain('lock file');
});

test('a fix that is superseded by a known spore hands its error on to it', async () => {
  const shop = await startShop();
  await rememberFix(shop);
  const [id] = column('SELECT id FROM spores');
  await shop.remember('Use padStart instead');
  await shop.call('supersede', { id, text: 'Use padStart instead' });
  const failure = shop.session('s').hook('PostToolUseFailure', { tool_name: 'Bash', tool_use_id: 'c1', error: ERROR });
  expect(await shop.told(failure)).toContain('padStart');
});

test("OpenCode's plugin adds memory to the message and to a failed command's output", async () => {
  const shop = await startShop();
  await rememberFix(shop);
  const [{ path }] = scratchConnector().connect({ agents: ['opencode'] }).changes;
  const plugin = await (await import(pathToFileURL(path).href)).Hypha({ directory: shop.cwd });
  // On a loaded machine a hook may miss its deadline, so each try is a new session.
  let sessions = 0;
  const converse = async () => {
    const sessionID = `ses_${++sessions}`;
    const parts = [{ id: 'prt_1', type: 'text', text: 'Hello' }];
    await plugin['chat.message']({ sessionID }, { message: { id: 'msg_1' }, parts });
    const result = { output: ERROR, metadata: { exit: 1 } };
    await plugin['tool.execute.after']({ tool: 'bash', sessionID, callID: 'c1', args: { command: 'x' } }, result);
    return { added: parts[1], output: result.output };
  };
  await expect.poll(converse).toMatchObject({
    added: { messageID: 'msg_1', type: 'text', synthetic: true, text: expect.stringContaining('lock file') },
    output: expect.stringMatching(/^Error: Cannot.*<hypha-memory>.*earlier fix/s),
  });
});

describe('the deadline', () => {
  async function spoolStart(shop, sessionId, ageMs) {
    const id = `${sessionId}.claude-code.SessionStart.-.json`;
    const payload = shop.session(sessionId).start();
    const file = join(shop.paths.spool, id);
    writeFile(file, JSON.stringify(payload));
    const writtenAt = new Date(shop.clock.now() - ageMs);
    utimesSync(file, writtenAt, writtenAt);
    return { id, payload };
  }

  test('leaves an event from the spool unanswered, unless its hook then posts it in time', async () => {
    const shop = await startShop();
    await shop.remember(MEMORY);
    const { id, payload } = await spoolStart(shop, 's', 0);
    await shop.eventually(spooled).toEqual([]);
    expect(await shop.recorded('s')).toEqual([]);
    expect(await shop.told(payload, { id })).toContain(MEMORY);
    expect(await shop.told(payload, { id })).toBeNull();
  });

  test('passes for an event that has waited, and three in a row raise an alert until one is in time', async () => {
    const shop = await startShop();
    await shop.remember(MEMORY);
    for (const session of ['a', 'b', 'c']) {
      const { id, payload } = await spoolStart(shop, session, 2000);
      expect(await shop.told(payload, { id })).toBeNull();
      expect(await shop.recorded(session)).toEqual([]);
    }
    expect(await shop.alerts()).toMatchObject([{ kind: 'recall_late' }]);
    expect(await shop.told(shop.session('d').start())).toContain(MEMORY);
    expect(await shop.alerts()).toEqual([]);
  });

  test('passes for a hook that has hung up', async () => {
    const shop = await startShop();
    await shop.remember(MEMORY);
    // So large that it goes to the job thread, which leaves the daemon time to notice.
    const body = JSON.stringify({ ...shop.session('s').start(), padding: 'x'.repeat(600_000) });
    const headers = { authorization: `Bearer ${shop.token}` };
    const posting = request(`${shop.origin}/events?agent=claude-code`, { method: 'POST', headers });
    posting.on('error', () => {}).end(body, () => posting.socket.end());
    await expect.poll(() => shop.log('injection.late')).toMatchObject([{ hung_up: true }]);
    expect(await shop.recorded('s')).toEqual([]);
  });
});

test('a failure to recall is logged and alerted, and the event is still captured', async () => {
  const shop = await startShop();
  await shop.remember(MEMORY);
  alterGrove(shop, 'ALTER TABLE injection_items RENAME TO elsewhere');
  expect(await shop.told(shop.session('s').prompt(QUESTION, 't1'))).toBeNull();
  expect(column('SELECT user_prompt FROM prompt_batches')).toEqual([QUESTION]);
  await expect.poll(() => shop.log('injection.failed')).toHaveLength(1);
  expect(await shop.alerts()).toMatchObject([{ kind: 'recall_failed' }]);
  alterGrove(shop, 'ALTER TABLE elsewhere RENAME TO injection_items');
  expect(await shop.told(shop.session('s').prompt(QUESTION, 't2'))).toContain(MEMORY);
  expect(await shop.alerts()).toEqual([]);
});

test('the record keeps no text of a forgotten spore or a deleted session', async () => {
  const shop = await startShop();
  await shop.finish('old', 'Plan the merger', 'With Initech');
  const { id } = await shop.remember('The door code is swordfish');
  expect(await shop.told(shop.session('s').start())).toMatch(/Initech.*swordfish/s);
  await shop.call('forget', { id });
  await shop.call('sessions_delete', { ids: ['old'] });
  const [{ items }] = await shop.recorded('s');
  expect(items.map((item) => item.text)).toEqual(['(removed)', '(removed)']);
  expect([...filesHolding('swordfish'), ...filesHolding('Initech')]).toEqual([]);
});

describe('what was injected', () => {
  const block = recalledBlock(['The door code is swordfish']);

  test('is not captured from a prompt, a call or an answer', async () => {
    const shop = await startShop();
    const session = shop.session('s');
    await shop.send(
      session.prompt(`${block}\n\nAdd refunds`, 't1'),
      session.tool('c1', { turn: 't1', command: `echo ${block}`, stdout: JSON.stringify({ block }) }),
      session.stop(`Done. ${block}`, 't1'),
    );
    expect(column("SELECT user_prompt || ' / ' || response FROM prompt_batches")).toEqual(['Add refunds / Done.']);
    expect(filesHolding('swordfish')).toEqual([]);
  });

  test('adds nothing when a session holds nothing else, by hook or by import', async () => {
    const shop = await startShop();
    const [live, old] = [shop.session('live'), shop.session('old')];
    await shop.send(live.prompt(block, 't1'), live.stop(block, 't1'), live.end());
    const file = inHome('old.jsonl');
    writeFile(file, jsonLines(old.promptRow(block, 't1'), old.answerRow('So the code is swordfish')));
    await shop.call('import', { paths: [file] });
    expect(column('SELECT id FROM prompt_batches UNION ALL SELECT id FROM spores')).toEqual([]);
    expect(filesHolding('swordfish')).toEqual([]);
    expect(await shop.alerts()).toEqual([]);
  });
});
