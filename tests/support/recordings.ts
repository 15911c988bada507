import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../src-main/daemon/agents/agent.ts';
import type { Fact } from '../../src-main/daemon/agents/facts.ts';
import { FIXTURES, recordedHooks } from './transcripts.ts';

function jsonRows(path: string): unknown[] {
  if (!path.endsWith('.jsonl')) return [];
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** An agent's fixture: its hook calls, its files, and the script that they came from. */
export function loadRecording({ name, transcript, live }: Agent) {
  const folder = join(FIXTURES, 'recordings', name);
  const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath !== folder)
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => ({ path, head: jsonRows(path).slice(0, 10) }));
  const main = files.find(({ path, head }) =>
    transcript.identify(path, head)?.some(({ id, partial }) => id === expected.sessionId && !partial),
  );
  if (!main) throw new Error(`No file in ${folder} is identified as the session in its expected.json.`);

  return {
    expected,
    turns: expected.turns.filter((turn) => turn.prompt && turn.finalAnswer && !turn.prompt.startsWith('/')),
    hooks: live ? recordedHooks(folder) : [],
    files,
    /** The main one first. */
    transcripts: [main.path, ...transcript.companions(main.path)].map((path) => ({
      path,
      rows: [...(transcript.rows?.(path, expected.sessionId) ?? jsonRows(path))],
    })),
  };
}

/** Reads rows a few at a time, each time with a new parser whose state has been through JSON, as the miner does. */
export function pager(agent: Agent, { path, rows }: { path: string; rows: unknown[] }) {
  let offset = 0;
  let saved: unknown = null;
  return (count: number) => {
    const parser = agent.transcript.parser(path, saved, (at) => rows[at] ?? null);
    const read: (Fact[] | null)[] = rows.slice(offset, offset + count).map((row) => parser.read(row, offset++));
    saved = JSON.parse(JSON.stringify(parser.state() ?? null));
    const facts = read.flatMap((found) => found ?? []);
    return { facts, unknownRows: read.filter((found) => !found).length, session: parser.session(), saved };
  };
}

/** A copy of `value` with one part of it, chosen by `route`, replaced. */
export function damage(value, [turn, ...route], junk) {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  if (turn === undefined || keys.length === 0) return junk;
  const key = keys[turn % keys.length];
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: damage(value[key], route, junk) });
}
