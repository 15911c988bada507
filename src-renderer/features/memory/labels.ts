import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import type { Injection, InjectionKind, RecalledItem } from '../../../src-shared/operations/recall.ts';
import { SPORE_TYPES, type Spore } from '../../../src-shared/operations/spores.ts';
import type { Option } from '../../ui/select.tsx';

export const TYPE_LABELS: Record<Spore['type'], string> = {
  decision: 'Decision',
  gotcha: 'Gotcha',
  fix: 'Fix',
  discovery: 'Discovery',
  trade_off: 'Trade-off',
  wisdom: 'Wisdom',
};

export const TYPE_OPTIONS: Option<Spore['type']>[] = SPORE_TYPES.map((value) => ({ value, label: TYPE_LABELS[value] }));

export const FRESHNESS_OPTIONS: Option<Spore['freshness']>[] = [
  { value: 'fresh', label: 'Fresh' },
  { value: 'needs_check', label: 'Needs a check' },
  { value: 'gone', label: 'Code is gone' },
  { value: 'unknown', label: 'Not tracked' },
];

export const AUTHOR_LABELS: Record<Spore['author'], string> = {
  task: 'Distilled by a task',
  user: 'Written by you',
  agent: 'Saved by an agent',
  hypha: 'Noticed by Hypha',
  imported: 'Imported',
};

/** Such as "Written by you", "Written by Ann" or "Saved by an agent for Ann". */
export function describeAuthor({ author, teammate }: Pick<Spore, 'author' | 'teammate'>): string {
  if (!teammate) return AUTHOR_LABELS[author];
  return author === 'user' ? `Written by ${teammate}` : `${AUTHOR_LABELS[author]} for ${teammate}`;
}

export const INJECTIONS: Record<InjectionKind, { label: string; when: string }> = {
  briefing: {
    label: 'Briefing',
    when: 'When a session starts, resumes or is compacted. Only pins take it past 2,500 bytes',
  },
  prompt: { label: 'Relevant memories', when: 'With a prompt: at most three, or nothing' },
  error: { label: 'Earlier fix', when: 'When a tool fails with an error that was fixed before' },
};

/** After a call, a note that comes from a spore is about the code, and one from another session is a collision. */
function hintLabel({ spore_id, session_id }: RecalledItem): string {
  if (spore_id !== null) return 'Spore about this code';
  return session_id === null ? 'Hint about an edit' : 'Collision';
}

export function injectionLabel({ kind, items }: Injection): string {
  if (kind === 'rule') return items.length > 1 ? 'Your rules' : 'Your rule';
  if (kind === 'hint') return [...new Set(items.map(hintLabel))].join(' · ') || 'Hint';
  return INJECTIONS[kind].label;
}

export const EDITOR_LABELS: Record<Spore['author'], string> = {
  task: 'a task',
  user: 'you',
  agent: 'an agent',
  hypha: 'Hypha',
  imported: 'the program that it came from',
};

/** The words of a link to a turn, or to its session when the turn is not known. */
export function describeTurn(agent: AgentName, promptNumber: number | null): string {
  return `${AGENT_LABELS[agent]}${promptNumber === null ? ' session' : `, turn ${promptNumber}`}`;
}
