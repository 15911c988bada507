import { type ReactNode, useState } from 'react';
import { PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';
import { DEFAULT_CHOICES, type SyncChoices, type SyncLink } from '../../../../src-shared/operations/sync.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { LabelledCheckbox } from '../../../ui/checkbox.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';
import { Loaded } from '../../../ui/loaded.tsx';
import { Notice } from '../../../ui/states.tsx';
import { KeyDialog } from './link-dialogs.tsx';
import { groveLabel, scopeOf } from './links.ts';
import { Preview, StayingSpores } from './preview.tsx';

interface Props {
  /** The link to change. Without one, the dialog makes a new link. */
  link?: SyncLink;
  /** The groves that already sync. */
  taken?: string[];
  onClose(): void;
}

const NO_ENTRIES = { target: '', password: '', key: '', name: '', machine: '' };

/** Sets sync up, joins it with a key, or changes what a link sends. It shows what will leave before anything does. */
export function SetUpDialog({ link, taken = [], onClose }: Props): ReactNode {
  const action = useAction('sync_add');
  const groves = useQuery('groves', link ? null : {});
  const [entries, setEntries] = useState({ ...NO_ENTRIES, target: link?.target ?? '' });
  const [{ share, fixes, imported }, setChoices] = useState<SyncChoices>(link ?? DEFAULT_CHOICES);
  // The grove that this dialog links is among the taken ones before the dialog closes.
  const [linked] = useState(taken);
  const free =
    groves.data &&
    [...groves.data.groves.map(({ name }) => name), PERSONAL_GROVE].filter((name) => !linked.includes(name));
  const [chosen, setChosen] = useState(link?.grove);
  const grove = chosen ?? free?.[0];
  const choices = grove === PERSONAL_GROVE ? { ...DEFAULT_CHOICES, imported } : { share, fixes, imported };
  const preview = useQuery('sync_preview', grove ? { ...scopeOf(grove), ...choices } : null);
  const isServer = /^postgres(ql)?:\/\//.test(entries.target.trim());
  const isJoining = entries.key.trim() !== '';
  const isCreating = !link && !isJoining;

  const field = (name: keyof typeof entries): { value: string; onChange(value: string): void } => ({
    value: entries[name],
    onChange: (value) => setEntries({ ...entries, [name]: value }),
  });
  const given = (name: keyof typeof entries): string | undefined => entries[name].trim() || undefined;

  /** A new key is shown before the dialog closes. */
  async function submit(): Promise<boolean> {
    if (!grove) return false;
    const added = await action.run({
      ...scopeOf(grove),
      ...choices,
      target: entries.target,
      key: given('key'),
      machine: given('machine'),
      ...(isServer && { name: given('name'), password: entries.password || undefined }),
    });
    return added !== undefined && !isCreating;
  }

  if (action.result && isCreating) return <KeyDialog title="Sync is set up" of={action.result} onClose={onClose} />;
  return (
    <FormDialog
      title={link ? groveLabel(link.grove) : 'Set up or join sync'}
      verb={link ? 'Save' : isJoining ? 'Join' : 'Start syncing'}
      incomplete={!given('target') || preview.outdated}
      action={action}
      onSubmit={submit}
      onClose={onClose}
    >
      {!link && (
        <TextField
          label="Folder or server"
          hint="The full path of a folder that your machines share, or postgres://you@host/database for a team."
          {...field('target')}
        />
      )}
      {isServer && (
        <TextField
          autoFocus={false}
          type="password"
          label="Password"
          hint={link ? 'Leave it empty to keep the present one.' : 'Yours at that server. It is kept on this machine.'}
          {...field('password')}
        />
      )}
      {!link && (
        <>
          <TextField
            autoFocus={false}
            type="password"
            label="Key"
            hint="To join, paste the key from another machine. On the first machine, leave it empty."
            {...field('key')}
          />
          <Loaded query={groves} what="the groves">
            {() =>
              free && grove ? (
                <FormSelect
                  label="What to sync"
                  options={free.map((value) => ({ value, label: groveLabel(value) }))}
                  value={grove}
                  onChange={setChosen}
                />
              ) : (
                <Notice tone="neutral">Every grove syncs already, and so does your personal memory.</Notice>
              )
            }
          </Loaded>
        </>
      )}
      {grove && <Choices choices={choices} personal={grove === PERSONAL_GROVE} onChange={setChoices} />}
      {grove && (
        <Loaded query={preview} what="what will leave">
          {(data) => <Preview {...data} />}
        </Loaded>
      )}
      {grove && <StayingSpores key={grove} grove={grove} choices={choices} />}
      <details className="advanced">
        <summary>{isServer ? 'Your name and this machine’s' : 'This machine’s name'}</summary>
        <div className="stack">
          {isServer && (
            <TextField
              autoFocus={false}
              label="Your name"
              hint="Teammates see it on your spores. At first it is your role at the server."
              {...field('name')}
            />
          )}
          <TextField
            autoFocus={false}
            label="Machine name"
            hint="The other machines show it on its sessions. At first it is the host’s name."
            {...field('machine')}
          />
        </div>
      </details>
    </FormDialog>
  );
}

interface ChoicesProps {
  choices: SyncChoices;
  /** Personal memory has no sessions, and so no fixes. */
  personal: boolean;
  onChange(choices: SyncChoices): void;
}

function Choices({ choices, personal, onChange }: ChoicesProps): ReactNode {
  return (
    <fieldset className="sync-choices" aria-label="Also send">
      <LabelledCheckbox
        label="Also send sessions: prompts, answers and tool calls"
        disabled={personal}
        value={choices.share === 'sessions'}
        onChange={(ticked) => onChange({ ...choices, share: ticked ? 'sessions' : 'memories' })}
      />
      <LabelledCheckbox
        label="Also send automatic fixes"
        disabled={personal}
        value={choices.fixes}
        onChange={(fixes) => onChange({ ...choices, fixes })}
      />
      <LabelledCheckbox
        label="Also send memories imported from other tools"
        value={choices.imported}
        onChange={(imported) => onChange({ ...choices, imported })}
      />
    </fieldset>
  );
}
