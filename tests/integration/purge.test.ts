import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { reapplyPurges } from '../../src-main/daemon/upkeep/purge/sweep.ts';
import { projectWithModel } from '../support/code-tasks.ts';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { serveEmbeddings } from '../support/embeddings-server.ts';
import { column, filesHolding, inHome, jsonLines, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha, serveHypha, spawnHypha } from '../support/process.ts';
import { BUILT_INS_OFF, phase, phaseOf, saveSpore } from '../support/tasks.ts';

// Its words are their own stems, so a search of the bytes finds them in the word index too.
const WORDS = ['zq7quokka1', 'zq7lantern2', 'zq7marzipan3'];
const SECRET = `${WORDS[0]}-${WORDS[1]}"${WORDS[2]}`;
const holding = () => filesHolding('zq7');
const paths = () => resolvePaths(process.env);
const SKILL_COPY = () => inHome('.claude/skills/shop-deploy/SKILL.md');

const document = (text: string) => ({
  type: 'document',
  source: { type: 'base64', media_type: 'text/plain', data: Buffer.from(text).toString('base64') },
});

function transcriptOf(id: string, cwd: string) {
  const session = claudeSession(id, { cwd });
  const rows = [
    session.promptRow([{ type: 'text', text: `Read ${SECRET}` }, document(`A note on ${SECRET}`)], `${id}-1`),
    session.callRow(`${id}-call`, `echo ${SECRET}`),
    session.resultRow(`${id}-call`, SECRET),
    session.answerRow(`It says ${SECRET}`),
  ];
  return writeFile(inHome('.claude/projects/shop', `${id}.jsonl`), jsonLines(...rows));
}

/** A home in which the session `leaky` has spread the secret through every feature, beside a session `clean`. */
async function leakyHome() {
  const shop = await projectWithModel({ 'README.md': '# Shop\n' }, { harness: BUILT_INS_OFF });
  const { daemon, root } = shop;
  const embeddings = await serveEmbeddings();
  await shop.call('connect', { agents: ['claude-code'] });
  await shop.call('providers_save', { name: 'vectors', type: 'openai-compatible', base_url: embeddings.url });
  await shop.call('settings_set', { key: 'embeddings.model', value: 'vectors/small' });

  const transcript = transcriptOf('leaky', root);
  const leaky = claudeSession('leaky', { cwd: root, transcript });
  await daemon.send(leaky.prompt(`Read ${SECRET}`, 'leaky-1'), leaky.stop(`It says ${SECRET}`, 'leaky-1'));
  await daemon.eventually(() => column('SELECT count(*) FROM attachments')).toEqual([1]);
  await daemon.send(
    leaky.prompt(`Deploy with ${SECRET}`, 'leaky-2'),
    leaky.tool('long', { turn: 'leaky-2', command: `echo ${'x '.repeat(237)}${SECRET}`, stdout: SECRET }),
    leaky.stop('Deployed', 'leaky-2'),
  );
  await daemon.post(JSON.stringify(leaky.prompt(SECRET)).slice(0, -1));
  await daemon.clock.advance(6 * MINUTE);

  const phases = [
    phase('read', { readOnly: true, fetchConfig: { tool: 'vault_unprocessed', itemField: 'batches' } }),
    {
      name: 'write',
      systemPrompt: 'Write.',
      tools: ['vault_create_spore', 'vault_set_summary'],
      turnBudget: 3,
    },
  ];
  writeFile(
    join(paths().tasks, 'learn.yaml'),
    JSON.stringify({ name: 'learn', triggers: { requireSettledSessions: true }, phases }),
  );
  const run = await shop.run('learn', (_opening, request) =>
    phaseOf(request) === 'read'
      ? {}
      : {
          calls: [
            ['vault_create_spore', saveSpore(`Deploy with ${SECRET}`).calls[0].input as object],
            ['vault_create_spore', saveSpore('Deploy on Tuesdays').calls[0].input as object],
            [
              'vault_set_summary',
              { session_id: 'leaky', title: `About ${SECRET}`, summary: `Deployed with ${SECRET}` },
            ],
          ],
        },
  );
  expect(run.results.filter(({ failed }) => failed)).toEqual([]);
  const skill = {
    name: 'deploy',
    description: 'How to deploy',
    body: `Use ${SECRET}`,
    spore_ids: column('SELECT id FROM spores'),
  };
  await shop.call('skill_approve', { id: (await shop.use(['skill_draft', skill]))[0].id });

  const clean = claudeSession('clean', { cwd: root });
  await daemon.send(clean.start(), clean.prompt('Tidy the basket', 'clean-1'), clean.stop('Tidied', 'clean-1'));
  await daemon.eventually(() => column('SELECT count(*) FROM spore_vectors'), MINUTE).toEqual([2]);
  expect((await shop.call('search', { query: WORDS[1] })).hits).not.toEqual([]);

  daemon.raise({ kind: 'transcript_damaged', key: 'x', message: `Cannot read ${SECRET}`, sessionId: 'leaky' });
  await shop.call('doctor_report', { session: 'leaky' });
  const backup = (await shop.call('backup', {})).path;
  cpSync(backup, inHome('elsewhere'), { recursive: true });
  cpSync(join(backup, 'groves/default/hypha.db'), join(paths().backups, 'by-hand.sqlite'));
  writeFile(join(paths().spool, '.half-written'), JSON.stringify(leaky.prompt(SECRET)));

  for (const place of ['buffer', 'spool', 'set-aside', 'logs', 'reports', 'state.db', 'attachments', 'backups']) {
    expect(holding().join(), place).toContain(`/${place}`);
  }
  expect(column("SELECT count(*) > 0 FROM injection_items WHERE text LIKE '%zq7%'")).toEqual([1]);
  expect(readFileSync(SKILL_COPY(), 'utf8')).toContain(SECRET);
  return { ...shop, transcript, backup, leaky, clean };
}

