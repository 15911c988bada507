import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { count } from '../../../src-shared/count.ts';
import { DEFAULT_GROVE, type GroveSummary } from '../../../src-shared/operations/groves.ts';
import type { Project } from '../../../src-shared/operations/projects.ts';
import { POWER_LABELS } from '../../../src-shared/power.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { switchProject } from '../../app/project-scope.ts';
import { Badge } from '../../ui/badge.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Checkbox, groupValue } from '../../ui/checkbox.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { RemoveGroveDialog, RenameGroveDialog } from './grove-dialogs.tsx';
import type { ProjectChange } from './project-dialogs.tsx';
import { hasFolder, isGone } from './project-lists.ts';
import { ProjectPath } from './project-picker.tsx';

interface Props {
  grove: GroveSummary;
  projects: Project[];
  selection: string[];
  onSelect(projects: Project[], selected: boolean): void;
  onAsk(change: ProjectChange, projects: Project[]): void;
}

export function GroveSection({ grove, projects, selection, onSelect, onAsk }: Props): ReactNode {
  const [dialog, setDialog] = useState<'rename' | 'remove' | null>(null);
  const selectable = projects.filter(hasFolder);
  const ticked = selectable.filter(({ id }) => selection.includes(id)).length;
  const close = (): void => setDialog(null);
  return (
    <section aria-label={`Grove ${grove.name}`}>
      <div className="grove-header">
        <Checkbox
          label={`Select all in ${grove.name}`}
          value={groupValue(ticked, selectable.length)}
          disabled={selectable.length === 0}
          onChange={(selected) => onSelect(selectable, selected)}
        />
        <h2 className="truncate">{grove.name}</h2>
        <p className="facts grow">
          <span>{count(grove.project_count, 'project')}</span>
          <span>{fileSize(grove.bytes)}</span>
        </p>
        {grove.name !== DEFAULT_GROVE && (
          <Menu label={`Actions for grove ${grove.name}`}>
            <MenuItem onAction={() => setDialog('rename')}>Rename…</MenuItem>
            <MenuItem danger onAction={() => setDialog('remove')}>
              Remove…
            </MenuItem>
          </Menu>
        )}
      </div>
      <div className="card rows">
        {projects.length === 0 && <p className="row muted">No projects yet. Move one here from its menu.</p>}
        <CappedList items={projects}>
          {(project) => (
            <ProjectRow
              key={project.id}
              project={project}
              selected={selection.includes(project.id)}
              onSelect={(selected) => onSelect([project], selected)}
              onAsk={(change) => onAsk(change, [project])}
            />
          )}
        </CappedList>
      </div>
      {dialog === 'rename' && <RenameGroveDialog grove={grove} onClose={close} />}
      {dialog === 'remove' && <RemoveGroveDialog grove={grove} onClose={close} />}
    </section>
  );
}

interface ProjectRowProps {
  project: Project;
  selected: boolean;
  onSelect(selected: boolean): void;
  onAsk(change: ProjectChange): void;
}

function ProjectRow({ project, selected, onSelect, onAsk }: ProjectRowProps): ReactNode {
  const { id, name, root, excluded, power_state, session_count, last_event_at } = project;
  const rule = useAction(excluded ? 'projects_include' : 'projects_exclude');
  const [, navigate] = useLocation();

  function showSessions(): void {
    switchProject(id);
    navigate('/sessions');
  }

  return (
    <div className="row project-row">
      <Checkbox label={`Select ${name}`} value={selected} disabled={!hasFolder(project)} onChange={onSelect} />
      <div className="grow">
        <p className="project-name">
          <span className="row-title truncate">{name}</span>
          {isGone(project) && <Badge tone="warning">Folder gone</Badge>}
          {excluded && <Badge>Excluded</Badge>}
        </p>
        <ProjectPath path={root} />
        {rule.error && (
          <p className="toned" data-tone="danger" role="alert">
            {rule.error}
          </p>
        )}
      </div>
      <div className="project-figures">
        <p>{count(session_count, 'session')}</p>
        <p className="facts">
          <span className={power_state === 'active' ? 'toned' : undefined} data-tone="accent">
            {POWER_LABELS[power_state]}
          </span>
          {last_event_at && <RelativeTime time={last_event_at} />}
        </p>
      </div>
      <Menu label={`Actions for ${name}`}>
        <MenuItem onAction={showSessions}>Show sessions</MenuItem>
        {hasFolder(project) && (
          <>
            <MenuItem onAction={() => onAsk('move')}>Move to a grove…</MenuItem>
            <MenuItem onAction={() => onAsk('merge')}>Merge into…</MenuItem>
            <MenuItem onAction={() => rule.run({ project: id })}>
              {excluded ? 'Include in capture' : 'Exclude from capture'}
            </MenuItem>
          </>
        )}
        <MenuItem danger onAction={() => onAsk('delete')}>
          Delete…
        </MenuItem>
      </Menu>
    </div>
  );
}
