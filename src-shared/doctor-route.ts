import { agentName } from './agents.ts';
import type { AlertKind } from './alert-kinds.ts';
import type { Alert } from './operations/alerts.ts';
import type { Symptom } from './operations/doctor.ts';

const CAPTURE_ALERTS: readonly string[] = [
  'capture_stalled',
  'capture_failed',
  'event_set_aside',
  'launchers_unwritable',
  'database_unavailable',
  'database_locked',
  'transcript_damaged',
  'transcript_unreadable',
  'format_changed',
] satisfies AlertKind[];

/** The wizard's address for a symptom: /doctor/session/<id>, or /doctor/<agent or "all">/<project>. */
export function doctorRoute({ session, agent, project }: Symptom): string {
  const parts = session ? ['session', session] : [agent ?? 'all', ...(project ? [project] : [])];
  return `/doctor/${parts.map(encodeURIComponent).join('/')}`;
}

/** Null for an address that names no symptom. */
export function symptomOfRoute(kind: string, part: string | undefined): Symptom | null {
  const value = part && decodeRoutePart(part);
  if (kind === 'session') return value ? { session: value } : null;
  if (kind === 'all') return { project: value };
  const agent = agentName.safeParse(kind).data;
  return agent ? { agent, project: value } : null;
}

/** The router has already decoded everything but the characters that are reserved in an address. */
export function decodeRoutePart(part: string): string {
  return part.replace(/%(2[346BCF]|3[ABDF]|40)/g, decodeURIComponent);
}

/** Where the wizard looks into an alert, or null if the alert is not about capture. */
export function doctorRouteOfAlert({ kind, session_id, project_id }: Alert): string | null {
  if (!CAPTURE_ALERTS.includes(kind)) return null;
  return doctorRoute({ session: session_id ?? undefined, project: project_id ?? undefined });
}

/** What a click on an alert opens. A stalled capture goes straight to the wizard, as its alert has little to say. */
export function alertRoute(alert: Alert): string {
  return (alert.kind === 'capture_stalled' && doctorRouteOfAlert(alert)) || `/alerts/${alert.id}`;
}
