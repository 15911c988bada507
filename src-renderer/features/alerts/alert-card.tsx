import { Bell, BellOff, Check, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { type AlertKind, alertTitle } from '../../../src-shared/alert-kinds.ts';
import { count } from '../../../src-shared/count.ts';
import { doctorRouteOfAlert } from '../../../src-shared/doctor-route.ts';
import type { Alert } from '../../../src-shared/operations/alerts.ts';
import { PERSONAL_PROJECT } from '../../../src-shared/operations/groves.ts';
import { INSIGHT_KINDS } from '../../../src-shared/operations/insights.ts';
import { fileHref } from '../../app/addresses.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { switchProject, useProjectScope } from '../../app/project-scope.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Code, WithCommands } from '../../ui/code.tsx';
import { Notice } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { DoctorLink } from '../doctor/doctor-link.tsx';
import { type MemoryTab, showMemoryTab } from '../memory/navigation.ts';
import type { MutedKinds } from '../settings/use-setting.ts';
import { showTab, type TaskTab } from '../tasks/navigation.ts';
import { isOpen, SEVERITY_STYLES, SeverityIcon } from './severity.tsx';

const BACKUPS_HREF = '/settings/backups';

const NEED_RESTORING: readonly string[] = [
  'database_damaged',
  'database_missing',
  'database_replaced',
] satisfies AlertKind[];
const ABOUT_BACKUPS: readonly string[] = ['backup_failed', 'backup_overdue', 'restore_failed'] satisfies AlertKind[];

interface TabTarget {
  href: string;
  label: string;
  show(): void;
}

const inTasks = (tab: TaskTab, label: string): TabTarget => ({ href: '/tasks', label, show: () => showTab(tab) });
const inMemory = (tab: MemoryTab, label: string): TabTarget => ({
  href: '/memory',
  label,
  show: () => showMemoryTab(tab),
});

const TABS_BY_ALERT: Partial<Record<AlertKind, TabTarget>> = {
  task_invalid: inTasks('tasks', 'Open the tasks'),
  history_undistilled: inTasks('tasks', 'Decide in Tasks'),
  task_failed: inTasks('runs', 'Open the runs'),
  work_set_aside: inTasks('runs', 'Open the runs'),
  distilling_stalled: inTasks('runs', 'Open the runs'),
  provider_unavailable: inTasks('runs', 'Open the runs'),
  skill_drafted: inTasks('skills', 'Review the skill'),
  skill_outdated: inTasks('skills', 'Open the skills'),
  skill_copy_failed: inTasks('skills', 'Open the skills'),
  spending_capped: inTasks('spending', 'Open the spending'),
  spore_disputed: inMemory('active', 'Open Memory'),
  rules_unchecked: inMemory('rules', 'Open the rules'),
  rules_affected: inMemory('rules', 'Open the rules'),
  rule_changed: inMemory('rules', 'Open the rules'),
};

export function AlertCard({ alert, focused, muted }: { alert: Alert; focused: boolean; muted: MutedKinds }): ReactNode {
  const ack = useAction('alerts_ack');
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (focused) card.current?.focus();
  }, [focused]);

  const title = alertTitle(alert.kind);
  const wizard = doctorRouteOfAlert(alert);
  const isMuted = muted.kinds.includes(alert.kind);
  return (
    <article ref={card} className="alert card" aria-label={title} aria-current={focused || undefined} tabIndex={-1}>
      <SeverityIcon alert={alert} />
      <div className="stack grow">
        <div>
          <div className="cluster">
            <h2>{title}</h2>
            <StateBadge alert={alert} />
          </div>
          <AlertFacts alert={alert} />
        </div>
        <p className="plain-text">{alert.message}</p>
        <Evidence alert={alert} open={focused} />
        {alert.suggested_action && (
          <p>
            <strong>What to do:</strong> <WithCommands text={alert.suggested_action} />
          </p>
        )}
        {ack.error && <Notice tone="danger">{ack.error}</Notice>}
        <div className="cluster">
          {wizard && (
            <DoctorLink href={wizard} variant={isOpen(alert) ? 'primary' : undefined}>
              Find the cause
            </DoctorLink>
          )}
          <BackupsLink alert={alert} />
          {alert.kind.startsWith('sync_') && <Link href="/settings/sync">Open Sync</Link>}
          {!alert.resolved_at && <Confirmation alert={alert} />}
          {isOpen(alert) && (
            <Button icon={Check} isPending={ack.pending} onPress={() => ack.run({ ids: [alert.id] })}>
              Acknowledge
            </Button>
          )}
          <Button
            variant="quiet"
            icon={isMuted ? Bell : BellOff}
            isDisabled={!muted.known}
            onPress={() => muted.set(alert.kind, !isMuted)}
          >
            {isMuted ? 'Unmute this kind' : 'Mute this kind'}
          </Button>
          <FileLink alert={alert} />
          <TabLink alert={alert} />
          {alert.session_id && <Link href={`/sessions/${alert.session_id}`}>Open the session</Link>}
        </div>
      </div>
    </article>
  );
}

