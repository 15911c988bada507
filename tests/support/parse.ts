import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { FIXTURES } from './transcripts.ts';

export const quirkFile = (agent, name) => join(FIXTURES, 'transcripts', agent, name);

export const jsonLines = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Parses a file with a new parser for each row, as if the file had grown by one row at a time. */
export function parseRowByRow(agent, path) {
  const { transcript } = AGENTS[agent];
  const rows = [...(transcript.rows?.(path, '') ?? jsonLines(path))];
  const facts = [];
  let parser = transcript.parser(path, null, (index) => rows[index]);
  for (const [index, row] of rows.entries()) {
    const found = parser.read(row, index);
    expect(found, `row ${index + 1} is known`).not.toBeNull();
    facts.push(...found);
    parser = transcript.parser(path, JSON.parse(JSON.stringify(parser.state())), (index) => rows[index]);
  }
  const said = facts.flatMap((fact) => (fact.kind !== 'remark' && fact.text) || []);
  return { facts, said, session: parser.session(), ofKind: (kind) => facts.filter((fact) => fact.kind === kind) };
}
