import './tasks.css';
import { type ReactNode, useState } from 'react';
import { Tab, TabList, Tabs } from 'react-aria-components';
import { Redirect, useLocation } from 'wouter';
import { decodeRoutePart } from '../../../src-shared/doctor-route.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Badge } from '../../ui/badge.tsx';
import { TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { Page } from '../../ui/page.tsx';
import { TabPanel } from '../../ui/tab-panel.tsx';
import { DistilHistory, HistoryQuestion } from './distil-history.tsx';
import { showTab, type TaskTab, TO_TASKS, taskHref, useTab } from './navigation.ts';
import { RunList } from './run-list.tsx';
import { RunPage } from './run-page.tsx';
import { SkillList } from './skill-list.tsx';
import { Spending } from './spending.tsx';
import { TaskList } from './task-list.tsx';
import { TaskPage } from './task-page.tsx';

export function TasksPage(): ReactNode {
  const { tab } = useTab();
  const scope = useProjectScope();
  const tasks = useQuery('tasks', scope);
  const skills = useQuery('skills', scope);
  const [asking, setAsking] = useState<'new' | 'history' | null>(null);
  const actions = (
    <>
      <TabList className="tabs" aria-label="Tasks">
        <Tab id="tasks">Tasks</Tab>
        <Tab id="runs">Runs</Tab>
        <Tab id="skills">
          Skills <DraftCount />
        </Tab>
        <Tab id="spending">Spending</Tab>
      </TabList>
      <Menu label="More actions">
        <MenuItem onAction={() => setAsking('new')}>New task…</MenuItem>
        <MenuItem onAction={() => setAsking('history')}>Distil history…</MenuItem>
      </Menu>
    </>
  );
  return (
    <>
      <Tabs className="tabbed" selectedKey={tab} onSelectionChange={(key) => showTab(key as TaskTab)}>
        <Page title="Tasks" actions={actions}>
          <TabPanel id="tasks">
            <HistoryQuestion onReview={() => setAsking('history')} />
            <Loaded query={tasks} what="tasks">
              {(listed) => <TaskList tasks={listed.tasks} offReason={listed.off_reason} />}
            </Loaded>
          </TabPanel>
          <TabPanel id="runs">
            <RunList key={scope.project} back={TO_TASKS} />
          </TabPanel>
          <TabPanel id="skills">
            <Loaded query={skills} what="skills">
              {(listed) => <SkillList skills={listed.skills} />}
            </Loaded>
          </TabPanel>
          <TabPanel id="spending">
            <Spending key={scope.project} />
          </TabPanel>
        </Page>
      </Tabs>
      {asking === 'new' && <NewTask onClose={() => setAsking(null)} />}
      {asking === 'history' && <DistilHistory onClose={() => setAsking(null)} />}
    </>
  );
}

/** `/tasks/run/<id>` and `/tasks/task/<name>`. */
export function TaskDetail({ id: kind, place }: { id: string; place?: string }): ReactNode {
  if (place && kind === 'run') return <RunPage id={place} />;
  if (place && kind === 'task') return <TaskPage name={decodeRoutePart(place)} />;
  return <Redirect replace href="/tasks" />;
}

/** How many skills await approval. */
export function DraftCount(): ReactNode {
  const count = useQuery('skills', { ...useProjectScope(), status: 'draft' }).data?.skills.length;
  if (!count) return null;
  return (
    <Badge tone="accent" title="Skills that await your approval">
      {count}
    </Badge>
  );
}

function NewTask({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState('');
  const action = useAction('tasks_new');
  const [, navigate] = useLocation();

  async function create(): Promise<void> {
    const created = await action.run({ name: name.trim() });
    if (created) navigate(taskHref(created.name));
  }

  return (
    <FormDialog
      title="New task"
      verb="Create"
      incomplete={!name.trim()}
      action={action}
      onSubmit={create}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="Such as weekly-review. Hypha writes a YAML file for you to edit."
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
