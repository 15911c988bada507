import { count } from '../../../src-shared/count.ts';
import './import.css';
import { Fragment, type ReactNode, useId, useState } from 'react';
import { create } from 'zustand';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { FoundProject } from '../../../src-shared/operations/import.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';
import { Checkbox, groupValue } from '../../ui/checkbox.tsx';
import { FilterField } from '../../ui/fields.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { filterProjects, isGone } from '../projects/project-lists.ts';
import { ProjectPath } from '../projects/project-picker.tsx';
import { ImportBar } from './import-bar.tsx';

/** The ticks that the user changed, by project root. They outlive the list, which is briefly stale after an import. */
const useTicks = create<Record<string, boolean>>(() => ({}));

function tick(projects: FoundProject[], wanted: boolean): void {
  useTicks.setState(Object.fromEntries(projects.map(({ root }) => [root, wanted])));
}

interface Props {
  projects: FoundProject[];
  resuming: boolean;
  /** A control for leaving without importing, shown beside the start button. */
  children?: ReactNode;
}

export function ImportChooser({ projects, resuming, children }: Props): ReactNode {
  const ticks = useTicks();
  const isTicked = ({ root, left_out }: FoundProject): boolean => ticks[root] ?? !left_out;
  const leftOut = projects.filter((project) => !isTicked(project)).map(({ root }) => root);
  const start = useAction('import');
  const [filter, setFilter] = useState('');
  const isWanted = (project: FoundProject): boolean => !project.excluded && isTicked(project);
  const shown = filterProjects(projects, filter);
  const allowed = shown.filter(({ excluded }) => !excluded);
  const chosen = projects.filter((project) => isWanted(project) && project.new_sessions > 0);
  const sessions = chosen.reduce((sum, { new_sessions }) => sum + new_sessions, 0);

  const leavesMoreOut = projects.some((project) => !isTicked(project) && !project.left_out);

  return (
    <>
      <Card label="History on this computer">
        <div className="row import-all">
          <Checkbox
            label="Import all that are listed"
            value={groupValue(allowed.filter(isWanted).length, allowed.length)}
            onChange={(wanted) => tick(allowed, wanted)}
          />
          <strong className="grow">{count(shown.length, 'project')}</strong>
          <FilterField label="Filter by name or folder" value={filter} onChange={setFilter} />
        </div>
        <CappedList items={shown}>
          {(project) => (
            <Fragment key={project.root}>
              <FoundRow project={project} wanted={isWanted(project)} />
              {!isTicked(project) && !project.excluded && project.root !== '' && <FutureSessions project={project} />}
            </Fragment>
          )}
        </CappedList>
      </Card>
      <ImportBar
        error={start.error}
        status={
          sessions > 0 ? `${count(sessions, 'session')} in ${count(chosen.length, 'project')}` : 'Nothing new is ticked'
        }
      >
        {children}
        <Button
          variant="primary"
          isDisabled={sessions === 0 && !leavesMoreOut}
          isPending={start.pending}
          onPress={() => start.run({ leave_out: leftOut, wait: false })}
        >
          {sessions === 0 && leavesMoreOut ? 'Leave out' : resuming ? 'Resume import' : 'Import'}
        </Button>
      </ImportBar>
    </>
  );
}

function FoundRow({ project, wanted }: { project: FoundProject; wanted: boolean }): ReactNode {
  const { name, root, excluded, agents, bytes, last_at } = project;
  const id = useId();
  return (
    <label className="row" htmlFor={id}>
      <Checkbox
        id={id}
        label={`Import ${name}`}
        value={wanted}
        disabled={excluded}
        onChange={(on) => tick([project], on)}
      />
      <div className="grow">
        <p className="project-name">
          <span className="row-title truncate">{name}</span>
          {isGone(project) && <Badge>Folder gone</Badge>}
          {excluded && <Badge>Excluded</Badge>}
          <span className="caption truncate grow">{agents.map((agent) => AGENT_LABELS[agent]).join(', ')}</span>
        </p>
        <ProjectPath path={root} />
      </div>
      <div className="project-figures">
        <p>{sessionCount(project)}</p>
        <p className="facts">
          <span>{fileSize(bytes)}</span>
          <RelativeTime time={last_at} />
        </p>
      </div>
    </label>
  );
}

/** Unticking is about the past alone, which is easy to take for more. */
function FutureSessions({ project: { name, root } }: { project: FoundProject }): ReactNode {
  const exclude = useAction('projects_exclude');
  const excluded = exclude.result?.excluded === true;
  return (
    <div className="row import-detail">
      <p className="caption grow" role="status">
        {exclude.error ??
          (excluded
            ? `Nothing of ${name} is captured, past or future.`
            : `The history of ${name} stays out. Its future sessions are still captured.`)}
      </p>
      {!excluded && (
        <Button isPending={exclude.pending} onPress={() => exclude.run({ project: root })}>
          Exclude {name}
        </Button>
      )}
    </div>
  );
}

function sessionCount({ sessions, new_sessions, excluded }: FoundProject): string {
  if (excluded || new_sessions === sessions) return count(sessions, 'session');
  return new_sessions === 0 ? 'Up to date' : `${new_sessions} new of ${count(sessions, 'session')}`;
}
