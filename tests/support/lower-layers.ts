import { appendFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { toIso } from '../../src-main/base/clock.ts';
import { diagnose } from '../../src-main/daemon/diagnose/doctor.ts';
import { groveFile } from '../../src-main/daemon/store/capture/inspect.ts';
import { CHECKOUT } from './connector.ts';
import { startTestDaemon } from './daemon.ts';
import { column, inHome, jsonLines, makeRepository, writeFile } from './home.ts';
import { claudeSession } from './payloads.ts';

/** Changes a database as another program would. */
export function tamper(file: string, sql: string) {
  const db = new Sqlite(file);
  db.exec(`PRAGMA foreign_keys = OFF; ${sql}`);
  db.close();
}

/** A daemon with Claude Code connected, and a session of it that the test fills and breaks. */
export async function patient() {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['claude-code'] });
  const cwd = inHome('shop');
  makeRepository(cwd);
  // Outside the followed folders, so that only a hook or a fix has it read.
  const file = writeFile(inHome('transcripts', 's1.jsonl'), '');
  const s = claudeSession('s1', { cwd, transcript: file });
  const grove = groveFile(daemon.paths, 'default');
  const append = (...rows) =>
    appendFileSync(file, jsonLines(...rows.map((row) => ({ timestamp: toIso(daemon.clock.now()), ...row }))));
  const examine = (session = 's1') =>
    diagnose({ paths: daemon.paths, env: process.env, install: CHECKOUT, clock: daemon.clock }, { session });

  /** Lets the miner finish following up the last hook. */
  async function settle() {
    await daemon.eventually(() => column('SELECT unmined FROM sessions WHERE unmined'), 32_000).toEqual([]);
  }

  return {
    daemon,
    s,
    cwd,
    file,
    grove,
    append,
    settle,
    examine,
    async turn(text: string) {
      await daemon.send(s.prompt(text, text), s.tool(`call-${text}`, { turn: text }), s.stop(`Did ${text}`, text));
      append(
        s.promptRow(text, text),
        s.callRow(`call-${text}`),
        s.resultRow(`call-${text}`),
        s.answerRow(`Did ${text}`),
      );
      await settle();
    },
    async failure(session = 's1') {
      return (await examine(session)).layers.find(({ status }) => status === 'fail');
    },
    /** Fixes it, and expects a clean diagnosis afterwards. */
    async cure(session = 's1') {
      const { layers, applied, recovered } = await daemon.call('doctor_fix', { session });
      expect(layers.filter(({ status }) => status === 'fail')).toEqual([]);
      return { applied, ...recovered };
    },
  };
}
