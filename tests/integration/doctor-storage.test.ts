import { execSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkDatabase, databaseTrouble } from '../../src-main/daemon/diagnose/layers/database.ts';
import { checkDispatch } from '../../src-main/daemon/diagnose/layers/dispatch.ts';
import { checkMcp } from '../../src-main/daemon/diagnose/layers/mcp.ts';
import { checkTranscript } from '../../src-main/daemon/diagnose/layers/transcript.ts';
import { findSession, latestSessions } from '../../src-main/daemon/store/capture/inspect.ts';
import { GROVE_MIGRATIONS } from '../../src-main/daemon/store/migrations/index.ts';
import { CHECKOUT } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, makeRepository, storedPrompts } from '../support/home.ts';
import { patient, tamper } from '../support/lower-layers.ts';
import { needs } from '../support/systems.ts';
import { FIXTURES, recordedHooks } from '../support/transcripts.ts';

describe('the dispatch layer', () => {
  test('names a payload that was not understood, with a command that shows why', async () => {
    const { daemon, s, turn, failure } = await patient();
    await turn('one');
    await daemon.post(s.hook('BrandNewEvent', { prompt: 'private words' }));
    const layer = await failure();
    expect(layer).toMatchObject({ id: 'dispatch', cause: 'payload_not_understood' });
    expect(JSON.stringify(layer) + execSync(layer.command)).not.toContain('private words');
    expect(String(execSync(layer.command))).toContain('cause');
  });

  test('shows both sides of a suppressed duplicate, and mining brings the second in', async () => {
    const { daemon, s, append, failure, cure } = await patient();
    await daemon.send(s.prompt('private words'), s.prompt('private words'));
    append(s.promptRow('private words'), s.promptRow('private words'));
    const layer = await failure();
    expect(layer).toMatchObject({ id: 'dispatch', cause: 'suppressed_duplicate' });
    expect(layer.evidence).toEqual([expect.stringMatching(/^Kept.*\d+ bytes/), expect.stringMatching(/^Suppressed/)]);
    expect(String(execSync(layer.command))).toContain('capture.duplicate');
    expect(await cure()).toMatchObject({ applied: ['mine_again'], prompts: 1 });
  });

  test('names a foreign-key failure @slow', async () => {
    const { daemon, s, grove, turn, failure, cure } = await patient();
    await turn('one');
    tamper(grove, `CREATE TRIGGER orphan AFTER INSERT ON prompt_batches BEGIN INSERT INTO fix_calls VALUES (-1); END`);
    await daemon.post(s.prompt('two', 'two'));
    expect(await failure()).toMatchObject({ id: 'dispatch', cause: 'foreign_key_failure' });
    tamper(grove, 'DROP TRIGGER orphan');
    expect(await cure()).toMatchObject({ applied: ['replay_buffer'], prompts: 1 });
  });

  test('says when no event named a folder', async () => {
    const { daemon, failure } = await patient();
    await daemon.send({ session_id: 's1', hook_event_name: 'UserPromptSubmit', prompt: 'Hi', prompt_id: 't' });
    expect(await failure()).toMatchObject({ id: 'dispatch', cause: 'project_unresolved' });
  });
});

