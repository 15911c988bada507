import { Folder, Laptop, RefreshCw, Server } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { count } from '../../../../src-shared/count.ts';
import type { SyncLink, SyncMachine } from '../../../../src-shared/operations/sync.ts';
import { describeBehind, describePerson, isPartlySynced, stateLabel } from '../../../../src-shared/sync-summary.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { Badge, type Tone } from '../../../ui/badge.tsx';
import { Button } from '../../../ui/button.tsx';
import { CappedList } from '../../../ui/capped-list.tsx';
import { Card, Row } from '../../../ui/card.tsx';
import { WithCommands } from '../../../ui/code.tsx';
import { Loaded } from '../../../ui/loaded.tsx';
import { Menu, MenuItem } from '../../../ui/menu.tsx';
import { Notice } from '../../../ui/states.tsx';
import { RelativeTime } from '../../../ui/time.tsx';
import { ChangeKey, EnterKey, ShowKey, StopSyncing } from './link-dialogs.tsx';
import { groveLabel, scopeOf } from './links.ts';
import { SetUpDialog } from './set-up-dialog.tsx';

const TONES: Record<SyncLink['state'], Tone> = {
  synced: 'accent',
  syncing: 'neutral',
  asleep: 'neutral',
  failing: 'danger',
};
const DIALOGS = { change: SetUpDialog, key: ShowKey, enterKey: EnterKey, changeKey: ChangeKey, stop: StopSyncing };

export function SyncCards(): ReactNode {
  const query = useQuery('sync', {});
  const [settingUp, setSettingUp] = useState(false);
  return (
    <Loaded query={query} what="sync">
      {({ links }) => (
        <>
          {links.map((link) => (
            <LinkCard key={link.grove} link={link} />
          ))}
          <Card label="Set up sync">
            <Row
              leading={<RefreshCw className="muted" />}
              title={links.length === 0 ? 'Nothing syncs yet' : 'Sync something else'}
              detail="Keep one memory on your machines through a shared folder, or with a team through PostgreSQL. What leaves is encrypted here, with a key that the folder or server never sees."
            >
              <Button variant={links.length === 0 ? 'primary' : 'normal'} onPress={() => setSettingUp(true)}>
                Set up or join…
              </Button>
            </Row>
          </Card>
          {settingUp && <SetUpDialog taken={links.map(({ grove }) => grove)} onClose={() => setSettingUp(false)} />}
        </>
      )}
    </Loaded>
  );
}

function describeChoices({ share, fixes, imported }: SyncLink): string {
  const sent = [
    'memories',
    share === 'sessions' && 'sessions',
    fixes && 'automatic fixes',
    imported && 'imported memories',
  ];
  return `Sends ${new Intl.ListFormat('en-GB').format(sent.filter((kind) => kind !== false))}`;
}

function LinkCard({ link }: { link: SyncLink }): ReactNode {
  const { grove, kind, target, state, problem, synced_at, machines } = link;
  const syncNow = useAction('sync_now');
  const [asking, setAsking] = useState<keyof typeof DIALOGS | null>(null);
  const Asking = asking && DIALOGS[asking];
  const name = groveLabel(grove);
  // A failure that the link reports goes once it is over, which the button's own error would not.
  const [failedAfter, setFailedAfter] = useState<string | null>(null);
  const trouble = problem ? `${problem.message} ${problem.remedy}` : failedAfter === synced_at && syncNow.error;

  function sync(): void {
    setFailedAfter(synced_at);
    void syncNow.run(scopeOf(grove));
  }

  return (
    <Card title={name}>
      <Row
        leading={kind === 'folder' ? <Folder className="muted" /> : <Server className="muted" />}
        title={<span className="sync-wrapping">{target}</span>}
        detail={
          <>
            {describeChoices(link)} ·{' '}
            {synced_at ? (
              <>
                Last synced <RelativeTime time={synced_at} />
              </>
            ) : (
              'Not synced yet'
            )}
          </>
        }
      >
        <Badge tone={isPartlySynced(link) ? 'warning' : TONES[state]}>{stateLabel(link)}</Badge>
        <Button isPending={syncNow.pending} onPress={sync}>
          Sync now
        </Button>
        <Menu label={`Actions for ${name}`}>
          <MenuItem onAction={() => setAsking('key')}>Show the key…</MenuItem>
          <MenuItem onAction={() => setAsking('change')}>
            {kind === 'folder' ? 'Change what it sends…' : 'Change what it sends, or the password…'}
          </MenuItem>
          <MenuItem onAction={() => setAsking('enterKey')}>Enter a new key…</MenuItem>
          <MenuItem onAction={() => setAsking('changeKey')}>Change the key…</MenuItem>
          <MenuItem danger onAction={() => setAsking('stop')}>
            Stop syncing…
          </MenuItem>
        </Menu>
      </Row>
      {trouble && (
        <div className="sync-notice">
          <Notice tone="danger">
            <WithCommands text={trouble} />
          </Notice>
        </div>
      )}
      <CappedList items={machines}>
        {(machine) => <MachineRow key={`${machine.id} ${machine.member}`} machine={machine} />}
      </CappedList>
      {machines.length === 1 && (
        <Row title="No other machine yet" detail="On the next one, choose the same target and paste this key.">
          <Button onPress={() => setAsking('key')}>Show the key…</Button>
        </Row>
      )}
      {Asking && <Asking link={link} onClose={() => setAsking(null)} />}
    </Card>
  );
}

function MachineRow({ machine }: { machine: SyncMachine }): ReactNode {
  const { name, member, is_this, heard_at, waiting } = machine;
  const backlog = describeBehind(machine) ?? (waiting.length === 0 && 'Nothing waiting');
  const detail = (
    <>
      <p className="facts">
        {member && <span>{describePerson(machine)}</span>}
        {!is_this && (
          <span>
            {heard_at ? (
              <>
                Last heard <RelativeTime time={heard_at} />
              </>
            ) : (
              'Not heard yet'
            )}
          </span>
        )}
        {backlog && <span>{backlog}</span>}
      </p>
      {waiting.map(({ reason, count: amount, message }) => (
        <p key={reason} className="toned" data-tone="warning">
          {count(amount, 'record')} waiting: <WithCommands text={message} />
        </p>
      ))}
    </>
  );
  return (
    <Row leading={<Laptop className="muted" />} title={<span className="sync-wrapping">{name}</span>} detail={detail}>
      {is_this && <Badge>This machine</Badge>}
    </Row>
  );
}
