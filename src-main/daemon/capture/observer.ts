import type { AgentName } from '../../../src-shared/agents.ts';
import type { CleanEvent, Delivery } from './hooks/parse-event.ts';

/** The session id of a test event starts with this. Such an event is never stored, however late it comes. */
export const MARKER_PREFIX = 'hypha-test-event-';

export interface LiveTranscript {
  agent: AgentName;
  sessionId: string;
  path: string;
}

interface ReadingObserver {
  onPage(hasPrompts: boolean): void;
  onEnd(): void;
}

/** What capture tells the doctor as it works. None of these may throw. */
export interface CaptureObserver {
  /** A hook was understood, be it then stored or withheld. */
  onHook(event: CleanEvent, at: number): void;
  /** A test event came in. It goes no further. */
  onMarker(event: CleanEvent, delivery: Delivery): void;
  /** The miner begins on what is new in a transcript. Imports are not told. */
  onReading(transcript: LiveTranscript): ReadingObserver;
}
