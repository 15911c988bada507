import { ALERT_KINDS, type AlertKind, type AlertTraits } from '../../../../src-shared/alert-kinds.ts';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { Alert } from '../../../../src-shared/operations/alerts.ts';
import { type Clock, toIso } from '../../../base/clock.ts';
import type { Log } from '../../../base/log.ts';
import type { Db } from '../../store/db/database.ts';
import type { AlertBook } from '../../store/runtime/alert-book.ts';
import * as rows from '../../store/runtime/alerts.ts';
import type { EventBus } from '../event-bus.ts';

export interface AlertDraft {
  kind: AlertKind;
  /** Tells one cause from another of the same kind. A repeat of kind and key updates its alert. */
  key?: string;
  message: string;
  confidence?: number;
  evidence?: string[];
  suggestedAction?: string;
  projectId?: string;
  sessionId?: string;
  filePath?: string;
}

/** Where everything that goes wrong is reported. `raise` and `resolve` never throw. */
export interface Alerts {
  raise(draft: AlertDraft): void;
  /** The cause has gone. Free when no such alert is open, so call it on every success. */
  resolve(kind: AlertKind, key?: string): void;
  /** Saves the alerts that have been kept in memory, if state.db can be written again. */
  flush(): void;
  ack(ids: number[]): number;
  list(filter: rows.AlertFilter): ReturnType<typeof rows.listAlerts>;
  needingAttention(): ReturnType<typeof rows.alertsNeedingAttention>;
  /** The open alerts of these kinds, acknowledged or not. */
  unresolved<Kind extends AlertKind>(kinds: readonly Kind[]): ReturnType<typeof rows.unresolvedOfKinds<Kind>>;
}

export const identityOf = (kind: string, key: string = ''): string => `${kind}\n${key}`;

export function createAlerts(deps: { book: AlertBook; clock: Clock; log: Log; events: EventBus }): Alerts {
  const { book, clock, log, events } = deps;
  const unresolved = new Set(book.use(rows.unresolvedAlerts).map(({ kind, key }) => identityOf(kind, key)));

  function save(db: Db, draft: AlertDraft, key: string): Alert {
    const traits: AlertTraits = ALERT_KINDS[draft.kind];
    if (traits.incident) rows.resolveAlertIfAcked(db, draft.kind, key);
    const content = {
      kind: draft.kind,
      key,
      severity: traits.severity,
      message: draft.message,
      confidence: draft.confidence ?? 1,
      evidence: draft.evidence ?? [],
      suggested_action: draft.suggestedAction ?? null,
      project_id: draft.projectId ?? null,
      session_id: draft.sessionId ?? null,
      file_path: draft.filePath ?? null,
    };
    return rows.upsertAlert(db, content, toIso(clock.now()));
  }

  function logFailure(kind: AlertKind, message: string, error: unknown): void {
    // Logging that the log is unwritable would fail again, for ever.
    if (kind !== 'log_unwritable') log.error('alerts.unsaved', { alert: kind, message, cause: errorMessage(error) });
  }

  return {
    raise(draft) {
      const key = draft.key ?? '';
      try {
        const alert = book.use((db) => db.transaction(() => save(db, draft, key)));
        unresolved.add(identityOf(draft.kind, key));
        events.changed('alerts');
        if (alert.count > 1) return;
        const level = alert.severity === 'info' ? 'info' : 'warn';
        log[level]('alerts.raised', { alert: draft.kind, message: draft.message, session_id: draft.sessionId });
        events.publish({ type: 'alert', alert });
      } catch (error) {
        logFailure(draft.kind, draft.message, error);
      }
    },
    resolve(kind, key = '') {
      if (!unresolved.has(identityOf(kind, key))) return;
      try {
        book.use((db) => rows.resolveAlert(db, kind, key, toIso(clock.now())));
        unresolved.delete(identityOf(kind, key));
        log.info('alerts.resolved', { alert: kind });
        events.changed('alerts');
      } catch (error) {
        logFailure(kind, 'resolved', error);
      }
    },
    flush: book.save,
    ack(ids) {
      const unknown = ids.filter((id) => !book.use((db) => rows.alertExists(db, id)));
      if (unknown.length > 0) throw new HyphaError('not_found', `There is no alert with id ${unknown.join(', ')}.`);
      return book.use((db) => rows.ackAlerts(db, ids, toIso(clock.now())));
    },
    list: (filter) => book.use((db) => rows.listAlerts(db, filter)),
    needingAttention: () => book.use(rows.alertsNeedingAttention),
    unresolved: (kinds) => book.use((db) => rows.unresolvedOfKinds(db, kinds)),
  };
}
