import { Flame } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { FileRecord } from '../../../src-shared/operations/insights.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Card } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { FileRow } from './file-list.tsx';
import type { Checkout } from './view-state.ts';

export function HotSpots({ checkout }: { checkout: Checkout }): ReactNode {
  return (
    <Loaded query={useQuery('hot_spots', checkout)} what="hot spots">
      {({ hot_spots }) =>
        hot_spots.length === 0 ? (
          <EmptyState icon={Flame} title="No hot spots">
            <p>Files that change often, or keep needing fixes, show here.</p>
          </EmptyState>
        ) : (
          <Card title="Hot spots" action={<span className="caption">What changes most and needs most fixes</span>}>
            {hot_spots.map((spot) => (
              <FileRow key={spot.path} project={checkout.project} path={spot.path}>
                <RecordFacts record={spot} />
              </FileRow>
            ))}
          </Card>
        )
      }
    </Loaded>
  );
}

export function RecordFacts({ record }: { record: FileRecord }): ReactNode {
  return (
    <span className="cluster record">
      {record.low_trust && <Badge tone="warning">Keeps needing fixes</Badge>}
      {record.speeding_up && <Badge tone="warning">Speeding up</Badge>}
      <span className="facts">
        <span title={`And ${record.earlier_changes} in the 28 days before`}>
          {count(record.recent_changes, 'commit')} in 7 days
        </span>
        <span title="Fix commits and captured failures, of the last 180 days">{count(record.defects, 'defect')}</span>
        <span>{Math.round(record.trust * 100)}% trust</span>
      </span>
    </span>
  );
}
