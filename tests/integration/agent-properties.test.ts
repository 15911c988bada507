import { runInThisContext } from 'node:vm';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemClock, toIso } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { parseEvent } from '../../src-main/daemon/capture/hooks/parse-event.ts';
import { recordEvent } from '../../src-main/daemon/capture/record/event.ts';
import { recordFact } from '../../src-main/daemon/capture/record/facts.ts';
import { cleanFact } from '../../src-main/daemon/privacy/clean-facts.ts';
import { UNPLACED } from '../../src-main/daemon/projects/directory.ts';
import { insertSession, sessionRow } from '../../src-main/daemon/store/capture/sessions.ts';
import { copyProjectToGrove } from '../../src-main/daemon/store/projects/projects.ts';
import { openStore } from '../../src-main/daemon/store/store.ts';
import { AGENT_NAMES } from '../../src-shared/agents.ts';
import { DEFAULT_GROVE } from '../../src-shared/operations/groves.ts';
import { damage, loadRecording, pager } from '../support/recordings.ts';

const SEED = 4;
// A parse takes a millisecond. Unlike a test's own timeout, this one can end an endless loop.
const HANG_MS = 20_000;

const BATCHES = 'SELECT prompt_number, origin, user_prompt, response FROM prompt_batches ORDER BY prompt_number';
const CALLS = `SELECT prompt_number, tool_name, action, summary, file_path, success, subagent_id, input, output
  FROM activities LEFT JOIN prompt_batches ON prompt_batches.id = prompt_batch_id ORDER BY 1, 2, 4, 6, 7`;

/** Each hook call as it lies in the spool: with a name and a time, which it keeps however late it is delivered. */
function spool(agent, { hooks, transcripts }) {
  const next = pager(agent, transcripts[0]);
  const rowTimes = transcripts[0].rows.map(() => Math.max(0, ...next(1).facts.map(({ at }) => Date.parse(at) || 0)));
  let ms = Math.min(...rowTimes.filter(Boolean)) - 1;
  return hooks.flatMap(({ event: name, payload, transcriptLines = 0 }, index) => {
    const written = Math.max(ms + 1, ...rowTimes.slice(0, transcriptLines));
    ms = payload.timestamp ? new Date(payload.timestamp).getTime() : written;
    const { event } = parseEvent({ agent: agent.name, event: name, body: Buffer.from(JSON.stringify(payload)) });
    return event.type === 'other' && event.facts.length === 0 ? [] : { ...event, id: `hook-${index}`, at: toIso(ms) };
  });
}

/** Gives the rows that a list of steps ends in. A step delivers a hook's event, or reads so many transcript rows. */
function player(agent, { expected: { sessionId }, transcripts }) {
  const store = openStore(resolvePaths(process.env), systemClock);
  onTestFinished(store.close);
  const grove = store.withGrove(DEFAULT_GROVE, (lent) => lent);
  const at = toIso(systemClock.now());
  const mining = { grove, sessionId, agent, source: 'transcript', deliveryId: '', at };
  const place = { id: sessionId, project_id: UNPLACED.id, cwd: null, worktree: null, branch: null };
  copyProjectToGrove(grove, UNPLACED);

  function play(steps) {
    grove.run('DELETE FROM sessions');
    insertSession(grove, { ...place, agent: agent.name, at });
    const session = sessionRow(grove, sessionId);
    const open = () => transcripts.map((file) => pager(agent, file));
    let pagers = open();
    for (const step of steps) {
      if (step === 'reopen') pagers = open();
      else if (typeof step !== 'number') recordEvent(grove, session, step);
      else for (const fact of pagers.flatMap((next) => next(step).facts)) recordFact(mining, cleanFact(agent, fact));
    }
    return { batches: grove.all(BATCHES), calls: grove.all(CALLS) };
  }
  return (steps) => grove.transaction(() => play(steps));
}

describe.each(AGENT_NAMES)('%s', (name) => {
  const agent = AGENTS[name];

  test('any order, repetition and interleaving of hooks and transcript ends in the rows of the script', async () => {
    const recording = loadRecording(agent);
    const events = spool(agent, recording);
    const play = player(agent, recording);

    const rows = play([...events, Infinity]);
    const prompted = rows.batches.filter(({ origin }) => origin !== 'command');
    expect(
      prompted.map(({ prompt_number, user_prompt, response }) => {
        const calls = rows.calls.filter((call) => call.prompt_number === prompt_number);
        return [user_prompt, response, calls.length, calls.filter((call) => call.success === 0).length];
      }),
    ).toEqual(
      recording.turns.map(({ prompt, finalAnswer, toolCalls }) => {
        return [prompt, finalAnswer, toolCalls.length, toolCalls.filter((call) => call.failed).length];
      }),
    );

    const byId = new Map(events.map((event) => [event.id, event]));
    const read = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.constantFrom(1, 2, 5, Infinity, 'reopen'));
    const schedules = fc
      .array(agent.live ? fc.oneof(fc.constantFrom(...byId.keys()), read) : read, { maxLength: 30, size: 'max' })
      .map((extras) => [...byId.keys(), ...extras])
      .chain((steps) => fc.shuffledSubarray(steps, { minLength: steps.length }));
    await fc.assert(
      fc.property(schedules, (steps) => {
        expect(play([...steps.map((step) => byId.get(step) ?? step), Infinity])).toEqual(rows);
      }),
      { seed: SEED, numRuns: 60 },
    );
  });

  test('no damaged transcript crashes or hangs the parser', async () => {
    const junk = fc.oneof(
      fc.jsonValue(),
      fc.constantFrom(null, '', -1, 1e300, 'constructor', [null], '<'.repeat(20_000)),
    );
    const edit = fc.record({
      kind: fc.constantFrom('damage', 'damage', 'damage', 'drop', 'copy'),
      row: fc.nat(),
      route: fc.array(fc.nat(), { maxLength: 6 }),
      junk,
    });
    const files = fc.constantFrom(...loadRecording(agent).transcripts);
    const edits = fc.array(edit, { minLength: 1, maxLength: 30, size: 'max' });

    const survives = fc.property(files, edits, fc.integer({ min: 1, max: 50 }), (file, changes, pageRows) => {
      const rows = [...file.rows];
      for (const { kind, row, route, junk } of changes) {
        const at = row % (rows.length || 1);
        if (kind === 'damage') rows[at] = damage(rows[at], route, junk);
        if (kind === 'drop') rows.splice(at, 1);
        if (kind === 'copy') rows.splice(at, 0, file.rows[(route[0] ?? 0) % file.rows.length]);
      }
      Object.assign(globalThis, {
        parseDamaged() {
          agent.transcript.identify(file.path, rows.slice(0, 10));
          const next = pager(agent, { path: file.path, rows });
          for (let done = 0; done < rows.length; done += pageRows)
            for (const fact of next(pageRows).facts) cleanFact(agent, fact);
        },
      });
      expect(() => runInThisContext('parseDamaged()', { timeout: HANG_MS })).not.toThrow();
    });
    await fc.assert(survives, { seed: SEED, numRuns: 100 });
  });
});
