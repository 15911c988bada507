import { rmSync } from 'node:fs';
import { ALERT_KINDS } from '../../src-shared/alert-kinds.ts';
import { errorMessage } from '../../src-shared/errors.ts';
import { readTextIfExists, writeFileAtomic } from '../base/files.ts';
import type { Log } from '../base/log.ts';
import type { Paths } from '../base/paths.ts';
import type { AlertDraft } from '../daemon/runtime/alerts/alerts.ts';

/** What one process leaves for the next. A file, because a service manager may be the one to start the next. */
export interface Handover {
  /** So that a browser's window finds the daemon where it was. */
  port?: number;
  /** Alerts that no daemon was running to store. */
  alerts: AlertDraft[];
}

/** A full disk must not stand in the way of a restart, so a failure is only logged. */
export function leaveHandover(paths: Paths, log: Log, handover: Handover): void {
  if (handover.port === undefined && handover.alerts.length === 0) return;
  try {
    writeFileAtomic(paths.handover, JSON.stringify(handover));
  } catch (error) {
    log.warn('host.handover_lost', { message: errorMessage(error) });
  }
}

/** Checked by hand, because loading zod here would hold up every start. */
export function takeHandover(paths: Paths, log: Log): Handover {
  try {
    const text = readTextIfExists(paths.handover);
    if (text === null) return { alerts: [] };
    rmSync(paths.handover);
    const { port, alerts } = JSON.parse(text) as Handover;
    return { port: Number.isInteger(port) ? port : undefined, alerts: alerts.filter(isAlert) };
  } catch (error) {
    log.warn('host.handover_lost', { message: errorMessage(error) });
    return { alerts: [] };
  }
}

function isAlert({ kind, message }: AlertDraft): boolean {
  return Object.hasOwn(ALERT_KINDS, kind) && typeof message === 'string';
}
