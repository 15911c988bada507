import { statSync } from 'node:fs';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../../src-shared/agents.ts';
import { errorMessage } from '../../../src-shared/errors.ts';
import { type CancelTimer, HOUR, SECOND } from '../../base/clock.ts';
import { HOOK_FALLBACK, readLogLines } from '../../base/log-reader.ts';
import { RecentMap } from '../../base/recent-map.ts';
import { readRecords } from '../agents/settings/manifest.ts';
import { askTheDoctor, stalledAt } from '../capture/hooks/stall-error.ts';
import type { CaptureObserver, LiveTranscript } from '../capture/observer.ts';
import type { Guarded } from '../privacy/privacy.ts';
import type { Runtime } from '../runtime/context.ts';
import { unhookedTurnAt } from '../store/diagnose/queries.ts';
import { EVENT_LOST } from './layers/hook-trace.ts';

/** Raises the stalls that throw no error: hooks that never come, and a miner that never returns. */
interface StallWatch extends Pick<CaptureObserver, 'onHook' | 'onReading'> {
  close(): void;
}

const SILENT_LAYERS = ['hook', 'delivery', 'transcript'] as const;
type SilentLayer = (typeof SILENT_LAYERS)[number];

// Three times what agents allow a hook, so one that has not come by then never will.
const HOOK_PATIENCE_MS = 30 * SECOND;
// A page takes well under a second. This leaves room inside the two minutes in which a stall must show.
const PAGE_PATIENCE_MS = 90 * SECOND;
// A prompt's hook may run this long before the agent writes the prompt down.
const PROMPT_LEAD_MS = 10 * SECOND;
// An older turn is history that was copied in or read again, and says nothing of the hooks now.
const FRESH_MS = HOUR;
const REMEMBERED_SESSIONS = 1000;

/** The watch does not poll: each timer runs once, after a transcript has changed. */
export function createStallWatch(context: Runtime & Guarded): StallWatch {
  const { paths, clock, store, log, alerts, events, withholding, registry, gate } = context;
  /** For each session, the time up to which its hooks are known to have fired. */
  const heardUntil = new RecentMap<string, number>(REMEMBERED_SESSIONS);
  const awaited = new Map<string, CancelTimer>();
  let closed = false;

  const isConnected = (agent: AgentName): boolean => readRecords(paths)?.some((file) => file.agent === agent) ?? true;

  function resolve(agent: AgentName, ...layers: SilentLayer[]): void {
    for (const layer of layers) alerts.resolve('capture_stalled', `${agent}:${layer}`);
  }

  function raise({ agent, sessionId, path }: LiveTranscript, layer: SilentLayer, what: string): void {
    if (context.hold.reason() || withholding.pausedSince() || gate.whyNotIn({ sessionId })) return;
    alerts.raise({
      kind: 'capture_stalled',
      key: `${agent}:${layer}`,
      message: stalledAt(layer, what),
      evidence: [path],
      suggestedAction: askTheDoctor(sessionId),
      sessionId,
      projectId: registry.projectOf(sessionId)?.id,
    });
  }

  function missedTurnAt({ agent, sessionId }: LiveTranscript): number | null {
    const project = registry.projectOf(sessionId);
    const turn = project && store.withGrove(project.grove, (grove) => unhookedTurnAt(grove, sessionId));
    if (!turn || !isConnected(agent)) return null;
    const at = Date.parse(turn);
    const connectedAt = Math.floor(statSync(paths.connections).mtimeMs);
    return at >= Math.max(connectedAt, clock.now() - FRESH_MS, heardUntil.get(sessionId) ?? 0) ? at : null;
  }

  function checkHooks(transcript: LiveTranscript): void {
    const at = missedTurnAt(transcript);
    if (at === null) return;
    const { agent, sessionId } = transcript;
    // Only an event that could be neither spooled nor posted is lost on the way.
    const lost = readLogLines(paths, { kind: HOOK_FALLBACK, since: at - PROMPT_LEAD_MS }).findLast(
      (line) => line.agent === agent && line.message?.startsWith(EVENT_LOST),
    );
    const wrote = `${AGENT_LABELS[agent]} wrote a new turn to its transcript`;
    heardUntil.delete(sessionId);
    if (lost) raise(transcript, 'delivery', `${wrote}, and its hook could not hand it over: ${lost.message}.`);
    else raise(transcript, 'hook', `${wrote}, and no hook arrived.`);
  }

  function after(ms: number, { sessionId }: LiveTranscript, check: () => void): CancelTimer {
    return clock.after(ms, () => {
      try {
        if (!closed) check();
      } catch (error) {
        log.error('capture.unchecked', { session_id: sessionId, message: errorMessage(error) });
      }
    });
  }

  function awaitHook(transcript: LiveTranscript): void {
    const { sessionId } = transcript;
    if (closed || awaited.has(sessionId)) return;
    const cancel = after(HOOK_PATIENCE_MS, transcript, () => {
      awaited.delete(sessionId);
      checkHooks(transcript);
    });
    awaited.set(sessionId, cancel);
  }

  events.onChange('agents', () => {
    for (const agent of AGENT_NAMES) if (!isConnected(agent)) resolve(agent, ...SILENT_LAYERS);
  });

  return {
    onHook({ agent, sessionId, type }, at) {
      // Only a hook from the silent session or a new one ends the alert: one that was healthy all along proves nothing.
      if (!heardUntil.has(sessionId)) resolve(agent, 'hook', 'delivery');
      heardUntil.set(sessionId, type === 'prompt' ? at + PROMPT_LEAD_MS : at);
    },
    onReading(transcript) {
      const stuck = `Reading a transcript of ${AGENT_LABELS[transcript.agent]} has made no progress for ${PAGE_PATIENCE_MS / SECOND} s.`;
      const awaitPage = (): CancelTimer =>
        after(PAGE_PATIENCE_MS, transcript, () => raise(transcript, 'transcript', stuck));
      let cancel = awaitPage();
      return {
        onPage(hasPrompts) {
          cancel();
          cancel = awaitPage();
          resolve(transcript.agent, 'transcript');
          if (hasPrompts) awaitHook(transcript);
        },
        onEnd: () => cancel(),
      };
    },
    close() {
      closed = true;
      for (const cancel of awaited.values()) cancel();
    },
  };
}
