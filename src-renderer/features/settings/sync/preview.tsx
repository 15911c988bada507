import { type ReactNode, useId, useState } from 'react';
import { count } from '../../../../src-shared/count.ts';
import { PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';
import type { Spore } from '../../../../src-shared/operations/spores.ts';
import type { SyncChoices, SyncPreview } from '../../../../src-shared/operations/sync.ts';
import { tallyPreview } from '../../../../src-shared/sync-summary.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { Checkbox } from '../../../ui/checkbox.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';
import { Loaded } from '../../../ui/loaded.tsx';
import { Pager } from '../../../ui/pager.tsx';
import { Notice } from '../../../ui/states.tsx';
import { hasFolder } from '../../projects/project-lists.ts';

const LIST = new Intl.ListFormat('en-GB');
// More names would push the dialog's other fields out of view.
const MOST_PROJECTS_NAMED = 6;
const PAGE_SIZE = 50;

export function Preview(preview: SyncPreview): ReactNode {
  const { projects } = preview;
  const { leaves, stays } = tallyPreview(preview);
  const more = projects.length - MOST_PROJECTS_NAMED;
  const names = more > 0 ? [...projects.slice(0, MOST_PROJECTS_NAMED), count(more, 'other project')] : projects;
  return (
    <div className="card sync-preview" role="status">
      <p>
        <strong>Leaves this machine:</strong>{' '}
        {leaves
          ? `${leaves}, from ${LIST.format(names)}, and whatever is added later.`
          : 'nothing yet, only what is added later.'}
      </p>
      <p>
        <strong>Stays:</strong> {stays && `${stays}, and `}all that is excluded or withheld.
      </p>
    </div>
  );
}

interface Props {
  grove: string;
  choices: SyncChoices;
}

/** Lists the grove's spores, once it is opened, so that the user can read them and mark some to stay. */
export function StayingSpores(props: Props): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="advanced" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Choose spores that stay on this machine</summary>
      <div className="stack">
        {open && (props.grove === PERSONAL_GROVE ? <SporeChoices {...props} /> : <ProjectSpores {...props} />)}
      </div>
    </details>
  );
}

function ProjectSpores({ grove, choices }: Props): ReactNode {
  const query = useQuery('projects', {});
  const [chosen, setChosen] = useState<string>();
  const projects = query.data?.projects.filter((one) => one.grove === grove && hasFolder(one) && !one.excluded) ?? [];
  const project = chosen ?? projects[0]?.id;
  return (
    <Loaded query={query} what="the projects">
      {() =>
        project ? (
          <>
            <FormSelect
              label="Project"
              options={projects.map(({ id, name }) => ({ value: id, label: name }))}
              value={project}
              onChange={setChosen}
            />
            <SporeChoices key={project} project={project} choices={choices} />
          </>
        ) : (
          <p className="muted">This grove has no project yet.</p>
        )
      }
    </Loaded>
  );
}

/** With no project, the personal spores. */
function SporeChoices({ project, choices }: { project?: string; choices: SyncChoices }): ReactNode {
  const [offset, setOffset] = useState(0);
  const query = useQuery('spores', { project, personal: !project, limit: PAGE_SIZE, offset });
  return (
    <Loaded query={query} what="the spores">
      {({ spores, total }) =>
        total === 0 ? (
          <p className="muted">There is no active spore here yet.</p>
        ) : (
          <>
            <p className="caption">
              A ticked spore stays, from the moment you tick it. Superseded spores leave too: mark those in Memory ›
              History.
            </p>
            <fieldset className="card rows choices staying-spores" aria-label="Spores that stay">
              {spores
                .filter(({ personal }) => !(project && personal))
                .map((spore) => (
                  <SporeChoice key={spore.id} spore={spore} choices={choices} />
                ))}
            </fieldset>
            <Pager offset={offset} pageSize={PAGE_SIZE} total={total} onChange={setOffset} />
          </>
        )
      }
    </Loaded>
  );
}

function SporeChoice({ spore, choices }: { spore: Spore; choices: SyncChoices }): ReactNode {
  const edit = useAction('spore_edit');
  const id = useId();
  const staysAnyway = (spore.author === 'hypha' && !choices.fixes) || (spore.imported !== null && !choices.imported);
  return (
    <>
      <label className="row" htmlFor={id}>
        <Checkbox
          id={id}
          label={spore.content}
          value={spore.stay || staysAnyway}
          disabled={staysAnyway}
          onChange={(stay) => edit.run({ id: spore.id, stay })}
        />
        <span className="grow sync-wrapping" dir="auto">
          {spore.content}
        </span>
      </label>
      {edit.error && <Notice tone="danger">{edit.error}</Notice>}
    </>
  );
}