async function leak(daemon: Pick<TestDaemon, 'send'>, id = 'one', cwd = '/w/shop') {
  const session = claudeSession(id, { cwd });
  await daemon.send(session.prompt(`Use ${SECRET}`, `${id}-1`), session.stop('Done', `${id}-1`));
  return session;
}

describe('purging a home that has used every feature', () => {
  test('a string leaves every byte, the rest stays, and nothing brings it back @slow', async () => {
    const { daemon, call, root, transcript, backup, leaky, use } = await leakyHome();
    const before = holding();
    const preview = await call('purge', { string: SECRET, dry_run: true });
    expect(holding()).toEqual(before);
    expect(preview.rows).toMatchObject({ prompt_batches: 2, activities: 2, spores: 1, skills: 1, sessions: 1 });

    const result = await call('purge', { string: SECRET });
    expect(result).toEqual({ ...preview, dry_run: false });
    expect(result).toMatchObject({ transcripts: [transcript], unreached: [] });
    expect(result.backups).toContain(backup);
    expect(holding()).toEqual([]);
    expect(readFileSync(SKILL_COPY(), 'utf8')).toContain('Use [purged]');
    expect(storedPrompts()).toEqual(['Tidy the basket', 'Read [purged]', 'Deploy with [purged]']);
    const [attachment] = column('SELECT file_name FROM attachments');
    expect(readFileSync(join(paths().groves, 'default/attachments', String(attachment)), 'utf8')).toBe(
      'A note on [purged]',
    );
    expect(column('SELECT content FROM spores JOIN spore_vectors ON spore_id = id')).not.toContain(
      `Deploy with ${SECRET}`,
    );
    expect((await call('search', { query: 'deploy purged' })).hits.map(({ kind }) => kind)).toContain('prompt');

    await daemon.send(leaky.prompt(`Again ${SECRET}`, 'leaky-3'));
    await daemon.post(JSON.stringify(leaky.prompt(SECRET)).slice(0, -1));
    await call('remember', { text: `Mind ${SECRET}` });
    await call('import', { paths: [transcriptOf('later', root)] });
    await daemon
      .eventually(() => column("SELECT user_prompt FROM prompt_batches WHERE session_id = 'later'"))
      .toEqual(['Read [purged]']);
    writeFile(join(root, 'README.md'), `# ${SECRET}\n`);
    expect(JSON.stringify(await use(['canopy_read_file', { file: 'README.md' }]))).toContain('# [purged]');
    await daemon.close();
    expect(holding()).toEqual([]);

    expect(await runHypha(['restore', inHome('elsewhere'), '--yes'])).toMatchObject({ code: 0 });
    expect(storedPrompts()).toContain('Deploy with [purged]');
    expect(holding()).toEqual([]);
  });

  test('a session takes with it all that was made of it, and leaves the other @slow', async () => {
    const { daemon, call, transcript, backup, leaky } = await leakyHome();
    const result = await call('purge', { session: ['leaky'] });
    expect(result).toMatchObject({ rows: { sessions: 1, spores: 2 }, transcripts: [transcript], unreached: [] });
    expect(holding()).toEqual([]);
    expect(existsSync(SKILL_COPY())).toBe(false);
    const kept = new Sqlite(join(backup, 'groves/default/hypha.db'));
    expect(kept.prepare('SELECT id FROM sessions').pluck().all()).toEqual(['clean']);
    kept.close();

    await daemon.send(leaky.prompt(SECRET, 'leaky-3'));
    await call('import', { paths: [transcript] });
    await daemon.close();
    expect(await runHypha(['restore', inHome('elsewhere'), '--yes'])).toMatchObject({ code: 0 });
    expect(storedPrompts()).toEqual(['Tidy the basket']);
    expect(holding()).toEqual([]);
  });

  test('a project leaves not even its folder, and can be captured afresh @slow', async () => {
    const { daemon, call, root } = await leakyHome();
    await call('remember', { text: `My own note on ${SECRET}` });
    await call('backup', {});
    expect(await call('purge', { project: root })).toMatchObject({
      project: root,
      rows: { sessions: 2 },
      unreached: [],
    });
    expect([...holding(), ...filesHolding(root)]).toEqual([]);
    expect(existsSync(SKILL_COPY())).toBe(false);

    await daemon.send(claudeSession('afresh', { cwd: root }).prompt('A new start'));
    await daemon.close();
    reapplyPurges(paths().home);
    expect(storedPrompts()).toEqual(['A new start']);
    expect(await runHypha(['restore', inHome('elsewhere'), '--yes'])).toMatchObject({ code: 0 });
    expect(holding()).toEqual([]);
  });
});

