import { ALERT_KINDS, type AlertTraits } from '../../../../src-shared/alert-kinds.ts';
import type { Log } from '../../../base/log.ts';
import { type AlertDraft, type Alerts, identityOf } from './alerts.ts';
import { CAUSE_KINDS, type Cause, isSymptomOf } from './causes.ts';

/** Alerts in which a fault of storage stands for all the failures that it causes. */
export interface ExplainedAlerts extends Alerts {
  /** Looks for causes now, and raises or resolves theirs. */
  examine(): void;
  /** For each tick: looks whether the causes have passed, and shows the failures that outlive them. */
  review(): void;
}

// Whatever is retried has had its turn by then, and has resolved its own alert.
const TICKS_TO_RECOVER = 3;

export function explainAlerts(alerts: Alerts, deps: { log: Log; findCauses(): Cause[] }): ExplainedAlerts {
  const held = new Map<string, { draft: AlertDraft; ticksUnexplained: number }>();
  let causes: Pick<Cause, 'kind' | 'key'>[] = alerts.unresolved(CAUSE_KINDS);

  function examine(): void {
    const [before, found] = [causes, deps.findCauses()];
    causes = found;
    const isIn = (list: typeof causes, { kind, key }: (typeof causes)[number]): boolean =>
      list.some((other) => other.kind === kind && other.key === key);
    for (const cause of found) if (!isIn(before, cause)) alerts.raise(cause);
    for (const cause of before) if (!isIn(found, cause)) alerts.resolve(cause.kind, cause.key);
  }

  const causeOf = ({ message }: AlertDraft): string | undefined =>
    causes.find(({ kind }) => isSymptomOf(kind, message))?.kind;

  function raise(draft: AlertDraft): void {
    const traits: AlertTraits = ALERT_KINDS[draft.kind];
    const identity = identityOf(draft.kind, draft.key);
    // An incident is still worth showing after its cause has passed.
    const suspect = !traits.incident && CAUSE_KINDS.some((kind) => isSymptomOf(kind, draft.message));
    if (suspect && !causeOf(draft)) examine();
    const cause = suspect && causeOf(draft);
    if (!cause) {
      held.delete(identity);
      alerts.raise(draft);
      return;
    }
    // Logging that the log is unwritable would fail again, for ever.
    if (!held.has(identity) && draft.kind !== 'log_unwritable') {
      deps.log.warn('alerts.explained', { alert: draft.kind, by: cause, message: draft.message });
    }
    held.set(identity, { draft, ticksUnexplained: 0 });
  }

  return {
    ...alerts,
    raise,
    examine,
    resolve(kind, key) {
      alerts.resolve(kind, key);
      if (held.delete(identityOf(kind, key)) && causes.length > 0) examine();
    },
    review() {
      if (causes.length > 0) examine();
      for (const [identity, entry] of held) {
        if (causeOf(entry.draft) || ++entry.ticksUnexplained < TICKS_TO_RECOVER) continue;
        held.delete(identity);
        alerts.raise(entry.draft);
      }
    },
  };
}
