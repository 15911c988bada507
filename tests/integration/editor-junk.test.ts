import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CAPTURE_JOBS } from '../../src-main/daemon/capture/jobs.ts';
import { bubble, chatRequest, cursorStore } from '../support/editor-stores.ts';
import { inHome, writeFile } from '../support/home.ts';
import { damage } from '../support/recordings.ts';

const SEEDED = { seed: 4, numRuns: 300 };
const damaged = (value: object) =>
  fc.tuple(fc.array(fc.nat(), { maxLength: 7 }), fc.jsonValue()).map(([route, junk]) => damage(value, route, junk));

/** The prompts that are read from a file, as the job thread reads them. */
function promptsIn(agent: 'cursor' | 'vscode', path: string) {
  expect(CAPTURE_JOBS.identifyFiles({ paths: [path], likely: agent })).toMatchObject([
    { agent, sessions: [{ id: 's' }] },
  ]);
  const { facts } = CAPTURE_JOBS.readCleanPage({
    agent,
    path,
    sessionId: 's',
    offset: 0,
    state: null,
    promptsOnly: false,
  });
  return facts.flatMap((fact) => (fact.kind === 'prompt' ? fact.text : []));
}

test("junk in one of VS Code's requests costs no other @slow", async () => {
  const survives = fc.property(damaged(chatRequest('Damaged', 'Done.', 0)), (request) => {
    const chat = { sessionId: 's', requests: [request, chatRequest('Whole', 'Done.', 60)] };
    expect(promptsIn('vscode', writeFile(inHome('chatSessions/s.json'), JSON.stringify(chat)))).toContain('Whole');
  });
  await fc.assert(survives, SEEDED);
});

test("junk in one of Cursor's messages costs no other @slow", async () => {
  const store = cursorStore();
  const call = bubble.calls('read_file_v2', { targetFile: 'a.js' }, { contents: 'a' }, 0);
  store.putChat('s', [call, bubble.asks('Whole', 60)]);
  const survives = fc.property(damaged(call), (message) => {
    store.put('bubbleId:s:b0', message);
    expect(promptsIn('cursor', store.file)).toContain('Whole');
  });
  await fc.assert(survives, SEEDED);
});
