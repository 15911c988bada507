import { type ReactNode, useId, useState } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { MergeResult, Project } from '../../../src-shared/operations/projects.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { switchProject, useProjectScope } from '../../app/project-scope.ts';
import { AlsoFromBackups } from '../../ui/also-from-backups.tsx';
import { TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { ReachesOthers } from '../../ui/reaches-others.tsx';
import { GroveChoice } from './grove-dialogs.tsx';
import { hasFolder } from './project-lists.ts';
import { ProjectPicker } from './project-picker.tsx';

interface Props {
  /** The projects to change. After a failure, only those that are still to do. */
  projects: Project[];
  all: Project[];
  onChanged(projects: Project[]): void;
  onClose(): void;
}

export const PROJECT_DIALOGS = { move: MoveDialog, merge: MergeDialog, delete: DeleteDialog };
export type ProjectChange = keyof typeof PROJECT_DIALOGS;

function nameOf(projects: Project[]): string {
  const [first] = projects;
  return first && projects.length === 1 ? first.name : count(projects.length, 'project');
}

function sessionsOf(projects: Project[]): string {
  const amount = projects.reduce((sum, { session_count }) => sum + session_count, 0);
  return count(amount, 'session');
}

/** Changes one project after another, and stops at the first failure. */
async function changeEach({ projects, onChanged }: Props, change: (id: string) => Promise<unknown>): Promise<boolean> {
  const changed: Project[] = [];
  for (const project of projects) {
    if (!(await change(project.id))) break;
    changed.push(project);
  }
  onChanged(changed);
  return changed.length === projects.length;
}

function MoveDialog(props: Props): ReactNode {
  const { projects, onClose } = props;
  const action = useAction('projects_move');
  const [grove, setGrove] = useState(projects[0]?.grove ?? '');
  const moving = projects.filter((project) => project.grove !== grove);
  return (
    <FormDialog
      title={`Move ${nameOf(projects)}`}
      verb="Move"
      incomplete={moving.length === 0}
      action={action}
      onSubmit={() => changeEach({ ...props, projects: moving }, (project) => action.run({ project, grove }))}
      onClose={onClose}
    >
      <p>All that is stored moves to the grove you choose.</p>
      <GroveChoice value={grove} onChange={setGrove} />
    </FormDialog>
  );
}

const MERGE_RESULTS: { result: MergeResult; label: string; effect: string }[] = [
  { result: 'excluded', label: 'Excluded', effect: 'Nothing is captured or told to agents' },
  { result: 'included', label: 'Included', effect: 'Agents are told all of its memory' },
];

function MergeResultChoice({
  value,
  onChange,
}: {
  value?: MergeResult;
  onChange(result: MergeResult): void;
}): ReactNode {
  const group = useId();
  return (
    <>
      <p id={group}>Only some of these are excluded. Choose what the merged project is.</p>
      <fieldset className="card rows choices" aria-labelledby={group}>
        {MERGE_RESULTS.map(({ result, label, effect }) => (
          <label key={result} className="row">
            <input
              className="radio"
              type="radio"
              name={group}
              checked={result === value}
              onChange={() => onChange(result)}
            />
            <span className="grow">{label}</span>
            <span className="caption">{effect}</span>
          </label>
        ))}
      </fieldset>
    </>
  );
}

function MergeDialog({ projects, all, onChanged, onClose }: Props): ReactNode {
  const action = useAction('projects_merge');
  const scope = useProjectScope();
  const [into, setInto] = useState<Project>();
  const merging = projects.filter(({ id }) => id !== into?.id);
  const [result, setResult] = useState<MergeResult>();
  const mixed = into !== undefined && merging.some(({ excluded }) => excluded !== into.excluded);
  // A project whose folder is gone is usually merged into one whose folder still exists.
  const targets = all
    .filter(hasFolder)
    .filter(({ id }) => projects.length > 1 || id !== projects[0]?.id)
    .sort((a, b) => Number(b.exists) - Number(a.exists));

  async function merge(): Promise<boolean> {
    const ids = merging.map(({ id }) => id);
    const merged = into && (await action.run({ projects: ids, into: into.id, result: mixed ? result : undefined }));
    if (!merged) return false;
    if (ids.some((id) => id === scope.project)) switchProject(merged.id);
    onChanged(projects);
    return true;
  }

  return (
    <FormDialog
      title={`Merge ${nameOf(projects)} into…`}
      verb="Merge"
      incomplete={!into || (mixed && !result)}
      action={action}
      onSubmit={merge}
      onClose={onClose}
    >
      <ProjectPicker projects={targets} value={into?.id} onPick={(id) => setInto(all.find((one) => one.id === id))} />
      {mixed && <MergeResultChoice value={result} onChange={setResult} />}
      <p className="muted" role="status">
        {into
          ? `${into.name} takes ${sessionsOf(merging)} from ${nameOf(merging)}. This cannot be undone.`
          : 'Choose the project that takes the history.'}
      </p>
    </FormDialog>
  );
}

function DeleteDialog(props: Props): ReactNode {
  const { projects, onClose } = props;
  const [deletion, purge] = [useAction('projects_delete'), useAction('purge')];
  const [purging, setPurging] = useState(false);
  const action = purging ? purge : deletion;
  const userSpores = projects.reduce((sum, { user_spore_count }) => sum + user_spore_count, 0);
  return (
    <FormDialog
      danger
      title={`Delete ${nameOf(projects)}?`}
      verb="Delete"
      action={action}
      onSubmit={() => changeEach(props, (project) => action.run({ project }))}
      onClose={onClose}
    >
      <p>
        Hypha deletes <strong>{sessionsOf(projects)}</strong>, with every prompt, answer and attachment. This cannot be
        undone, and no import brings them back.
      </p>
      <ReachesOthers />
      {userSpores > 0 && (
        <p>
          It also deletes <strong>{count(userSpores, 'spore')} that you wrote</strong>.
        </p>
      )}
      <p className="muted">
        Your files are not touched. New sessions are still captured unless you exclude the folder.
      </p>
      <AlsoFromBackups value={purging} onChange={setPurging} />
    </FormDialog>
  );
}

export function AddFolderDialog({ onClose }: Pick<Props, 'onClose'>): ReactNode {
  const action = useAction('projects_add');
  const [path, setPath] = useState('');
  return (
    <FormDialog
      title="Add a folder"
      verb="Add"
      incomplete={path.trim() === ''}
      action={action}
      onSubmit={() => action.run({ path: path.trim() })}
      onClose={onClose}
    >
      <p>A project appears by itself with its first session. Add one now to choose its grove or exclude it.</p>
      <TextField label="Folder" hint="Its full path, without “~”." value={path} onChange={setPath} />
    </FormDialog>
  );
}
