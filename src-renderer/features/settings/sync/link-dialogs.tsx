import { type ReactNode, useRef, useState } from 'react';
import { count } from '../../../../src-shared/count.ts';
import type { SyncLink } from '../../../../src-shared/operations/sync.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { CopyActions } from '../../../ui/copy-actions.tsx';
import { Dialog } from '../../../ui/dialog.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { Loaded } from '../../../ui/loaded.tsx';
import { Notice } from '../../../ui/states.tsx';
import { scopeOf } from './links.ts';

interface Props {
  link: SyncLink;
  onClose(): void;
}

interface KeyProps {
  title: string;
  /** A key that was just made, or else the link whose key to read. */
  of: { key: string } | SyncLink;
  onClose(): void;
  children?: ReactNode;
}

const HOW_TO_JOIN =
  'To join from another machine, open Settings › Sync there, give the same target and paste this key.';

export function KeyDialog({ title, of, onClose, children = HOW_TO_JOIN }: KeyProps): ReactNode {
  const stored = useQuery('sync_key', 'key' in of ? null : scopeOf(of.grove));
  const query = 'key' in of ? { ...stored, data: of } : stored;
  const shown = useRef<HTMLPreElement>(null);
  const actions = <CopyActions label="Copy the key" source={shown} isDisabled={!query.data} onClose={onClose} />;
  return (
    <Dialog narrow title={title} actions={actions} onClose={onClose}>
      <p>{children}</p>
      <Loaded query={query} what="the key">
        {({ key }) => (
          <pre ref={shown} className="code sync-key">
            {key}
          </pre>
        )}
      </Loaded>
      <p className="muted">
        Keep it in a password manager. Whoever has the key and can reach the target reads all that syncs, and without
        the key nobody can.
      </p>
    </Dialog>
  );
}

export function ShowKey({ link, onClose }: Props): ReactNode {
  return <KeyDialog title="The key" of={link} onClose={onClose} />;
}

export function ChangeKey({ link: { grove }, onClose }: Props): ReactNode {
  const action = useAction('sync_key_change');
  if (action.result) {
    return (
      <KeyDialog title="The new key" of={action.result} onClose={onClose}>
        On each other machine, choose “Enter a new key” and paste this.
      </KeyDialog>
    );
  }
  const change = async (): Promise<void> => void (await action.run(scopeOf(grove)));
  return (
    <FormDialog
      danger
      title="Change the key?"
      verb="Change the key"
      action={action}
      onSubmit={change}
      onClose={onClose}
    >
      <p>The other machines stop sending until you give them the new key.</p>
      <p className="muted">Whoever has the old key can still read what was sent before, and nothing after.</p>
    </FormDialog>
  );
}

export function EnterKey({ link: { grove }, onClose }: Props): ReactNode {
  const action = useAction('sync_key_set');
  const [key, setKey] = useState('');
  return (
    <FormDialog
      title="Enter a new key"
      verb="Use this key"
      incomplete={!key.trim()}
      action={action}
      onSubmit={() => action.run({ ...scopeOf(grove), key })}
      onClose={onClose}
    >
      <TextField
        type="password"
        label="Key"
        hint="From the machine on which it was changed."
        value={key}
        onChange={setKey}
      />
    </FormDialog>
  );
}

export function StopSyncing({ link: { grove, outgoing }, onClose }: Props): ReactNode {
  const action = useAction('sync_remove');
  return (
    <FormDialog
      danger
      title="Stop syncing?"
      verb="Stop syncing"
      action={action}
      onSubmit={() => action.run(scopeOf(grove))}
      onClose={onClose}
    >
      <p>
        This machine keeps what it has, and so do the target and the other machines. What you forget or delete here from
        now on stays on them.
      </p>
      {outgoing > 0 && (
        <Notice tone="warning">
          {count(outgoing, 'change')} not sent yet will reach them only if one last try succeeds.
        </Notice>
      )}
      <p className="muted">To join again you need the key.</p>
    </FormDialog>
  );
}
