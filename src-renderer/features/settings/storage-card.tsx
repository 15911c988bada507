import type { ReactNode } from 'react';
import type { Output } from '../../../src-shared/operations/index.ts';
import { STORAGE_PARTS } from '../../../src-shared/operations/storage.ts';
import type { Settings } from '../../../src-shared/settings.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { describePruning, STORAGE_LABELS } from '../../../src-shared/storage-summary.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { NumberRow, SwitchRow } from './setting-rows.tsx';

export function StorageCard({ retention }: Pick<Settings, 'retention'>): ReactNode {
  return (
    <Card title="Storage">
      <Loaded query={useQuery('storage', {})} what="sizes">
        {(usage) => <Usage {...usage} />}
      </Loaded>
      <SwitchRow
        name="retention.prune_tool_output"
        value={retention.prune_tool_output}
        label="Prune old tool output"
        detail="Prompts, answers, the calls themselves and their errors always stay."
      />
      {retention.prune_tool_output && (
        <NumberRow
          unit="days"
          name="retention.tool_output_days"
          value={retention.tool_output_days}
          label="Keep tool output for"
          detail="Counted from when Hypha stored it. Mining and import do not bring it back."
        />
      )}
      <NumberRow
        unit="days"
        name="retention.buffer_days"
        value={retention.buffer_days}
        label="Keep buffers for"
        detail="They bring a restored backup up to date. None goes before a backup holds it."
      />
      <NumberRow
        unit="days"
        name="retention.log_days"
        value={retention.log_days}
        label="Keep logs for"
        detail="Also reports, resolved alerts and the record of what agents were told."
      />
    </Card>
  );
}

function Usage({ total_bytes, bytes }: Output<'storage'>): ReactNode {
  const prune = useAction('prune');
  const outcome = prune.result && describePruning(prune.result);
  return (
    <div>
      <Row
        title={`${fileSize(total_bytes)} on disk`}
        detail={<span role="status">{outcome ?? 'What is older than the limits below goes by itself.'}</span>}
        error={prune.error}
      >
        <Button isPending={prune.pending} onPress={() => prune.run({})}>
          Free space now
        </Button>
      </Row>
      <dl className="storage-parts">
        {STORAGE_PARTS.map((part) => (
          <div key={part}>
            <dt className="caption">{STORAGE_LABELS[part]}</dt>
            <dd>{fileSize(bytes[part])}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
