import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { Block, BlockMap, BlockReceipt } from '../../../src-shared/operations/blocks.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Row } from '../../ui/card.tsx';
import { TextArea, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { BlockEditor } from './block-editor.tsx';
import { BLOCK_FRESHNESS } from './freshness.ts';
import { type MapDialogProps, writeTarget } from './map-lease.ts';

const DIALOGS = { edit: BlockEditor, record: RecordReceipt, remove: RemoveBlock };

type RemoveBlockProps = MapDialogProps & { block: Block; check?: string };

interface Props {
  map: BlockMap;
  block: Block;
  onChoose(name: string): void;
}

export function BlockDetail({ map, block, onChoose }: Props): ReactNode {
  // The dialog keeps the block that it was opened for, even if that one is renamed or removed meanwhile.
  const [asking, setAsking] = useState<{ dialog: keyof typeof DIALOGS; block: Block; check?: string } | null>(null);
  const Asking = asking && DIALOGS[asking.dialog];
  const ask = (dialog: keyof typeof DIALOGS, check?: string): void => setAsking({ dialog, block, check });
  const { label, tone } = BLOCK_FRESHNESS[block.freshness];
  const imports = map.links.filter(({ from }) => from === block.name).map(({ to, weight }) => ({ name: to, weight }));
  const importers = map.links.filter(({ to }) => to === block.name).map(({ from, weight }) => ({ name: from, weight }));
  const roles = Object.entries(block.files_by_role)
    .toSorted(([, a], [, b]) => b - a)
    .map(([role, amount]) => `${amount.toLocaleString('en')} ${role}`);
  return (
    <section className="card rows" aria-label="Chosen block">
      <div className="stack block">
        <header className="cluster">
          <h2>{block.name}</h2>
          <Badge tone={tone}>{label}</Badge>
          <span className="grow" />
          <Button icon={Pencil} onPress={() => ask('edit')}>
            Edit
          </Button>
          <Menu label="Actions for this block">
            <MenuItem onAction={() => ask('record')}>Record a receipt…</MenuItem>
            <MenuItem danger onAction={() => ask('remove')}>
              Remove…
            </MenuItem>
          </Menu>
        </header>
        {block.purpose && <p className="plain-text">{block.purpose}</p>}
        <dl className="terms caption">
          <dt>Files</dt>
          <dd>
            {roles.join(', ') || 'None match its globs'}{' '}
            <span className="muted">· boundary version {block.boundary_version}</span>
          </dd>
          <dt>Globs</dt>
          <dd className="chips">
            {block.members.map(({ glob, role }) => (
              <span key={`${role} ${glob}`}>
                <code>{glob}</code> {role !== 'source' && <span className="muted">{role}</span>}
              </span>
            ))}
          </dd>
          <Neighbours term="Imports" neighbours={imports} onChoose={onChoose} />
          <Neighbours term="Imported by" neighbours={importers} onChoose={onChoose} />
        </dl>
      </div>
      {block.receipts.map((receipt) => (
        <Receipt key={receipt.check} receipt={receipt} onRecord={() => ask('record', receipt.check)} />
      ))}
      {block.receipts.length === 0 && (
        <p className="row caption">No receipts. Edit the block to require one, such as a passing test run.</p>
      )}
      {Asking && <Asking map={map} block={asking.block} check={asking.check} onClose={() => setAsking(null)} />}
    </section>
  );
}

interface NeighboursProps extends Pick<Props, 'onChoose'> {
  term: string;
  neighbours: { name: string; weight: number }[];
}

function Neighbours({ term, neighbours, onChoose }: NeighboursProps): ReactNode {
  return (
    <>
      <dt>{term}</dt>
      <dd className="chips">
        {neighbours.length === 0 && <span className="muted">No block</span>}
        {neighbours.map(({ name, weight }) => (
          <button
            key={name}
            type="button"
            className="text-button"
            title={count(weight, 'import')}
            onClick={() => onChoose(name)}
          >
            {name} <span className="muted">{weight}</span>
          </button>
        ))}
      </dd>
    </>
  );
}

function Receipt({ receipt, onRecord }: { receipt: BlockReceipt; onRecord(): void }): ReactNode {
  const { check, status, required } = receipt;
  const { tone, icon: Icon } = BLOCK_FRESHNESS[status === 'missing' ? 'unverified' : status];
  const title = (
    <span className="cluster">
      {check}
      {required && <Badge>Required</Badge>}
    </span>
  );
  return (
    <Row leading={<Icon className="toned" data-tone={tone} />} title={title} detail={story(receipt)}>
      {status !== 'fresh' && (
        <Button aria-label={`Record “${check}”`} onPress={onRecord}>
          Record…
        </Button>
      )}
    </Row>
  );
}

function story({ recorded_at, source, stale_because, evidence, command }: BlockReceipt): ReactNode {
  if (!recorded_at) {
    return (
      <>
        Missing.
        {command && (
          <>
            {' '}
            An agent earns it when <code>{command}</code> passes.
          </>
        )}
      </>
    );
  }
  return (
    <>
      {source === 'captured' ? 'Passed in a session' : 'Recorded by you'} <RelativeTime time={recorded_at} />
      {stale_because === 'content' && ', but the code has changed since'}
      {stale_because === 'boundary' && ', but files have joined or left the block since'}.
      {evidence && (
        <p className="truncate" title={evidence}>
          {evidence}
        </p>
      )}
    </>
  );
}

function RemoveBlock({ map, block: { name }, onClose }: RemoveBlockProps): ReactNode {
  const remove = useAction('blocks_remove');
  return (
    <FormDialog
      danger
      title={`Remove “${name}”?`}
      verb="Remove"
      action={remove}
      onSubmit={() => remove.run({ ...writeTarget(map), name })}
      onClose={onClose}
    >
      <p>Its receipts go with it. Its files are not touched, and become unmapped unless another block has them.</p>
    </FormDialog>
  );
}

function RecordReceipt({ map, block: { name }, check: asked = '', onClose }: RemoveBlockProps): ReactNode {
  const record = useAction('blocks_receipt');
  const [check, setCheck] = useState(asked);
  const [evidence, setEvidence] = useState('');
  return (
    <FormDialog
      title={`Record a receipt for “${name}”`}
      verb="Record"
      incomplete={check.trim() === ''}
      action={record}
      onSubmit={() => record.run({ ...writeTarget(map), name, check, evidence: evidence || undefined })}
      onClose={onClose}
    >
      <TextField
        label="Check"
        hint="What passed on the block's files as they are now."
        value={check}
        onChange={setCheck}
      />
      <TextArea
        label="Evidence"
        hint="Optional: what you ran or saw."
        rows={2}
        value={evidence}
        onChange={setEvidence}
      />
    </FormDialog>
  );
}