/** Only some alerts link to a file's page: the others name a transcript, one of Hypha's files or a vanished file. */
function FileLink({ alert: { kind, project_id, file_path } }: { alert: Alert }): ReactNode {
  const indexed = kind !== 'graph_vs_disk_drift' && INSIGHT_KINDS.some((insight) => insight === kind);
  if (!indexed || !project_id || !file_path) return null;
  return (
    <Link href={fileHref(project_id, file_path)} state={{ back: { href: '/alerts', label: 'Back to Alerts' } }}>
      Open the file
    </Link>
  );
}

function StateBadge({ alert }: { alert: Alert }): ReactNode {
  if (alert.resolved_at) return <Badge tone="accent">Resolved</Badge>;
  if (alert.acked_at) return <Badge>Acknowledged</Badge>;
  const { label, tone } = SEVERITY_STYLES[alert.severity];
  return <Badge tone={tone}>{label}</Badge>;
}

function AlertFacts({ alert }: { alert: Alert }): ReactNode {
  return (
    <p className="facts">
      <RelativeTime time={alert.updated_at} />
      {alert.count > 1 && (
        <span>
          {count(alert.count, 'time')}, first <RelativeTime time={alert.created_at} />
        </span>
      )}
      {alert.confidence < 1 && <span>{Math.round(alert.confidence * 100)}% sure</span>}
    </p>
  );
}

function Evidence({ alert, open }: { alert: Alert; open: boolean }): ReactNode {
  const lines = alert.file_path ? [`File: ${alert.file_path}`, ...alert.evidence] : alert.evidence;
  if (lines.length === 0) return null;
  return (
    <details open={open}>
      <summary>Evidence</summary>
      <Code text={lines.join('\n')} />
    </details>
  );
}

/** The buttons of the alerts that wait for the user's word. */
function Confirmation({ alert: { id, kind, file_path } }: { alert: Alert }): ReactNode {
  const state = useAction('confirm');
  const exclusions = useAction('projects_confirm');
  const undo = useAction('rules_undo');
  const error = state.error ?? exclusions.error ?? undo.error;
  return (
    <>
      {kind === 'database_missing' && file_path?.endsWith('state.db') && (
        <>
          <Button isPending={state.pending} onPress={() => state.run({})}>
            Confirm and capture
          </Button>
          <Button isDisabled={state.pending} onPress={() => state.run({ paused: true })}>
            Confirm and stay paused
          </Button>
        </>
      )}
      {kind === 'exclusions_kept' && (
        <Button isPending={exclusions.pending} onPress={() => exclusions.run({})}>
          End these exclusions
        </Button>
      )}
      {kind === 'rule_changed' && (
        <Button variant="primary" icon={Undo2} isPending={undo.pending} onPress={() => undo.run({ alert: id })}>
          Undo
        </Button>
      )}
      {error && <Notice tone="danger">{error}</Notice>}
    </>
  );
}

function BackupsLink({ alert }: { alert: Alert }): ReactNode {
  if (NEED_RESTORING.includes(alert.kind) && !alert.resolved_at) {
    return (
      <Link className="button" data-variant="primary" href={BACKUPS_HREF}>
        Restore a backup
      </Link>
    );
  }
  return ABOUT_BACKUPS.includes(alert.kind) && <Link href={BACKUPS_HREF}>Open Backups</Link>;
}

/** Links an alert to the tab of the Tasks or Memory page that it concerns. */
function TabLink({ alert: { kind, project_id } }: { alert: Alert }): ReactNode {
  const scope = useProjectScope();
  const target = TABS_BY_ALERT[kind as AlertKind];
  if (!target) return null;
  const { href, label, show } = target;

  function open(): void {
    show();
    // The window may be showing another project, in which the alert's subject would not be listed.
    if (!scope.all) switchProject(project_id && project_id !== PERSONAL_PROJECT ? project_id : undefined);
  }

  return (
    <Link href={href} onClick={open}>
      {label}
    </Link>
  );
}
