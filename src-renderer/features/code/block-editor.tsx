import { type ReactNode, useState } from 'react';
import type { BlockDefinition } from '../../../src-shared/operations/blocks.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { TextArea, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Notice } from '../../ui/states.tsx';
import { MemberFields, RequirementFields } from './block-fields.tsx';
import { type MapDialogProps, useLease, writeTarget } from './map-lease.ts';
import { useView } from './view-state.ts';

const BLANK: BlockDefinition = { name: '', purpose: '', members: [{ glob: '', role: 'source' }], requires: [] };

/** Edits `block`, or adds a new block when none is given. */
export function BlockEditor({ map, block, onClose }: MapDialogProps & { block?: BlockDefinition }): ReactNode {
  const edit = useAction('blocks_edit');
  const leaseError = useLease(map);
  const [, setView] = useView(map.project_id);
  const [base, setBase] = useState(block);
  const [draft, setDraft] = useState(block ?? BLANK);
  const change = (part: Partial<BlockDefinition>): void => setDraft({ ...draft, ...part });

  const name = draft.name.trim();
  const member = draft.members.filter(({ glob }) => glob.trim());
  const requirements = draft.requires.filter(({ check, command }) => check.trim() || command);
  const stored = base && map.blocks.find((other) => other.name === base.name);
  // The change event for our own save arrives before its reply, and must not be taken for someone else's edit.
  const settled = !edit.pending && !edit.result;
  // The map's version also moves when other blocks change, which need not disturb this edit.
  const conflict = settled && fingerprint(stored) !== fingerprint(base);
  const taken = settled && name !== base?.name && map.blocks.some((other) => other.name === name);

  async function save(): Promise<unknown> {
    const names = base && base.name !== name ? { name: base.name, rename: name } : { name };
    const saved = await edit.run({
      ...writeTarget(map),
      ...names,
      purpose: draft.purpose,
      member,
      require: requirements,
    });
    if (saved) setView({ block: name });
    return saved;
  }

  function takeTheirs(): void {
    setBase(stored);
    setDraft(stored ?? draft);
  }

  return (
    <FormDialog
      title={block ? `Edit “${block.name}”` : 'Add a block'}
      verb="Save"
      incomplete={conflict || taken || !name || member.length === 0}
      action={edit}
      onSubmit={save}
      onClose={onClose}
    >
      {conflict && (
        <Notice tone="danger">
          <strong>This block was {stored ? 'changed' : 'removed or renamed'} elsewhere while you were editing.</strong>{' '}
          The map is now at version {map.store_version}. Nothing of yours is saved yet.
          <div className="cluster state-actions">
            {stored && <Button onPress={takeTheirs}>Load their version</Button>}
            <Button onPress={() => setBase(stored)}>Keep mine</Button>
          </div>
        </Notice>
      )}
      {leaseError && (
        <Notice tone="warning">
          You can edit, but without the lease. <WithCommands text={leaseError} />
        </Notice>
      )}
      <TextField
        label="Name"
        hint={taken ? 'Another block has this name.' : 'What you and your agents call this part of the project.'}
        isInvalid={taken}
        value={draft.name}
        onChange={(text) => change({ name: text })}
      />
      <TextArea label="Purpose" rows={2} value={draft.purpose} onChange={(purpose) => change({ purpose })} />
      <MemberFields rows={draft.members} onChange={(members) => change({ members })} />
      <RequirementFields rows={draft.requires} onChange={(requires) => change({ requires })} />
    </FormDialog>
  );
}

function fingerprint(block: BlockDefinition | undefined): string | undefined {
  return block && JSON.stringify([block.purpose, block.members, block.requires]);
}
