import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Paths } from '../../base/paths.ts';
import { AGENTS, liveHalf } from '../agents/agents.ts';
import type { CleanFact } from '../capture/clean-facts.ts';
import { appendToBuffer, type BufferedEvent, readBuffer } from '../capture/hooks/buffer.ts';
import type { CaptureJobs } from '../capture/jobs.ts';
import { recordEvent } from '../capture/record/event.ts';
import { recordFact } from '../capture/record/facts.ts';
import { UNPLACED } from '../projects/projects.ts';
import { firstPrompt, insertSession, type SessionRow, sessionRow } from '../store/capture/sessions.ts';
import { rehearse } from '../store/diagnose/probe.ts';
import { copyProjectToGrove } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';

export const TEST_PROMPT = 'A test event from Hypha';

/** Writes the marker beside the buffers and reads it back, under a name that no replay takes up. */
export function passThroughBuffer(paths: Paths, event: BufferedEvent): void {
  const file = join(paths.buffers, 'test-event.tmp');
  const { start } = appendToBuffer(file, [event]);
  try {
    if (!readBuffer(file, start)?.events.length) throw new Error(`What was written to ${file} could not be read back.`);
  } finally {
    rmSync(file);
  }
}

/** Stores a session for the marker in the real database, looks for its prompt, and undoes it all. */
function expectRows(grove: Grove, { sessionId, agent, at }: BufferedEvent, record: (row: SessionRow) => void): void {
  const stored = rehearse(grove, () => {
    copyProjectToGrove(grove, UNPLACED);
    insertSession(grove, {
      id: sessionId,
      project_id: UNPLACED.id,
      agent,
      at,
      cwd: null,
      worktree: null,
      branch: null,
    });
    record(sessionRow(grove, sessionId) as SessionRow);
    return firstPrompt(grove, sessionId);
  });
  if (stored !== TEST_PROMPT) throw new Error(`The marker's prompt did not become a row in ${grove.file}.`);
}

export function storeEvent(grove: Grove, event: BufferedEvent): void {
  expectRows(grove, event, (session) => recordEvent(grove, session, event));
}

/** Has the job thread read a one-turn transcript in the agent's format. */
export async function readSample(jobs: CaptureJobs, { agent, sessionId }: BufferedEvent): Promise<CleanFact[]> {
  const folder = mkdtempSync(join(tmpdir(), 'hypha-'));
  try {
    const path = join(folder, `${sessionId}.jsonl`);
    const rows = liveHalf(agent).sample.rows({ id: sessionId, text: TEST_PROMPT });
    writeFileSync(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    const request = { agent, sessionId, path, offset: 0, state: null, promptsOnly: false };
    return (await jobs.run('readCleanPage', request)).facts;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function storeSample(grove: Grove, event: BufferedEvent, facts: CleanFact[]): void {
  const { sessionId, agent, at } = event;
  const recording = { grove, sessionId, agent: AGENTS[agent], source: 'transcript', deliveryId: '', at } as const;
  expectRows(grove, event, () => {
    for (const fact of facts) recordFact(recording, fact);
  });
}
