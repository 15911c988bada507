import { type ReactNode, useEffect } from 'react';
import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import type { Connection, FileChange } from '../../../src-shared/operations/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Diff, WithCommands } from '../../ui/code.tsx';
import { type Loadable, Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';

export type Direction = 'connect' | 'disconnect';
type Preview = Loadable<Output<Direction>>;

const VERBS: Record<FileChange['action'], string> = { create: 'Creates', update: 'Changes', delete: 'Deletes' };

/** Previews the changes with a dry run. `agents` must keep its identity between renders. */
export function usePreview(direction: Direction, agents: AgentName[]): Preview {
  const { run, result, error } = useAction(direction);
  useEffect(() => void run({ agents, dry_run: true }), [run, agents]);
  return { data: result, error, retry: () => void run({ agents, dry_run: true }) };
}

export function ChangePreview({ preview }: { preview: Preview }): ReactNode {
  return (
    <Loaded query={preview} what="the changes">
      {({ agents }) => {
        const changes = agents.flatMap((agent) => agent.changes);
        if (changes.length === 0) return <p className="muted">No file needs to change.</p>;
        return changes.map(({ path, action, diff }) => (
          <div key={path} className="stack">
            <p className="muted">
              {VERBS[action]} <code>{path}</code>
            </p>
            <Diff text={diff} lines={9} />
          </div>
        ));
      }}
    </Loaded>
  );
}

export function ConnectionNotes({ connections }: { connections: Connection[] }): ReactNode {
  return [...new Set(connections.flatMap(({ notes }) => notes))].map((note) => (
    <Notice key={note} tone="neutral">
      <WithCommands text={note} />
    </Notice>
  ));
}

export function ConnectionFailures({ failures }: Pick<Output<Direction>, 'failures'>): ReactNode {
  return failures.map(({ agent, message }) => (
    <Notice key={agent} tone="danger">
      {AGENT_LABELS[agent]} is left as it is. {message}
    </Notice>
  ));
}