describe('the database layer', () => {
  test.each([
    ['session_without_batches', 'DELETE FROM prompt_batches', { prompts: 2, answers: 2 }],
    ['batches_without_session', 'DELETE FROM sessions', { prompts: 0 }],
    ['rows_missing', "DELETE FROM activities WHERE call_key = 'call-one'", { prompts: 0, tool_calls: 1 }],
    ['session_missing', 'PRAGMA foreign_keys = ON; DELETE FROM sessions', { prompts: 2, tool_calls: 2 }],
  ])('finds %s, and a replay doubles nothing', async (cause, sql, recovered) => {
    const { grove, turn, failure, cure } = await patient();
    await turn('one');
    await turn('two');
    tamper(grove, sql);
    expect(await failure()).toMatchObject({ id: 'database', cause, remedy: 'replay_buffer' });
    expect(await cure()).toMatchObject(recovered);
    expect(storedPrompts()).toEqual(['one', 'two']);
    expect(column('SELECT count(*) FROM activities')).toEqual([2]);
  });

  test('moves a session that is under another project, across groves @slow', async () => {
    const { daemon, grove, turn, failure, cure } = await patient();
    await turn('one');
    const other = inHome('blog');
    makeRepository(other);
    await daemon.call('settings_set', { key: 'projects.rules', value: [{ path: other, grove: 'work' }] });
    tamper(grove, `UPDATE sessions SET cwd = '${other}'`);
    expect(await failure()).toMatchObject({ id: 'database', cause: 'wrong_project' });
    expect(await cure()).toMatchObject({ applied: ['move_to_project'], prompts: 0 });
    expect(storedPrompts()).toEqual([]);
    expect(column('SELECT user_prompt FROM prompt_batches', 'work')).toEqual(['one']);
  });

  test('mends a registry that has lost the session', async () => {
    const { daemon, turn, failure, cure } = await patient();
    await turn('one');
    tamper(daemon.paths.stateDb, 'DELETE FROM session_routes');
    expect(await failure()).toMatchObject({ id: 'database', cause: 'registry_disagrees' });
    expect(await cure()).toMatchObject({ applied: ['move_to_project'] });
  });

  test('finds a lock, and a mode that forbids writing @slow', async () => {
    needs('POSIX file modes');
    const { grove, turn, failure } = await patient();
    await turn('one');
    const holder = new Sqlite(grove);
    onTestFinished(() => void holder.close());
    holder.exec('BEGIN IMMEDIATE');
    expect(await failure()).toMatchObject({ id: 'database', cause: 'database_locked' });
    holder.exec('ROLLBACK');
    chmodSync(grove, 0o400);
    expect(await failure()).toMatchObject({ id: 'database', cause: 'database_read_only' });
  });

  test('leaves no file behind when the daemon is down, and finds damage', async () => {
    const { daemon, grove, turn } = await patient();
    await turn('one');
    await daemon.close();
    const before = readdirSync(dirname(grove));
    expect(findSession(daemon.paths, 's1')).toMatchObject({ grove: 'default', title: 'one' });
    expect(databaseTrouble(grove, GROVE_MIGRATIONS.length)).toBeNull();
    expect(readdirSync(dirname(grove))).toEqual(before);
    writeFileSync(grove, Buffer.alloc(8192, 'x'), { flag: 'r+' });
    expect(databaseTrouble(grove, GROVE_MIGRATIONS.length)).toMatchObject({ cause: 'database_damaged' });
  });
});

test('a session stays healthy through repeats, a pause, a lost log and a removed buffer @slow', async () => {
  const { daemon, s, turn, failure } = await patient();
  await daemon.send(s.start());
  expect(await failure()).toBeUndefined();
  await turn('one');
  await daemon.send(s.prompt('one', 'one'));
  await daemon.call('pause', {});
  await turn('secret');
  await daemon.clock.advance(1000);
  await daemon.call('resume', {});
  await turn('two');
  expect(await failure()).toBeUndefined();
  rmSync(daemon.paths.daemonLog);
  rmSync(join(daemon.paths.buffers, 's1.jsonl'));
  expect(await failure()).toBeUndefined();
});

test.each(['claude-code', 'codex', 'gemini-cli', 'copilot-cli', 'qwen-code', 'cursor', 'vscode'])(
  'a recorded session of %s lacks nothing, long after it was mined',
  async (agent) => {
    const recording = join(FIXTURES, 'recordings', agent);
    const daemon = await startTestDaemon();
    cpSync(join(recording, 'home'), inHome(), { recursive: true });
    for (const { event, payload } of recordedHooks(recording)) {
      await daemon.clock.advance(1);
      await daemon.post(JSON.stringify(payload).replaceAll('/home/dev/.', `${inHome()}/.`), { agent, event });
    }
    await daemon.eventually(() => column('SELECT id FROM sessions WHERE unmined'), 32_000).toEqual([]);
    const { paths, clock } = daemon;
    const sessions = latestSessions(paths, { limit: 10 });
    expect(sessions).not.toEqual([]);
    for (const { id, cwd, transcript_path } of sessions) {
      const subject = { agent, sessionId: id, folder: cwd, transcriptPath: transcript_path };
      for (const check of [checkDispatch, checkDatabase, checkTranscript, checkMcp]) {
        const finding = await check({ paths, clock, env: process.env, install: CHECKOUT, subject });
        expect(finding.status, JSON.stringify(finding)).not.toBe('fail');
      }
    }
  },
);
