import { appendFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { fingerprintOf, fingerprintOfCall } from '../../src-main/daemon/privacy/clean-facts.ts';
import { LEFT_OPEN } from '../../src-main/daemon/privacy/redaction/private-passages.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, filesHolding, inHome, jsonLines, storedPrompts, writeFile } from '../support/home.ts';
import { claudeSession } from '../support/payloads.ts';
import { hyphaJson } from '../support/process.ts';
import { SECRETS } from '../support/redaction-table.ts';
import { unpackHome } from '../support/releases/releases.ts';

const SECRET = 'plum42tree';
const command = (password: string) => `redis-cli -a ${password} ping`;
const said = (password: string) => `Why does PKey<Private> fail in <private>a</private> ${command(password)}`;
const outsideBackups = (text: string) => filesHolding(text).filter((file: string) => !file.includes('backups'));

async function imported(...rows: unknown[]) {
  const daemon = await startTestDaemon();
  writeFile(inHome('s1.jsonl'), jsonLines(...rows));
  await daemon.call('import', { paths: [inHome('s1.jsonl')] });
}

test('no password that its position gives away is stored', async () => {
  const s = claudeSession('s1');
  const commands = SECRETS.filter((sample) => sample.includes('Plum42tree')).map((sample) =>
    sample.replace(/[«»]/g, ''),
  );
  await imported(
    s.promptRow('Log in', 't1'),
    ...commands.flatMap((text, index) => [s.callRow(`c${index}`, text), s.resultRow(`c${index}`, text)]),
  );
  expect(column('SELECT count(*) FROM activities')).toEqual([commands.length]);
  expect(filesHolding('Plum42tree')).toEqual([]);
});

test("a private tag erases only the user's own words, and says so if it is left open", async () => {
  const s = claudeSession('s1');
  const code = 'fn sign(k: &PKey<Private>) fails to compile. How do I pass the keypair?';
  const printed = '<private>true</private>\nUser <private> logged in';
  const answered = (words: string) => `User has answered your questions: "Which?"="${words}`;
  await imported(
    s.promptRow(code, 't1'),
    s.callRow('c1'),
    s.resultRow('c1', printed),
    s.callRow('c2'),
    s.resultRow('c2', answered('<private>Globex".')),
    s.answerRow('It logs <private> in place of a name.'),
    s.promptRow('My pin is <private>Globex and I forgot the closing tag', 't2'),
  );
  expect(storedPrompts()).toEqual([code, `My pin is ${LEFT_OPEN}`]);
  expect(column('SELECT output FROM activities ORDER BY id')).toEqual([printed, answered(LEFT_OPEN)]);
  expect(column('SELECT response FROM prompt_batches')).toContain('It logs <private> in place of a name.');
  expect(filesHolding('Globex')).toEqual([]);
});

/** Writes into a database of 0.1.0 what that release would have let through. */
function plantSecret(folder: string) {
  const db = new Sqlite(join(folder, 'groves/default/hypha.db'));
  db.prepare('UPDATE prompt_batches SET user_prompt = ?, fingerprint = ?').run(
    said(SECRET),
    fingerprintOf(said(SECRET)),
  );
  db.prepare("UPDATE activities SET summary = @text, output = @text, input = json_object('command', @text)").run({
    text: command(SECRET),
  });
  db.prepare("UPDATE spores SET content = content || ' ' || ?").run(command(SECRET));
  db.prepare('UPDATE sessions SET summary = ?').run(command(SECRET));
  db.close();
}

const pending = () => column('SELECT id FROM sessions WHERE unredacted UNION SELECT id FROM projects WHERE unredacted');

test('the upgrade redacts what is stored, and keeps its private tags and its pairing @slow', async () => {
  const { paths, clock } = await unpackHome('0.1.0');
  plantSecret(paths.home);
  const buffer = join(paths.buffers, readdirSync(paths.buffers)[0]);
  const [event] = readFileSync(buffer, 'utf8')
    .split('\n', 1)
    .map((line) => JSON.parse(line));
  const facts = [{ kind: 'prompt', key: 'late', origin: 'human', text: `${command(SECRET)}; ${command('ab1')}` }];
  appendFileSync(buffer, jsonLines({ ...event, id: 'late', facts }));
  writeFile(join(paths.setAside, 'a.json'), JSON.stringify({ payload: JSON.stringify({ command: command(SECRET) }) }));

  const daemon = await startTestDaemon({ clock });
  await daemon.eventually(pending).toEqual([]);
  expect(outsideBackups(SECRET)).toEqual([]);
  const { hits } = await daemon.call('search', { query: 'redis-cli', all: true });
  expect(hits[0].text).toContain(command('[redacted]'));
  const redacted = said('[redacted]');
  expect(column(`SELECT DISTINCT fingerprint FROM prompt_batches WHERE user_prompt = '${redacted}'`)).toEqual([
    fingerprintOf(redacted),
  ]);
  expect(column("SELECT input ->> 'command' FROM activities")).toContain(command('[redacted]'));
  expect(readFileSync(buffer, 'utf8')).toContain(`${command('*')}; ${command('*')}`);
  expect((await daemon.alerts()).filter(({ kind }) => kind === 'job_failed')).toEqual([]);

  await daemon.call('purge', { string: SECRET, dry_run: false });
  expect(filesHolding(SECRET)).toEqual([]);
});

test('a turn that only hooks had seen is not doubled by its transcript once it has been redacted', async () => {
  const s = claudeSession('s1');
  const text = command(SECRET);
  const before = await startTestDaemon();
  await before.send(s.prompt('Ping it'), s.tool(undefined));
  await before.close();
  const db = new Sqlite(join(resolvePaths(process.env).groves, 'default/hypha.db'));
  db.prepare('UPDATE prompt_batches SET user_prompt = ?, fingerprint = ?').run(text, fingerprintOf(text));
  db.prepare('UPDATE activities SET summary = ?, fingerprint = ?').run(text, fingerprintOfCall('Bash', text));
  db.exec('UPDATE sessions SET unredacted = 2');
  db.close();

  const daemon = await startTestDaemon();
  await daemon.eventually(pending).toEqual([]);
  writeFile(inHome('s1.jsonl'), jsonLines(s.promptRow(text), s.callRow('c1', text), s.resultRow('c1')));
  await daemon.call('import', { paths: [inHome('s1.jsonl')] });
  expect(storedPrompts()).toEqual([command('[redacted]')]);
  expect(column('SELECT call_key FROM activities')).toEqual(['c1']);
});

test('a restored older backup is redacted too @slow', async () => {
  const { paths, clock } = await unpackHome('0.1.0');
  const backup = join(paths.backups, readdirSync(paths.backups).sort().reverse()[0]);
  plantSecret(backup);
  rmSync(paths.groves, { recursive: true });
  await hyphaJson(['restore', backup, '--yes']);
  const daemon = await startTestDaemon({ clock });
  await daemon.eventually(pending).toEqual([]);
  expect(storedPrompts()).toContain(said('[redacted]'));
  expect(outsideBackups(SECRET)).toEqual([]);
});
