// The gate's rules. They read nothing themselves, so the daemon and a doctor that has no daemon reach the same answer.
import { isAbsolute } from 'node:path';
import type { AgentName } from '../../../src-shared/agents.ts';
import type { Disconnection } from '../agents/settings/manifest.ts';
import type { Projects } from '../projects/directory.ts';
import type { Pause } from '../store/privacy/withheld.ts';
import type { CleanFact } from './clean-facts.ts';
import { fallsIn, isPausedOrMarked, ONLY_EXCLUDED, WHOLE_SESSION } from './markers.ts';

/** Why something stays out. An import that the user asks for overrides `left_out` and `disconnected`, and no other. */
export type Reason =
  | 'deleted'
  | 'disabled'
  | 'excluded'
  | 'paused'
  | 'disconnected'
  | 'left_out'
  /** A fork's copy of a turn that stays out. */
  | 'copied'
  /** A file whose name says that it holds secrets. */
  | 'secret';

/** What the user has chosen to keep out. */
export interface Choices extends Pick<Projects, 'isExcluded' | 'isSessionExcluded'> {
  isDeleted(sessionId: string): boolean;
  markersOf(sessionId: string): Set<string>;
  pauses(): Pause[];
  disconnections(): Disconnection[];
  leftOutAt(root: string): string | undefined;
}

/** Something that is to be stored. Only what is given is judged. */
export interface Incoming {
  sessionId?: string;
  /** Where it happened. Empty for work that named no folder. */
  folder?: string;
  /** Its project's folder, if it is history. */
  root?: string;
  agent?: AgentName;
  /** When it happened, if it is an event. */
  at?: string;
  /** One fact of the session's transcript. */
  fact?: CleanFact;
  /** When the session began, which is all that dates a fact with no time. */
  startedAt?: string;
  /** The user has asked for it, by an import. */
  asked?: boolean;
}

/** Something that is to be told to an agent, sent to a provider or exported. Only what is given is judged. */
export interface Outgoing {
  sessionId?: string;
  /** Empty for the project of work that named no folder. */
  folder?: string;
  /** A file whose lines would be quoted. */
  file?: string;
}

/** The two questions. Null means that it may. */
export interface Verdicts {
  whyNotIn(incoming: Incoming): Reason | null;
  whyNotOut(outgoing: Outgoing): Reason | null;
}

// Redaction knows a secret by its shape or its name, and these files hold some that have neither.
const SECRET_FILES = [
  /(^|\/)\.env(rc|\.[^/]+)?$|\.env$/i,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)$/i,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)$/i,
  /(^|\/)\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)$/i,
  /(^|\/)\.?(secrets?|credentials)\.(json|ya?ml|toml|ini|txt)$/i,
  /(^|\/)\.(ssh|aws|gnupg|kube)(\/|$)/i,
];
const TEMPLATE = /\.(example|sample|template)$/i;

/** Whether a file's path marks it as one that holds secrets. */
function isSecretFile(path: string): boolean {
  return !TEMPLATE.test(path) && SECRET_FILES.some((pattern) => pattern.test(path.replaceAll('\\', '/')));
}

function timesOf(fact: CleanFact): string[] {
  const other = fact.kind === 'call' ? fact.resultAt : fact.kind === 'prompt' ? fact.typedAt : undefined;
  return [fact.at, other].filter((time) => time !== undefined);
}

export function createVerdicts(choices: Choices): Verdicts {
  const isExcluded = (folder: string | undefined, at?: string): boolean =>
    folder !== undefined && choices.isExcluded(folder || undefined, at);

  function whyOutForGood(sessionId: string): Reason | null {
    if (choices.isDeleted(sessionId)) return 'deleted';
    return choices.markersOf(sessionId).has(WHOLE_SESSION) ? 'disabled' : null;
  }

  function whyNotAtAll({ sessionId, folder }: Outgoing): Reason | null {
    if (sessionId !== undefined) {
      const reason = whyOutForGood(sessionId);
      if (reason) return reason;
      if (choices.markersOf(sessionId).has(ONLY_EXCLUDED) || choices.isSessionExcluded(sessionId)) return 'excluded';
    }
    return isExcluded(folder) ? 'excluded' : null;
  }

  /** Whether the session and its folder are excluded today is asked once, and not for each of its facts. */
  function whyNotThisFact({ sessionId = '', folder }: Incoming, fact: CleanFact): Reason | null {
    const reason = whyOutForGood(sessionId);
    if (reason) return reason;
    const times = timesOf(fact);
    const wasExcluded = (at: string): boolean => choices.isSessionExcluded(sessionId, at) || isExcluded(folder, at);
    const isOffLimits = (visited: string): boolean => [undefined, ...times].some((at) => isExcluded(visited, at));
    if (times.some(wasExcluded) || fact.folders?.some(isOffLimits)) return 'excluded';
    return isPausedOrMarked(fact, choices.markersOf(sessionId), choices.pauses()) ? 'paused' : null;
  }

  function whyNotUnasked({ root, agent, at, fact, startedAt = '' }: Incoming): Reason | null {
    const times = fact ? timesOf(fact) : at ? [at] : [];
    const chosenAt = root === undefined ? undefined : choices.leftOutAt(root);
    if (chosenAt !== undefined && (times.length === 0 || times.some((time) => time < chosenAt))) return 'left_out';
    if (!agent) return null;
    const spans = choices.disconnections().filter((span) => span.agent === agent);
    const wasDisconnected =
      times.length > 0
        ? times.some((time) => fallsIn(spans, time))
        : spans.some(({ ended_at }) => !ended_at || startedAt < ended_at);
    return wasDisconnected ? 'disconnected' : null;
  }

  return {
    whyNotIn(incoming) {
      const { fact, asked } = incoming;
      const reason = fact ? whyNotThisFact(incoming, fact) : whyNotAtAll(incoming);
      // A rewind holds no text, and only takes turns back.
      return reason ?? (asked || fact?.kind === 'rewind' ? null : whyNotUnasked(incoming));
    },
    whyNotOut(outgoing) {
      const { sessionId, file } = outgoing;
      // Exclusion comes first: search and recall go by it alone, as a session may be disabled after part of it is stored.
      const reason =
        sessionId !== undefined && choices.isSessionExcluded(sessionId) ? 'excluded' : whyNotAtAll(outgoing);
      if (reason || !file) return reason;
      return isAbsolute(file) && isExcluded(file) ? 'excluded' : isSecretFile(file) ? 'secret' : null;
    },
  };
}
