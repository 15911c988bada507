import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { type ReactNode, type RefObject, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import type { Injection } from '../../../src-shared/operations/recall.ts';
import { useMatchedWords } from '../../app/addresses.ts';
import { Button } from '../../ui/button.tsx';
import { SoughtWords } from '../../ui/folded-text.tsx';
import { Answer, InjectionView, Prompt, RemarkView } from './messages.tsx';
import { batchIdOf, type Entry, isAt, timelineEntries, withInjections } from './timeline-entries.ts';
import { ToolCall } from './tool-call.tsx';
import { useHighlight } from './use-highlight.ts';

const ESTIMATED_HEIGHTS: Record<Entry['kind'], number> = {
  prompt: 92,
  answer: 110,
  call: 28,
  remark: 110,
  unprompted: 44,
  injection: 110,
};
// About a screen of tool calls either side, so that neither a fast scroll nor the Tab key finds a gap.
const OVERSCAN = 25;
// This close to the end, the reader is following the session.
const NEAR_END_PX = 60;

// Shows a little of what led up to the entry that was asked for.
const LEAD_IN_PX = 40;

interface Props extends Output<'session'> {
  injections: Injection[] | undefined;
  /** The entry to scroll to and mark. */
  place: string | undefined;
}

export function Timeline({ session, batches, activities, remarks, injections, place }: Props): ReactNode {
  const entries = useMemo(
    () => withInjections(timelineEntries(batches, activities, remarks), injections ?? []),
    [batches, activities, remarks, injections],
  );
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => entries[index]?.key ?? index, [entries]),
    estimateSize: (index) => ESTIMATED_HEIGHTS[entries[index]?.kind ?? 'call'],
    overscan: OVERSCAN,
    paddingEnd: 28,
    scrollPaddingStart: LEAD_IN_PX,
  });

  // Kept here because the virtual list unmounts rows that scroll away, and their own state with them.
  const [openCalls, setOpenCalls] = useState<ReadonlySet<number>>(new Set());
  const toggleCall = useCallback((id: number) => setOpenCalls((open) => open.symmetricDifference(new Set([id]))), []);

  const marked = useMemo(() => entries.findIndex((entry) => isAt(entry, place)), [entries, place]);
  const arrived = useRef(false);
  useEffect(() => {
    const entry = entries[marked];
    if (!entry || arrived.current) return;
    arrived.current = true;
    if (entry.kind === 'call') toggleCall(entry.activity.id);
    scroller.current?.focus({ preventScroll: true });
  });

  // Rows grow as their details load, so the marked one is held in view until the reader takes over.
  const untouched = useUntouched();
  const height = list.getTotalSize();
  const words = useMatchedWords();
  const [markedRow, setMarkedRow] = useState<Element | null>(null);
  const matchDepth = useHighlight(markedRow, words);
  useEffect(() => {
    if (marked === -1 || height === 0 || !untouched.current) return;
    const belowMiddle = matchDepth - (list.scrollRect?.height ?? 0) / 2;
    if (belowMiddle > 0) list.scrollToOffset((list.measurementsCache[marked]?.start ?? 0) + belowMiddle);
    else list.scrollToIndex(marked, { align: 'start' });
  }, [list, marked, height, untouched, matchDepth]);
  const measureMarked = useCallback(
    (row: HTMLLIElement | null) => {
      list.measureElement(row);
      setMarkedRow(row);
    },
    [list],
  );
  const rewound = useMemo(() => new Set(batches.filter((batch) => batch.rewound).map(({ id }) => id)), [batches]);

  const distanceToEnd = height - (list.scrollOffset ?? 0) - (list.scrollRect?.height ?? 0);
  const atEnd = distanceToEnd < NEAR_END_PX;
  const goToEnd = (): void => list.scrollToIndex(entries.length - 1, { align: 'start' });
  const before = useRef({ atEnd: false, count: entries.length });
  useEffect(() => {
    const held = marked !== -1 && untouched.current;
    const follow = !held && before.current.atEnd && entries.length > before.current.count;
    before.current = { atEnd: atEnd || follow, count: entries.length };
    if (follow) goToEnd();
  });

  function renderEntry(entry: Entry): ReactNode {
    switch (entry.kind) {
      case 'prompt':
        return <Prompt sessionId={session.id} batch={entry.batch} />;
      case 'answer':
        return <Answer author={AGENT_LABELS[session.agent]} text={entry.text} />;
      case 'call':
        return (
          <ToolCall
            session={session}
            activity={entry.activity}
            open={openCalls.has(entry.activity.id)}
            onToggle={toggleCall}
          />
        );
      case 'remark':
        return <RemarkView remark={entry.remark} />;
      case 'injection':
        return <InjectionView injection={entry.injection} agent={AGENT_LABELS[session.agent]} />;
      case 'unprompted':
        return <p className="caption unprompted">Tool calls outside any prompt</p>;
    }
  }

  const items = list.getVirtualItems();
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs focus for the arrow keys to move it. */}
      <section ref={scroller} className="timeline" aria-label="Timeline" tabIndex={0}>
        <ol style={{ height, paddingTop: items[0]?.start }}>
          {items.map(({ key, index }) => (
            <li
              key={key}
              ref={index === marked ? measureMarked : list.measureElement}
              data-index={index}
              data-rewound={rewound.has(batchIdOf(entries[index]) ?? 0) || undefined}
              aria-current={index === marked ? 'location' : undefined}
              aria-posinset={index + 1}
              aria-setsize={entries.length}
            >
              <SoughtWords value={index === marked ? words : undefined}>
                {entries[index] && renderEntry(entries[index])}
              </SoughtWords>
            </li>
          ))}
        </ol>
      </section>
      {distanceToEnd > (list.scrollRect?.height ?? 0) / 2 && (
        <div className="timeline-jump">
          <Button icon={ArrowDown} onPress={goToEnd}>
            Jump to latest
          </Button>
        </div>
      )}
    </>
  );
}

/** True from the first render until the user scrolls, clicks or presses a key. */
function useUntouched(): RefObject<boolean> {
  const untouched = useRef(true);
  useEffect(() => {
    const stop = new AbortController();
    const touch = (): void => {
      untouched.current = false;
    };
    for (const type of ['wheel', 'pointerdown', 'keydown']) {
      addEventListener(type, touch, { capture: true, passive: true, signal: stop.signal });
    }
    return () => stop.abort();
  }, []);
  return untouched;
}