describe('purge', () => {
  test('reaches the backups of a project and a session that were deleted before @slow', async () => {
    const daemon = await startTestDaemon();
    await leak(daemon, 'one', '/w/shop');
    await leak(daemon, 'two', '/w/blog');
    await daemon.call('backup', {});
    await daemon.call('projects_delete', { project: '/w/shop' });
    await daemon.call('sessions_delete', { ids: ['two'] });
    expect((await daemon.call('purge', { project: '/w/shop' })).backups).toHaveLength(1);
    expect(holding()).not.toEqual([]);
    await daemon.call('purge', { session: ['two'] });
    expect(holding()).toEqual([]);
  });

  test("names what it cannot open and the user's own files, and fails", async () => {
    const daemon = await startTestDaemon();
    await leak(daemon);
    const damaged = writeFile(join(paths().backups, 'old/groves/default/hypha.db'), `Once a database ${SECRET}`);
    const archive = writeFile(join(paths().backups, 'old.tar.gz'), gzipSync(SECRET));
    appendFileSync(paths().config, `# ${SECRET}\n`);

    const { code, stdout } = await runHypha(['purge', '--string', SECRET, '--yes']);
    expect(code).toBe(1);
    for (const path of [damaged, archive, paths().config]) expect(stdout).toContain(`${path}: `);
    for (const path of holding()) expect(stdout).toContain(`${path}: It holds the string`);
    expect(holding()).not.toContain(damaged);
    expect((await daemon.alerts()).filter(({ kind }) => kind === 'purge_incomplete')).toHaveLength(2);
  });

  test('asks first, takes the string from standard input, and never prints it @slow', async () => {
    const daemon = await startTestDaemon();
    await leak(daemon);
    const piped = (...flags: string[]) => {
      const { child, finished } = spawnHypha(['purge', '--stdin', ...flags]);
      child.stdin?.end(`${SECRET}\r\n`);
      return finished;
    };
    const unasked = await piped();
    expect(unasked.stderr).toMatch(/Would remove it from 2 rows, 1 file and 0 backups.*Add --yes/s);
    expect(storedPrompts()).toEqual([`Use ${SECRET}`]);
    const done = await piped('--yes');
    expect(done.stdout).toContain('Removed it from 2 rows');
    expect(JSON.stringify([unasked, done])).not.toContain('zq7');
    expect(holding()).toEqual([]);
  });

  test('refuses what is missing, too short, unknown or vital', async () => {
    const daemon = await startTestDaemon();
    await leak(daemon, 'one', '/w/acme-corporation');
    for (const [input, cause] of [
      [{}, 'Name one thing'],
      [{ session: ['one'], string: SECRET }, 'Name one thing'],
      [{ string: ' short  ' }, 'at least 8'],
      [{ session: ['one', 'nobody'] }, 'no session with id "nobody"'],
      [{ project: '/w/nowhere' }, 'knows no project'],
      [{ string: 'acme-corporation' }, 'projects.root'],
      [{ string: 'completed' }, 'prompt_batches.status'],
    ] as const) {
      await expect(daemon.call('purge', input as never)).rejects.toThrow(cause);
    }
    expect(storedPrompts()).toEqual([`Use ${SECRET}`]);
  });

  test('is finished by the next start after a kill @slow', async () => {
    const daemon = await startTestDaemon();
    await leak(daemon);
    await daemon.call('backup', {});
    await daemon.close();
    const buffer = join(paths().buffers, readdirSync(paths().buffers)[0]);
    const { size } = statSync(buffer);

    const served = await serveHypha();
    const grove = new Sqlite(join(paths().groves, 'default/hypha.db'));
    // Holds the purge up half way.
    grove.exec('BEGIN IMMEDIATE');
    const purging = runHypha(['purge', '--string', SECRET, '--yes']);
    await expect.poll(() => readFileSync(buffer, 'utf8'), { timeout: 20_000 }).not.toContain('zq7');
    served.child.kill('SIGKILL');
    await Promise.all([served.finished, purging]);
    grove.close();
    expect(holding().join()).toContain('backups');

    const next = await startTestDaemon();
    await next.eventually(holding).toEqual([]);
    expect(statSync(buffer).size).toBe(size);
    expect(storedPrompts()).toEqual(['Use [purged]']);
  });
});
