import { type ReactNode, useId, useState } from 'react';
import type { Backup, BackupKind, RestoreReport } from '../../../src-shared/operations/backups.ts';
import { describeDamagedGroves, describeRestore, summariseRestore } from '../../../src-shared/restore-summary.ts';
import type { Settings } from '../../../src-shared/settings.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { Checkbox } from '../../ui/checkbox.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';
import { ClockTime, RelativeTime } from '../../ui/time.tsx';
import { SwitchRow } from './setting-rows.tsx';

const KINDS: Record<BackupKind, string> = {
  daily: 'Daily backup',
  manual: 'Made by you',
  'before-update': 'Before an update',
  'before-migration': 'Before a change of format',
  'before-restore': 'Replaced by a restore',
  other: 'Other folder',
};
// A restore's report is shown for a day. After that, `hypha backups` still has it.
const REPORT_SHOWN_MS = 86_400_000;
const WHOLLY = 'Go back wholly, and undo what was added since';

export function BackupsCard({ backups: settings }: Pick<Settings, 'backups'>): ReactNode {
  const query = useQuery('backups', {});
  const backUp = useAction('backup');
  const backUpNow = (
    <Button isPending={backUp.pending} onPress={() => backUp.run({})}>
      Back up now
    </Button>
  );
  return (
    <div className="backups">
      <Card title="Backups" action={backUpNow}>
        <SwitchRow
          name="backups.enabled"
          value={settings.enabled}
          label="Back up every day"
          detail={`Databases, attachments, settings and tasks. Keeps ${settings.keep_daily} daily and ${settings.keep_weekly} weekly.`}
        />
        {backUp.error && (
          <Notice tone="danger">
            <WithCommands text={backUp.error} />
          </Notice>
        )}
        <Loaded query={query} what="backups">
          {({ folder, backups, last_restore }) => (
            <>
              {last_restore && <LastRestore report={last_restore} />}
              <CappedList items={backups}>{(backup) => <BackupRow key={backup.path} backup={backup} />}</CappedList>
              {backups.length === 0 ? (
                <Row title="No backup yet" detail={`They will be kept in ${folder}.`} />
              ) : (
                <Row title={`${fileSize(backups.reduce((sum, { bytes }) => sum + bytes, 0))} in all`} detail={folder} />
              )}
            </>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function LastRestore({ report }: { report: RestoreReport }): ReactNode {
  if (Date.now() - Date.parse(report.requested_at) > REPORT_SHOWN_MS) return null;
  return (
    <Notice tone={report.error !== null ? 'danger' : 'neutral'}>
      {summariseRestore(report).map((sentence) => (
        <p key={sentence}>
          <WithCommands text={sentence} />
        </p>
      ))}
    </Notice>
  );
}

function BackupRow({ backup }: { backup: Backup }): ReactNode {
  const { kind, created_at, bytes, verified, complete } = backup;
  const [asking, setAsking] = useState(false);
  const detail = (
    <>
      {KINDS[kind]} · <RelativeTime time={created_at} /> · {fileSize(bytes)}
    </>
  );
  return (
    <Row title={<ClockTime time={created_at} />} detail={detail}>
      <Badge tone={verified && complete ? 'accent' : 'neutral'}>
        {!complete ? 'Partial' : verified ? 'Verified' : 'Unchecked'}
      </Badge>
      <Button
        aria-label={`Restore the backup of ${new Date(created_at).toLocaleString()}`}
        isDisabled={!complete}
        onPress={() => setAsking(true)}
      >
        Restore…
      </Button>
      {asking && <RestoreDialog backup={backup} onClose={() => setAsking(false)} />}
    </Row>
  );
}

function RestoreDialog({ backup, onClose }: { backup: Backup; onClose(): void }): ReactNode {
  const [wholly, setWholly] = useState(false);
  const preview = useQuery('restore_preview', { path: backup.path, wholly });
  const restore = useAction('restore');
  const id = useId();
  return (
    <FormDialog
      danger
      title="Restore this backup?"
      verb="Restore and restart"
      incomplete={preview.outdated}
      action={restore}
      onSubmit={() => restore.run({ path: backup.path, wholly })}
      onClose={onClose}
    >
      <p>
        Hypha checks the backup of <ClockTime time={backup.created_at} />, and restarts to restore it.
      </p>
      {describeDamagedGroves(backup).map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
      <label className="row" htmlFor={id}>
        <Checkbox id={id} label={WHOLLY} value={wholly} onChange={setWholly} />
        {WHOLLY}
      </label>
      <Loaded query={preview} what="what would change">
        {(effects) => describeRestore(effects, wholly).map((sentence) => <p key={sentence}>{sentence}</p>)}
      </Loaded>
    </FormDialog>
  );
}
