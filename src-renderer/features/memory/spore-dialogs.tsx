import { type ReactNode, useState } from 'react';
import type { Spore } from '../../../src-shared/operations/spores.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { LabelledCheckbox } from '../../ui/checkbox.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { firstLines } from '../../ui/folded-text.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { ReachesOthers } from '../../ui/reaches-others.tsx';
import { Select } from '../../ui/select.tsx';
import { Notice } from '../../ui/states.tsx';
import { Switch } from '../../ui/switch.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { AUTHOR_LABELS, EDITOR_LABELS, TYPE_LABELS, TYPE_OPTIONS } from './labels.ts';
import { useOwner } from './owner.tsx';

interface Draft {
  text: string;
  type: Spore['type'];
  /** File paths, one on each line. */
  files: string;
}

interface Props {
  spore: Spore;
  onForgotten?(): void;
  onClose(): void;
}

const draftOf = ({ content, type, files }: Spore): Draft => ({ text: content, type, files: files.join('\n') });

function inputOf({ text, type, files }: Draft): { text: string; type: Spore['type']; file: string[] } {
  return { text, type, file: files.split('\n').flatMap((line) => line.trim() || []) };
}

export function NewSpore({ onClose }: { onClose(): void }): ReactNode {
  const action = useAction('remember');
  const owner = useOwner('spore');
  const [draft, setDraft] = useState<Draft>({ text: '', type: 'discovery', files: '' });
  const [pinned, setPinned] = useState(false);
  const [stay, setStay] = useState(false);
  const isSyncing = Boolean(useQuery('sync', {}).data?.links.length);
  return (
    <FormDialog
      title="New spore"
      verb="Remember"
      incomplete={!owner.input || !draft.text.trim()}
      action={action}
      onSubmit={() =>
        action.run({ ...inputOf(owner.personal ? { ...draft, files: '' } : draft), pinned, stay, ...owner.input })
      }
      onClose={onClose}
    >
      <DraftFields label="What should agents know?" draft={draft} personal={owner.personal} onChange={setDraft}>
        <span className="grow" />
        <Switch label="Pin" value={pinned} onChange={setPinned} />
      </DraftFields>
      {owner.field}
      {isSyncing && <LabelledCheckbox label="Keep it on this machine" value={stay} onChange={setStay} />}
    </FormDialog>
  );
}

export function EditSpore({ spore, onClose }: Props): ReactNode {
  const action = useAction('spore_edit');
  const [draft, setDraft] = useState(draftOf(spore));
  return (
    <FormDialog
      title="Edit spore"
      verb="Save"
      incomplete={!draft.text.trim()}
      action={action}
      onSubmit={() => action.run({ id: spore.id, ...inputOf(draft) })}
      onClose={onClose}
    >
      <DraftFields label="What should agents know?" draft={draft} personal={spore.personal} onChange={setDraft} />
    </FormDialog>
  );
}

export function SporeEdits({ spore: { id, status }, onClose }: Props): ReactNode {
  const query = useQuery('spore_history', { id });
  const undo = useAction('spore_undo');
  // A revision does not say which person made it.
  const orTeammate = useQuery('sync', {}).data?.links.some(({ kind }) => kind === 'postgres') && ' or a teammate';

  async function restore(revision: number): Promise<void> {
    if (await undo.run({ id, revision })) onClose();
  }

  return (
    <Dialog title="Earlier versions" actions={<Button onPress={onClose}>Close</Button>} onClose={onClose}>
      {undo.error && <Notice tone="danger">Could not restore it: {undo.error}</Notice>}
      <Loaded query={query} what="earlier versions">
        {({ revisions }) =>
          revisions.map((revision) => (
            <section key={revision.id}>
              <div className="cluster">
                <p className="facts grow">
                  <span>{TYPE_LABELS[revision.type]}</span>
                  <span>
                    {AUTHOR_LABELS[revision.author]}
                    {revision.author === 'user' && orTeammate}
                  </span>
                  <span>
                    Changed by {EDITOR_LABELS[revision.editor]}
                    {revision.editor === 'user' && orTeammate} <RelativeTime time={revision.edited_at} />
                  </span>
                </p>
                {status !== 'superseded' && (
                  <Button isDisabled={undo.pending} onPress={() => restore(revision.id)}>
                    Restore
                  </Button>
                )}
              </div>
              <p className="plain-text" dir="auto">
                {revision.content}
              </p>
              {revision.files.length > 0 && <p className="caption">{revision.files.join(', ')}</p>}
            </section>
          ))
        }
      </Loaded>
    </Dialog>
  );
}

export function SupersedeSpore({ spore, onClose }: Props): ReactNode {
  const action = useAction('supersede');
  const [draft, setDraft] = useState(draftOf(spore));
  return (
    <FormDialog
      title="Supersede spore"
      verb="Supersede"
      incomplete={['', spore.content].includes(draft.text.trim())}
      action={action}
      onSubmit={() => action.run({ id: spore.id, ...inputOf(draft) })}
      onClose={onClose}
    >
      <p className="muted">The old spore moves to History, and agents are not told it again.</p>
      <DraftFields label="What is true now?" draft={draft} personal={spore.personal} onChange={setDraft} />
    </FormDialog>
  );
}

export function StaySpore({ spore, onClose }: Props): ReactNode {
  const action = useAction('spore_edit');
  // The spore itself changes before the dialog closes.
  const [stay] = useState(!spore.stay);
  return (
    <FormDialog
      title={stay ? 'Keep this spore on this machine?' : 'Let this spore sync?'}
      verb={stay ? 'Keep it here' : 'Let it sync'}
      action={action}
      onSubmit={() => action.run({ id: spore.id, stay })}
      onClose={onClose}
    >
      <p>
        {stay
          ? 'Sync will not send it, nor a spore that supersedes it. If it is yours and has been sent, the other machines lose it.'
          : 'If its grove syncs, it goes to every machine there, with its earlier versions.'}
      </p>
    </FormDialog>
  );
}

export function ForgetSpore({ spore, onForgotten, onClose }: Props): ReactNode {
  const action = useAction('forget');
  const start = firstLines(spore.content, 3);

  async function forget(): Promise<boolean> {
    const forgotten = (await action.run({ id: spore.id })) !== undefined;
    if (forgotten) onForgotten?.();
    return forgotten;
  }

  return (
    <FormDialog danger title="Forget this spore?" verb="Forget" action={action} onSubmit={forget} onClose={onClose}>
      <blockquote className="spore-quote plain-text">{start === spore.content ? start : `${start}…`}</blockquote>
      <p>It is deleted for good.{spore.status === 'active' && ' To keep it as history, supersede it instead.'}</p>
      <ReachesOthers />
    </FormDialog>
  );
}

interface FieldsProps {
  label: string;
  draft: Draft;
  /** A personal spore has no project, and so no files. */
  personal: boolean;
  onChange(draft: Draft): void;
  /** More controls, beside the type. */
  children?: ReactNode;
}

function DraftFields({ label, draft, personal, onChange, children }: FieldsProps): ReactNode {
  return (
    <>
      <TextArea autoFocus label={label} rows={4} value={draft.text} onChange={(text) => onChange({ ...draft, text })} />
      <div className="cluster">
        <Select
          label="Type"
          options={TYPE_OPTIONS}
          value={draft.type}
          onChange={(type = draft.type) => onChange({ ...draft, type })}
        />
        {children}
      </div>
      {!personal && (
        <TextArea
          label="Files"
          hint="Optional. One on each line, from the project’s root."
          rows={2}
          value={draft.files}
          onChange={(files) => onChange({ ...draft, files })}
        />
      )}
    </>
  );
}
