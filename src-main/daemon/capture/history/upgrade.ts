import { existsSync } from 'node:fs';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { AGENT_NAMES } from '../../../../src-shared/agents.ts';
import { AGENTS } from '../../agents/agents.ts';
import { isMachineText } from '../../agents/typed-text.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { takeBacklogCalls } from '../../store/capture/activities.ts';
import { humanOpenings, setOrigin, settleInterimAnswers } from '../../store/capture/batches.ts';
import { promptlessTranscripts } from '../../store/capture/history.ts';
import { markMended, nextUnmended } from '../../store/capture/sessions.ts';
import { transcriptsOlderThan } from '../../store/capture/transcripts.ts';
import type { Grove } from '../../store/store.ts';
import type { CaptureContext } from '../jobs.ts';
import { interpretCall } from '../record/interpret-call.ts';
import { retitle } from '../record/titles.ts';
import type { Miner } from '../transcripts/miner.ts';
import type { MiningParts } from '../transcripts/page-writer.ts';

/** Corrects one session of an older release as far as its rows allow. False when none is left. */
function correctNextSession(grove: Grove): boolean {
  const session = nextUnmended(grove);
  if (!session) return false;
  const { id: sessionId, transcript_path: path } = session;
  grove.transaction(() => {
    for (const { id, text } of humanOpenings(grove, sessionId)) if (isMachineText(text)) setOrigin(grove, id, 'system');
    if (!path || !existsSync(path)) settleInterimAnswers(grove, sessionId);
    retitle({ grove, sessionId });
    markMended(grove, sessionId);
  });
  return true;
}

async function correctStoredSessions(context: CaptureContext): Promise<void> {
  while (!context.jobs.closed() && eachGrove(context, correctNextSession).includes(true)) {
    context.events.changed('sessions');
    await yieldToEvents();
  }
}

/** Reads again what an older parser has read. It goes through the miner, so what was withheld stays so. */
export async function rereadAfterUpgrade(
  context: CaptureContext,
  { reports }: MiningParts,
  miner: Miner,
): Promise<void> {
  const { store, jobs, gate } = context;
  await correctStoredSessions(context);
  for (const agent of AGENT_NAMES) {
    const { version } = AGENTS[agent].transcript;
    for (const { session_id: sessionId, path, version: readBy } of promptlessTranscripts(store.state, agent)) {
      if (jobs.closed()) return;
      if (!existsSync(path) || gate.whyNotIn({ sessionId })) reports.promptless({ agent, sessionId, path }, false);
      else if (readBy < version) await miner.mine({ sessionId, agent, source: 'imported', files: [{ path }] });
    }
    const outdated = eachGrove(context, (grove) => transcriptsOlderThan(grove, agent, version)).flat();
    for (const { session_id: sessionId, path, partial } of outdated) {
      if (jobs.closed()) return;
      await miner.mine({ sessionId, agent, source: 'imported', files: [{ path, partial: partial === 1 }] });
    }
  }
}

// A few milliseconds' work, which is as long as a hook has to wait.
const CALLS_PER_SLICE = 100;

/** False when the grove had none left. */
function interpretSlice(grove: Grove): boolean {
  return grove.transaction(() => {
    const slice = takeBacklogCalls(grove, CALLS_PER_SLICE);
    if (!slice) return false;
    for (const id of slice.ids) interpretCall(grove, AGENTS[slice.agent], id);
    return true;
  });
}

/** Gives the calls that an older version stored their remarks, refusals and files. It needs no transcript. */
export async function clearCallBacklog(context: CaptureContext): Promise<void> {
  let slices = 0;
  while (!context.jobs.closed() && eachGrove(context, interpretSlice).includes(true)) {
    slices++;
    await yieldToEvents();
  }
  if (slices > 0) context.events.changed('sessions');
}
