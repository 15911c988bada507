import { hash, randomUUID } from 'node:crypto';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { SECOND, toIso } from '../../../base/clock.ts';
import { isSafeName } from '../../../base/paths.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { decodeText } from '../../../base/text.ts';
import { createPurgeFilter } from '../../privacy/purge-filter.ts';
import type { Withholding } from '../../privacy/withholding.ts';
import { purgedFromGrove } from '../grove-purges.ts';
import type { CaptureContext } from '../jobs.ts';
import { type CaptureObserver, MARKER_PREFIX } from '../observer.ts';
import { guessOrigin } from '../payload-origin.ts';
import { appendToBuffer, type BufferedEvent, type BufferSpan, bufferFile } from './buffer.ts';
import type { Committer } from './committer.ts';
import { createEventReader } from './event-reader.ts';
import type { CleanEvent, Delivery, ParsedEvent } from './parse-event.ts';
import { setAside } from './set-aside.ts';
import { DISABLED_FLAG, parseSpoolName } from './spool.ts';
import { StallError } from './stall-error.ts';
import type { Strikes } from './strikes.ts';

export interface Outcome {
  /** The error with which to answer the hook, if its event was not understood. */
  refusal: HyphaError | null;
  /** The event with the facts that were let in. Null when it was withheld or not understood. */
  admitted: CleanEvent | null;
  /** Set instead when it was withheld. Nothing of it is kept, but the user's rules hold for it. */
  withheld?: CleanEvent;
}

/** Resolves once the event is committed, withheld or set aside. */
export type Intake = (delivery: Delivery) => Promise<Outcome>;

/** Hears of each understood event before it is stored or withheld. */
export type HookListener = (event: CleanEvent, about: { flags: string; withheld: boolean }) => void;

// Covers a retry, and is shorter than the time in which a person repeats themselves.
const RESEMBLANCE_WINDOW_MS = 10 * SECOND;
// Only saves work: rows have their own keys, so a delivery that is forgotten here still adds nothing.
const REMEMBERED_DELIVERIES = 5000;
// A file's time comes from a coarse clock, and can be this far behind the daemon's.
const FILE_TIME_LAG_MS = 20;

/** The first delivery of a body. A later one with the same body and no id counts as its duplicate. */
interface Kept {
  id: string;
  at: number;
}

function lacksIdentity({ facts }: CleanEvent): boolean {
  return facts.some(
    (fact) => (fact.kind === 'call' && !fact.key) || (fact.kind === 'prompt' && !fact.key && !fact.turnId),
  );
}

export function createIntake(
  context: CaptureContext & { strikes: Strikes },
  withholding: Withholding,
  committer: Committer,
  onHook: HookListener,
  observer: CaptureObserver,
): Intake {
  const { paths, clock, log, jobs, gate, strikes } = context;
  const readEvent = createEventReader(jobs, strikes);
  const buffered = new RecentMap<string, true>(REMEMBERED_DELIVERIES);
  const lastSeenBody = new RecentMap<string, Kept>(REMEMBERED_DELIVERIES);

  function isWithheld({ id, flags, at, via, body }: Delivery, event: CleanEvent | undefined): boolean {
    if (flags.includes(DISABLED_FLAG)) {
      const sessionId =
        event?.sessionId || parseSpoolName(id ?? '').sessionId || guessOrigin(decodeText(body)).sessionId;
      if (isSafeName(sessionId)) withholding.withholdSession(sessionId);
      return true;
    }
    const origin = event ?? { ...guessOrigin(decodeText(body)), facts: [] };
    const justNow = via === 'http' && clock.now() - at < SECOND;
    return gate.admitEvent(origin, toIso(at), justNow ? undefined : toIso(at + FILE_TIME_LAG_MS)) !== null;
  }

  /** The one place where events are told apart by their content: when nothing else identifies them. */
  function recentTwin({ id, body }: Delivery, event: CleanEvent, givenId: string): Kept | null {
    if (id !== null || !lacksIdentity(event)) return null;
    const digest = hash('sha256', body, 'base64');
    const kept = lastSeenBody.get(digest);
    if (kept && Math.abs(clock.now() - kept.at) < RESEMBLANCE_WINDOW_MS) return kept;
    lastSeenBody.set(digest, { id: givenId, at: clock.now() });
    return null;
  }

  function buffer(line: BufferedEvent): BufferSpan {
    try {
      return appendToBuffer(bufferFile(paths, line.sessionId), [line]);
    } catch (error) {
      throw new StallError('delivery', line.sessionId, error);
    }
  }

  async function store(delivery: Delivery, event: CleanEvent): Promise<CleanEvent> {
    const { sessionId } = event;
    const id = delivery.id ?? randomUUID();
    const repeated = buffered.has(`${sessionId}/${id}`);
    const twin = recentTwin(delivery, event, id);
    if (repeated || twin) {
      const sides = twin && { kept_id: twin.id, kept_at: toIso(twin.at), bytes: delivery.body.length };
      log.info('capture.duplicate', {
        session_id: sessionId,
        id,
        by: repeated ? 'delivery' : 'content within 10 s',
        ...sides,
      });
      // Its first delivery may have reached only the buffer.
      await committer.commit(sessionId);
      return event;
    }
    const facts = createPurgeFilter(purgedFromGrove(context, event)).value(gate.admitFacts(event));
    const line = { id, at: toIso(delivery.at), ...event, facts };
    delivery.onAdmitted?.(line, delivery.flags);
    const span = buffer(line);
    if (delivery.id) buffered.set(`${sessionId}/${id}`, true);
    log.info('capture.buffered', { session_id: sessionId, id });
    await committer.commit(sessionId, span);
    return line;
  }

  /** Ids and folders stay as they are, because what is withheld is known by them. */
  function withoutPurged({ event, problem }: ParsedEvent): ParsedEvent {
    if (!event) return { problem: withholding.withoutPurged(problem) };
    const facts = withholding.withoutPurged(event.facts);
    return { event: { ...event, facts }, problem: withholding.withoutPurged(problem) };
  }

  return async (delivery) => {
    const { agent, id, via } = delivery;
    const read = readEvent(delivery);
    const { event, problem } = withoutPurged(read instanceof Promise ? await read : read);
    const fields = { session_id: event?.sessionId, agent: event?.agent ?? agent, event: event?.name, id, via };
    const refusal = event ? null : new HyphaError(problem.code, problem.cause);

    if (event?.sessionId.startsWith(MARKER_PREFIX)) {
      observer.onMarker(event, delivery);
      return { refusal, admitted: null };
    }
    if (event) observer.onHook(event, delivery.at);
    context.hold.refuse();
    const withheld = isWithheld(delivery, event);
    if (event) onHook(event, { flags: delivery.flags, withheld });
    if (withheld) {
      log.info('hooks.withheld', fields);
      return { refusal, admitted: null, withheld: event };
    }
    if (problem)
      setAside(context, {
        ...problem,
        id,
        agent,
        event: delivery.event,
        at: toIso(delivery.at),
        sessionId: event?.sessionId,
      });
    if (!event) return { refusal, admitted: null };
    log.info(`hooks.${event.type}`, fields);
    return { refusal, admitted: await store(delivery, event) };
  };
}
