import {
  Bot,
  CircleAlert,
  CircleCheck,
  Eye,
  ListChecks,
  type LucideIcon,
  MessageSquare,
  ScrollText,
  Shrink,
  Sprout,
  Undo2,
  Wrench,
} from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { type Hit, isSporeKind } from '../../../src-shared/operations/search.ts';
import { type Back, sessionHref, sporeHref } from '../../app/addresses.ts';
import { Badge } from '../../ui/badge.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { PersonalBadge } from '../memory/owner.tsx';

export const KINDS: Record<Hit['kind'], { label: string; plural?: string; icon: LucideIcon }> = {
  prompt: { label: 'Prompt', icon: MessageSquare },
  answer: { label: 'Answer', icon: Bot },
  tool_call: { label: 'Tool call', icon: Wrench },
  error: { label: 'Error', icon: CircleAlert },
  spore: { label: 'Spore', icon: Sprout },
  summary: { label: 'Summary', plural: 'Summaries', icon: ScrollText },
  correction: { label: 'Correction', icon: Undo2 },
  decision: { label: 'Decision', icon: CircleCheck },
  plan: { label: 'Plan', icon: ListChecks },
  compaction: { label: 'Compaction summary', plural: 'Compaction summaries', icon: Shrink },
  observation: { label: 'Observation', icon: Eye },
};

/** The history state for a hit's page: the link back to the search, and the words to highlight. */
export function hitState({ text, highlights }: Hit): { back: Back; matched: string[] } {
  const matched = new Set(highlights.map(([start, end]) => text.slice(start, end)));
  return { back: { href: '/search', label: 'Back to the search' }, matched: [...matched] };
}

export const hitKey = ({ kind, id, project_id }: Hit): string => `hit-${project_id}-${kind}-${id}`;

export function hitHref({ kind, id, session_id, prompt_number }: Hit): string {
  if (isSporeKind(kind) || session_id === null) return sporeHref(id);
  if (kind === 'summary') return sessionHref(session_id, 'prompt', null);
  if (kind === 'prompt' || kind === 'answer') return sessionHref(session_id, kind, prompt_number);
  if (kind === 'tool_call' || kind === 'error') return sessionHref(session_id, 'call', id);
  return sessionHref(session_id, 'remark', id);
}

interface Props {
  hit: Hit;
  active: boolean;
  showProject: boolean;
  onPress(): void;
}

export function HitRow({ hit, active, showProject, onPress }: Props): ReactNode {
  const row = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (active) row.current?.scrollIntoView({ block: 'nearest' });
  }, [active]);
  const { label, icon: Icon } = KINDS[hit.kind];
  return (
    <Link
      ref={row}
      id={hitKey(hit)}
      className="row hit"
      role="option"
      aria-selected={active}
      tabIndex={-1}
      data-kind={hit.kind}
      href={hitHref(hit)}
      state={hitState(hit)}
      onClick={onPress}
    >
      <Icon />
      <div className="grow">
        <p className="hit-text" dir="auto">
          {highlighted(hit)}
        </p>
        <p className="facts">
          <span>{label}</span>
          {hit.personal && <PersonalBadge />}
          {hit.warning && (
            <Badge tone="warning" title={hit.warning}>
              {hit.kind === 'spore' ? 'Needs a check' : hit.warning}
            </Badge>
          )}
          <RelativeTime time={hit.at} />
          {showProject && !hit.personal && <span>{hit.project_name}</span>}
          {hit.teammate && <span>By {hit.teammate}</span>}
          {hit.agent && <span>{AGENT_LABELS[hit.agent]}</span>}
          {hit.machine && <span>On {hit.machine}</span>}
          {hit.session_title && <span>{hit.session_title}</span>}
          {hit.file_path && <span>{hit.file_path}</span>}
        </p>
      </div>
    </Link>
  );
}

function highlighted({ text, highlights }: Hit): ReactNode[] {
  const parts: ReactNode[] = [];
  let shown = 0;
  for (const [start, end] of highlights.toSorted(([a], [b]) => a - b)) {
    if (end <= shown) continue;
    parts.push(text.slice(shown, start), <mark key={end}>{text.slice(Math.max(start, shown), end)}</mark>);
    shown = end;
  }
  return [...parts, text.slice(shown)];
}
