import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { count } from '../../../src-shared/count.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import type { WritingTurn } from '../../../src-shared/operations/why.ts';
import { type Back, sessionHref } from '../../app/addresses.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';
import { firstLines } from '../../ui/folded-text.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { describeTurn } from '../memory/labels.ts';

type Stretches = Output<'file_stretches'>;
type Stretch = Stretches['stretches'][number];

export function describeLines({ line, end_line }: { line: number; end_line: number }): string {
  return line === end_line ? `line ${line}` : `lines ${line}–${end_line}`;
}

/** The file's stretches from top to bottom, each with the turn that wrote it. Those of unknown origin are only counted. */
export function FileStretches({
  file: { worktree, path, symbols },
  back,
}: {
  file: Output<'canopy_file'>;
  back: Back;
}): ReactNode {
  const query = useQuery('file_stretches', { project: worktree, file: `${worktree}/${path}` });
  const symbolAround = (stretch: Stretch): string | undefined =>
    symbols.findLast(({ line, end_line }) => line <= stretch.line && end_line >= stretch.end_line)?.name;
  return (
    <Card title="Who wrote it" action={query.data && <Coverage {...query.data} />}>
      <Loaded query={query} what="who wrote this file">
        {({ stretches, turns }) => {
          const known = stretches.flatMap((stretch) => {
            const turn = stretch.turn === null ? undefined : turns[stretch.turn];
            return turn ? { stretch, turn } : [];
          });
          return known.length === 0 ? (
            <p className="row compact caption">Unknown: no captured edit holds a line of this file.</p>
          ) : (
            <CappedList items={known}>
              {({ stretch, turn }) => (
                <StretchRow
                  key={stretch.line}
                  stretch={stretch}
                  symbol={symbolAround(stretch)}
                  turn={turn}
                  back={back}
                />
              )}
            </CappedList>
          );
        }}
      </Loaded>
    </Card>
  );
}

function Coverage({ stretches, line_count }: Stretches): ReactNode {
  const known = stretches.reduce(
    (sum, { line, end_line, turn }) => (turn === null ? sum : sum + end_line - line + 1),
    0,
  );
  if (known === 0) return null;
  return (
    <span className="caption">
      Known for {known.toLocaleString('en')} of {count(line_count, 'line')}
    </span>
  );
}

interface RowProps {
  stretch: Stretch;
  symbol: string | undefined;
  turn: WritingTurn;
  back: Back;
}

function StretchRow({ stretch, symbol, turn, back }: RowProps): ReactNode {
  const { session_id, session_title, prompt_number, agent, machine, at, warning } = turn;
  const asked = turn.earlier_prompt ?? turn.prompt;
  return (
    <Link className="row compact" href={sessionHref(session_id, 'prompt', prompt_number)} state={{ back }}>
      <div className="stretch-place">
        <p>{describeLines(stretch)}</p>
        {symbol && (
          <p className="caption truncate" title={symbol}>
            {symbol}
          </p>
        )}
      </div>
      <div className="grow">
        <p className="truncate" dir="auto">
          {session_title ?? 'Untitled session'}
        </p>
        {asked && prompt_number !== 1 && (
          <p className="caption truncate" dir="auto">
            {firstLines(asked, 2)}
          </p>
        )}
      </div>
      {warning && (
        <Badge tone="warning" title={warning}>
          Rewound
        </Badge>
      )}
      <span className="facts">
        <span>{describeTurn(agent, prompt_number)}</span>
        {machine && <span>On {machine}</span>}
        <RelativeTime time={at} />
      </span>
    </Link>
  );
}
