import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGENTS } from '../../../src-main/daemon/agents/agents.ts';
import type { Fact } from '../../../src-main/daemon/agents/facts.ts';
import { CLAUDE_RECORDING, FIXTURES, readToEnd, recordedHooks, writeTranscript } from '../../support/transcripts.ts';

const claude = AGENTS['claude-code'];
const folder = join(FIXTURES, 'transcripts/claude-code');
const read = (name) => readToEnd(join(folder, `${name}.jsonl`));
const factsOf = (name, kind) => read(name).facts.filter((fact) => fact.kind === kind);
const linesOf = (file) => readFileSync(join(folder, file), 'utf8').split(/(?<=\n)/);

test('a recorded session gives what its hooks gave, under the same ids', () => {
  const main = join(
    CLAUDE_RECORDING,
    JSON.parse(readFileSync(join(CLAUDE_RECORDING, 'expected.json'), 'utf8')).files[0],
  );
  const files = [main, ...claude.transcript.companions(main)].map((path) => readToEnd(path));
  const mined = files.flatMap((file) => file.facts).filter((fact) => fact.kind !== 'answer' || fact.final);
  const hooked = recordedHooks(CLAUDE_RECORDING).flatMap(({ payload }) => claude.live.readHook(payload, null).facts);
  const identities = (facts) =>
    facts.map((fact) => [fact.kind, fact.turnId, fact.text ?? fact.key, fact.subagentId, fact.result?.success]).sort();

  expect(identities(mined.filter((fact) => fact.text !== '/compact' && fact.kind !== 'remark'))).toEqual(
    identities(hooked),
  );
  expect(mined.filter((fact) => fact.kind === 'remark')).toMatchObject([
    { text: expect.stringMatching(/^Summary so far.*passes\.$/) },
  ]);
  expect(files.map((file) => file.unknownRows + file.damagedLines)).toEqual([0, 0]);
  expect(files[1].session.id).toBe(files[0].session.id);
});

test('tool results join their calls, as plain text', () => {
  expect(read('tool-results').facts).toMatchObject([
    { kind: 'prompt', key: 'row-1', turnId: 't1', at: '2026-03-01T10:00:01.000Z' },
    {
      key: 'c1',
      promptKey: 'row-1',
      turnId: 't1',
      result: { success: false, output: 'Exit code 2' },
      resultAt: '2026-03-01T10:00:05.000Z',
    },
    { key: 'c2', result: { success: true, output: 'A logo\n[image]' } },
    { kind: 'answer', text: 'The linter fails.', final: true },
  ]);
});

test('text blocks that share a message id make one answer', () => {
  expect(factsOf('split-message', 'answer').at(-1)).toMatchObject({ text: 'First half.\n\nSecond half.', final: true });
});

test.each([
  ['not-prompts', [{ remark: 'compaction' }]],
  ['summary-only', []],
])('%s holds known rows and no turn', (name, facts) => {
  expect(read(name)).toMatchObject({ facts, unknownRows: 0 });
});

test('commands are spelled as they were typed, and notifications come from the system', () => {
  expect(factsOf('commands', 'prompt').map(({ origin, text }) => (origin === 'command' ? text : origin))).toEqual([
    '/model small',
    '/review',
    '/clear',
    '!git status',
    'system',
    'system',
  ]);
});

test("an editor's context is dropped, and the user's own markup is not", () => {
  expect(factsOf('editor-context', 'prompt').map((fact) => fact.text)).toEqual([
    'Explain this',
    'And this',
    '<div> is not centred',
  ]);
});

test.each(['queued-attachment', 'queued-rows-only'])('a prompt typed mid-turn is read once from %s', (name) => {
  const prompts = factsOf(name, 'prompt');
  expect(prompts).toMatchObject([
    { text: 'Build it' },
    { text: 'Use two jobs', origin: 'human', midTurn: true, turnId: 't1' },
  ]);
  expect(factsOf(name, 'answer')).toMatchObject([{ promptKey: prompts[1].key, turnId: 't1' }]);
});

test('a queued prompt that starts the next turn is an ordinary one, and one taken back is none', () => {
  expect(factsOf('queued-next-turn', 'prompt').map((fact) => [fact.text, fact.turnId, fact.midTurn])).toEqual([
    ['Build it', 't1', undefined],
    ['Now test it', 't2', undefined],
  ]);
});

test('API errors and notices are not answers', () => {
  expect(read('api-error').facts).toMatchObject([{ kind: 'prompt' }]);
});

test('a sidechain gives calls only', () => {
  expect(read('sidechain').facts).toMatchObject([
    { kind: 'prompt', text: 'Find the callers' },
    { kind: 'call', subagentId: 'helper1', turnId: 't1', result: { output: 'cart.js' } },
  ]);
});

test('the session is in the folder where it began and on its last branch, and rows keep their order whatever their times', () => {
  expect(read('moving-cwd')).toMatchObject({
    session: { id: 's1', cwd: '/w/a.b', branch: 'other' },
    facts: [{ text: 'First' }, { text: 'Second' }],
  });
  expect(read('commands').session.cwd).toBe('/w/a_b');
});

test('a pasted image comes with its prompt, even one with no words', () => {
  const attachments = [{ mediaType: 'image/png', base64: btoa('tiny picture') }];
  expect(read('pasted-image').facts).toMatchObject([
    { text: 'What is this?', attachments },
    { text: '', attachments },
  ]);
});

test.each(readdirSync(folder))('%s reads the same a row at a time, with no text in the saved state', (file) => {
  const unfolded = (facts) =>
    facts.filter((fact) => fact.kind !== 'result').map(({ result, resultAt, ...fact }) => fact);
  const path = writeTranscript('');
  let page = readToEnd(path);
  const facts = linesOf(file).flatMap((line) => {
    appendFileSync(path, line);
    page = readToEnd(path, page);
    // Every sentence in the fixtures has a space, and no id or path has one.
    expect(JSON.stringify(page.state)).not.toContain(' ');
    return page.facts;
  });
  // Text is presumed to be the answer while it is the last row, and is said again once it proves not to be.
  const settled = (all: Fact[]) =>
    all.filter((fact) => !('presumed' in fact) && !(fact.kind === 'answer' && isRepeat(fact)));
  const isRepeat = (fact: Fact) =>
    facts.slice(0, Math.max(0, facts.indexOf(fact))).some((other) => isDeepStrictEqual(other, fact));
  expect(unfolded(settled(facts))).toEqual(unfolded(settled(readToEnd(path).facts)));
});

test('no mutated row or state makes the parser throw', async () => {
  const lines = readdirSync(folder).flatMap(linesOf);
  const mutated = fc
    .tuple(fc.constantFrom(...lines), fc.nat(20), fc.jsonValue({ maxDepth: 2 }))
    .map(([line, nth, junk]) => {
      let seen = 0;
      return JSON.parse(line, (_, value) => (seen++ === nth ? junk : value));
    });
  const property = fc.property(fc.array(mutated, { maxLength: 30, size: 'max' }), fc.jsonValue(), (rows, saved) => {
    const parser = claude.transcript.parser('s1.jsonl', saved, (offset) => rows[offset]);
    for (const fact of rows.flatMap((row, offset) => parser.read(row, offset) ?? [])) {
      expect(fact.kind === 'answer' ? fact.text : fact.key).toBeTypeOf('string');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
