import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { Connection } from '../../../src-shared/operations/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { indent, lines, paragraphs } from './layout.ts';

export type Direction = 'connect' | 'disconnect';
type Connections = Output<Direction>;

const NO_AGENTS: Record<Direction, string> = {
  connect: 'No agent was found. Name one to connect it anyway, as in `hypha connect AGENT`.',
  disconnect: 'No agent is connected.',
};

export function formatConnectionPlan(direction: Direction, plan: Connections): string {
  return paragraphs(plan.agents.map(planFor)) || nothingDone(direction, plan);
}

/** Leaves out the notes that the user has just read in `shown`. */
export function formatConnectionOutcome(direction: Direction, done: Connections, shown: Connections | null): string {
  const read = new Set(shown?.agents.flatMap(({ notes }) => notes));
  const outcomes = done.agents.map(({ agent, changes, notes }) =>
    lines([
      changes.length > 0 ? `${AGENT_LABELS[agent]} is ${direction}ed.` : `${AGENT_LABELS[agent]}: nothing to change.`,
      ...notes.filter((note) => !read.has(note)).map(indent),
    ]),
  );
  return lines(outcomes) || nothingDone(direction, done);
}

function nothingDone(direction: Direction, { failures }: Connections): string {
  return failures.length > 0 ? `No agent was ${direction}ed.` : NO_AGENTS[direction];
}

function planFor({ agent, changes, notes }: Connection): string {
  const label = AGENT_LABELS[agent];
  return paragraphs([
    changes.length === 0 && `${label}: nothing to change.`,
    ...changes.map(({ action, path, diff }) => `${label}: ${action} ${path}\n${indent(diff.trimEnd())}`),
    lines(notes),
  ]);
}
