import './settings.css';
import type { ReactNode } from 'react';
import { Tab, TabList, Tabs } from 'react-aria-components';
import type { Output } from '../../../src-shared/operations/index.ts';
import { INSIGHT_KINDS, type InsightKind } from '../../../src-shared/operations/insights.ts';
import type { Settings } from '../../../src-shared/settings.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Card, Row } from '../../ui/card.tsx';
import { Command } from '../../ui/command.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { Notice } from '../../ui/states.tsx';
import { TabPanel } from '../../ui/tab-panel.tsx';
import { BackupsCard } from './backups-card.tsx';
import { ModelCards } from './models/model-cards.tsx';
import { MutedKindsRows, NumberRow, SwitchRow } from './setting-rows.tsx';
import { StorageCard } from './storage-card.tsx';
import { SyncCards } from './sync/sync-cards.tsx';

const SECTIONS = {
  general: 'General',
  models: 'Models',
  watcher: 'Watcher',
  sync: 'Sync',
  storage: 'Storage',
  backups: 'Backups',
};

const HINTS: Record<InsightKind, { label: string; detail: string }> = {
  co_change_prediction: { label: 'Files that change together', detail: 'A file that usually changes with it has not.' },
  untouched_test_companion: { label: 'Untouched tests', detail: 'The file changed, and its test did not.' },
  trust_drop: { label: 'Frequent fixes', detail: 'The file keeps needing fixes.' },
  tremor_hotspot: { label: 'Hot spots', detail: 'The file is changing faster and faster.' },
  graph_vs_disk_drift: { label: 'Vanished files', detail: 'An indexed file is no longer there.' },
};

/** With an `id`, the page opens at that section. */
export function SettingsPage({ id = 'general' }: { id?: string }): ReactNode {
  const tabs = (
    <TabList className="tabs" aria-label="Settings">
      {Object.entries(SECTIONS).map(([section, label]) => (
        <Tab key={section} id={section}>
          {label}
        </Tab>
      ))}
    </TabList>
  );
  return (
    <Tabs className="tabbed" defaultSelectedKey={Object.hasOwn(SECTIONS, id) ? id : 'general'}>
      <Page title="Settings" actions={tabs}>
        <Loaded query={useQuery('settings', {})} what="settings">
          {(report) => <Sections {...report} />}
        </Loaded>
      </Page>
    </Tabs>
  );
}

function Sections({ file, settings, problems }: Output<'settings'>): ReactNode {
  return (
    <>
      {problems.length > 0 && <Problems problems={problems} />}
      <TabPanel id="general">
        <GeneralCards file={file} settings={settings} />
      </TabPanel>
      <TabPanel id="models">
        <ModelCards settings={settings} />
      </TabPanel>
      <TabPanel id="watcher">
        <WatcherCards watcher={settings.watcher} />
      </TabPanel>
      <TabPanel id="sync">
        <SyncCards />
      </TabPanel>
      <TabPanel id="storage">
        <StorageCard retention={settings.retention} />
      </TabPanel>
      <TabPanel id="backups">
        <BackupsCard backups={settings.backups} />
      </TabPanel>
    </>
  );
}

function GeneralCards({ file, settings }: Pick<Output<'settings'>, 'file' | 'settings'>): ReactNode {
  const { power, capture, notifications, desktop } = settings;
  return (
    <>
      {window.hypha && (
        <Card title="Start-up">
          <SwitchRow
            name="desktop.start_at_login"
            value={desktop.start_at_login}
            label="Start at login"
            detail="Hypha waits in the tray, ready to capture."
          />
        </Card>
      )}
      <Card title="Power">
        <NumberRow
          unit="minutes"
          name="power.idle_after_minutes"
          value={power.idle_after_minutes}
          label="Idle after"
          detail="Counted from the last event, or the last thing you did here."
        />
        <NumberRow
          unit="minutes"
          name="power.sleep_after_minutes"
          value={power.sleep_after_minutes}
          label="Sleep after"
          detail="Background work slows to every five minutes."
        />
        <NumberRow
          unit="minutes"
          name="power.deep_sleep_after_minutes"
          value={power.deep_sleep_after_minutes}
          label="Deep sleep after"
          detail="Every timer stops. The next event wakes Hypha at once."
        />
      </Card>
      <Card title="Capture">
        <NumberRow
          unit="minutes"
          name="capture.session_idle_minutes"
          value={capture.session_idle_minutes}
          label="Complete a quiet session after"
          detail="A new event reopens it."
        />
      </Card>
      <Card title="Notifications">
        <SwitchRow
          name="notifications.enabled"
          value={notifications.enabled}
          label="Show notifications"
          detail="The tray app raises one for each new warning or error."
        />
        <MutedKindsRows settings={settings} />
      </Card>
      <Card title="Settings file">
        <div className="settings-file">
          <Row title="config.toml" detail="Edits apply when you save. Changes made here keep your comments." />
          <Command>{file}</Command>
        </div>
      </Card>
    </>
  );
}

function Problems({ problems }: Pick<Output<'settings'>, 'problems'>): ReactNode {
  return (
    <Notice tone="warning">
      <strong>The settings file needs fixing. The last good settings stay in force.</strong>
      <ul>
        {problems.map(({ message }) => (
          <li key={message}>{message}</li>
        ))}
      </ul>
    </Notice>
  );
}

function WatcherCards({ watcher }: Pick<Settings, 'watcher'>): ReactNode {
  return (
    <>
      <Card title="Watcher">
        <SwitchRow
          name="watcher.automatic"
          value={watcher.automatic}
          label="Watch projects automatically"
          detail="A project's code is indexed as soon as a session is captured in it."
        />
      </Card>
      <Card title="When an agent reads or edits a file">
        <SwitchRow
          name="watcher.hints.spores"
          value={watcher.hints.spores}
          label="Spores about that code"
          detail="Each is told once in a session."
        />
        <SwitchRow
          name="watcher.hints.collisions"
          value={watcher.hints.collisions}
          label="Collisions"
          detail="Another live session has lately changed the file in the same worktree. Briefings name such sessions too."
        />
      </Card>
      <Card title="Hints" action={<span className="caption">Told once to the agent that has just edited a file</span>}>
        {INSIGHT_KINDS.map((kind) => (
          <SwitchRow key={kind} name={`watcher.hints.${kind}`} value={watcher.hints[kind]} {...HINTS[kind]} />
        ))}
      </Card>
    </>
  );
}
