import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readTranscriptPage } from '../../src-main/daemon/capture/transcripts/page.ts';

export const FIXTURES = join(import.meta.dirname, '../fixtures');
export const CLAUDE_RECORDING = join(FIXTURES, 'recordings/claude-code');

export function recordedHooks(recording) {
  return readFileSync(join(recording, 'hooks.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Writes a transcript into a new folder of the scratch home. */
export function writeTranscript(content) {
  const path = join(mkdtempSync(join(homedir(), 'transcript-')), 'session.jsonl');
  writeFileSync(path, content);
  return path;
}

/** Reads to the end, passing the state through JSON as the database does. */
export function readToEnd(path, from = { offset: 0, state: null }) {
  const total = { facts: [], damagedLines: 0, unknownRows: 0, pages: 0 };
  let page = from;
  do {
    page = readTranscriptPage({
      agent: 'claude-code',
      path,
      sessionId: 'session',
      offset: page.offset,
      state: JSON.parse(JSON.stringify(page.state)),
    });
    total.facts.push(...page.facts);
    total.damagedLines += page.damagedLines;
    total.unknownRows += page.unknownRows;
    total.pages++;
  } while (page.more);
  return { ...page, ...total };
}
