import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { needs } from './systems.ts';

/** A path in the test's scratch HOME. */
export const inHome = (...segments: string[]) => join(process.env.HOME as string, ...segments);

export function writeFile(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const jsonLines = (...rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com'];
  // Or each commit would start a second git, to see whether the repository needs tidying.
  const noUpkeep = ['-c', 'maintenance.auto=false'];
  return execFileSync('git', [...identity, ...noUpkeep, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
}

export function makeRepository(path: string) {
  writeFile(join(path, 'README.md'), '# Test\n');
  git(path, 'init', '-b', 'main');
  git(path, 'add', '.');
  git(path, 'commit', '-m', 'Start');
  return path;
}

/** Reads a grove's database as a user would. */
export function queryGrove(sql: string, grove = 'default') {
  const file = join(resolvePaths(process.env).groves, grove, 'hypha.db');
  if (!existsSync(file)) return [];
  const db = new Sqlite(file, { readonly: true });
  try {
    return db.prepare(sql).all() as Record<string, unknown>[];
  } finally {
    db.close();
  }
}

export const column = (sql: string, grove?: string) => queryGrove(sql, grove).map((row) => Object.values(row)[0]);

export const storedPrompts = () => column('SELECT user_prompt FROM prompt_batches ORDER BY session_id, prompt_number');

/** The files of the Hypha home that hold `text`. Another process reads them, so that no lock of ours is dropped. */
export function filesHolding(text: string) {
  const { home } = resolvePaths(process.env);
  try {
    return execFileSync('grep', ['-rlF', '--', text, home], { encoding: 'utf8' }).trim().split('\n');
  } catch (error) {
    if ((error as { status: number }).status === 1) return [];
    throw error;
  }
}

export const spooled = () => readdirSync(resolvePaths(process.env).spool);

export const hookToken = () => readFileSync(resolvePaths(process.env).hookToken, 'utf8').trim();

/** Runs the home's real launcher, as an agent does. */
export function runHook(
  payload: Record<string, unknown>,
  { agent = 'claude-code', event = String(payload.hook_event_name), env = {} } = {},
) {
  needs('a POSIX shell');
  const launcher = join(resolvePaths(process.env).launchers, 'hook');
  return new Promise<string>((resolve, reject) => {
    const args = [agent, event];
    const child = execFile(launcher, args, { env: { PATH: '/usr/bin:/bin', ...env } }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin?.end(JSON.stringify(payload));
  });
}

/** Each turn as its prompt and answer. */
export const storedTurns = () =>
  queryGrove('SELECT user_prompt, response FROM prompt_batches ORDER BY session_id, prompt_number').map(Object.values);

/** Each call as its turn's number, its tool, its summary and whether it succeeded. */
export const storedCalls = () =>
  queryGrove(
    `SELECT prompt_number, tool_name, summary, success FROM activities
     LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id ORDER BY 1, activities.id`,
  ).map(Object.values);
