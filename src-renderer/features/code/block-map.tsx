import { Boxes, Check, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { BlockMap } from '../../../src-shared/operations/blocks.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { ClockTime, RelativeTime } from '../../ui/time.tsx';
import { BlockDetail } from './block-detail.tsx';
import { BlockEditor } from './block-editor.tsx';
import { BlockPicture } from './block-picture.tsx';
import { FileList } from './file-list.tsx';
import { ExportMap, ImportMap, ProposeAgain } from './map-dialogs.tsx';
import { LEASE_HOLDER, writeTarget } from './map-lease.ts';
import { asProject, type Checkout, useView } from './view-state.ts';

// This many unmapped files are enough to show which folders the map lacks.
const MOST_UNMAPPED = 500;
const DIALOGS = { add: BlockEditor, propose: ProposeAgain, export: ExportMap, import: ImportMap };

interface Props {
  map: BlockMap;
  ask(dialog: keyof typeof DIALOGS): void;
}

export function BlockMapPanel({ checkout }: { checkout: Checkout }): ReactNode {
  const [asking, ask] = useState<keyof typeof DIALOGS | null>(null);
  const Asking = asking && DIALOGS[asking];
  return (
    <Loaded query={useQuery('blocks', { ...asProject(checkout), limit: MOST_UNMAPPED })} what="the map">
      {(map) => (
        <>
          {map.blocks.length === 0 ? <NoMap map={map} ask={ask} /> : <DrawnMap map={map} ask={ask} />}
          {Asking && <Asking map={map} onClose={() => ask(null)} />}
        </>
      )}
    </Loaded>
  );
}

function NoMap({ map, ask }: Props): ReactNode {
  const scan = useAction('blocks_scan');
  const indexed = map.unmapped.total > 0;
  return (
    <EmptyState icon={Boxes} title="This project has no map yet">
      <p>
        A map names the blocks that the code is made of, and shows which have changed since their checks passed.{' '}
        {indexed
          ? `Hypha can propose one for your ${count(map.unmapped.total, 'file')}.`
          : 'Hypha can propose one once files are indexed.'}
      </p>
      <div className="cluster state-actions">
        <Button
          variant="primary"
          isDisabled={!indexed}
          isPending={scan.pending}
          onPress={() => scan.run({ ...writeTarget(map), replace: true })}
        >
          Propose a map
        </Button>
        <Button onPress={() => ask('add')}>Add block</Button>
        <Button onPress={() => ask('import')}>Import…</Button>
      </div>
      <Failure error={scan.error} />
    </EmptyState>
  );
}

function DrawnMap({ map, ask }: Props): ReactNode {
  const [view, setView] = useView(map.project_id);
  const ratify = useAction('blocks_ratify');
  const reconcile = useAction('blocks_reconcile');
  const { blocks, lease, unmapped } = map;
  const chosen = blocks.find(({ name }) => name === view.block) ?? blocks[0];
  const choose = (block: string): void => setView({ block });
  const ratified = map.state === 'ratified';
  return (
    <>
      <section className="stack" aria-label="Map">
        <header className="cluster">
          <h2>{count(blocks.length, 'block')}</h2>
          <Badge tone={ratified ? 'accent' : 'warning'}>{ratified ? 'Ratified' : 'Candidate'}</Badge>
          <p className="caption grow">{standing(map)}</p>
          <Button icon={Plus} onPress={() => ask('add')}>
            Add block
          </Button>
          <Button
            variant={ratified ? 'normal' : 'primary'}
            icon={ratified ? undefined : Check}
            isPending={ratify.pending || reconcile.pending}
            onPress={() => (ratified ? reconcile : ratify).run(writeTarget(map))}
          >
            {ratified ? 'Reconcile' : 'Ratify'}
          </Button>
          <Menu label="Actions for the map">
            <MenuItem onAction={() => ask('export')}>Export…</MenuItem>
            <MenuItem onAction={() => ask('import')}>Import…</MenuItem>
            <MenuItem onAction={() => ask('propose')}>Propose again…</MenuItem>
          </Menu>
        </header>
        <Failure error={ratified ? reconcile.error : ratify.error} />
        {lease && lease.holder !== LEASE_HOLDER && (
          <Notice tone="neutral">
            “{lease.holder}” is editing this map, and holds the lease until <ClockTime time={lease.expires_at} />.
          </Notice>
        )}
        <BlockPicture map={map} chosen={chosen?.name} onChoose={choose} />
      </section>
      {chosen && <BlockDetail map={map} block={chosen} onChoose={choose} />}
      {unmapped.total > 0 ? (
        <FileList title="Unmapped files" project={map.project_id} paths={unmapped.files} total={unmapped.total} />
      ) : (
        <Card title="Unmapped files">
          <Row title={<span className="caption">Every file is in a block.</span>} />
        </Card>
      )}
    </>
  );
}

function standing({ state, reconciled_at, reconcile_due_at }: BlockMap): ReactNode {
  if (state !== 'ratified') return 'Ratify it to keep it up to date.';
  if (reconcile_due_at) return 'Reconciles once the code is quiet.';
  return (
    reconciled_at && (
      <>
        Reconciled <RelativeTime time={reconciled_at} />.
      </>
    )
  );
}

function Failure({ error }: { error: string | null }): ReactNode {
  return (
    error && (
      <Notice tone="danger">
        <WithCommands text={error} />
      </Notice>
    )
  );
}
