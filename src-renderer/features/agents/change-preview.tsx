import { type ReactNode, useEffect } from 'react';
import type { AgentName } from '../../../src-shared/agents.ts';
import { CHANGE_VERBS, type Connection, type FileChange } from '../../../src-shared/operations/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Diff, WithCommands } from '../../ui/code.tsx';
import { type Loadable, Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';

export type Direction = 'connect' | 'disconnect';
type Preview = Loadable<Output<Direction>>;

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
        return <FileChanges changes={changes} />;
      }}
    </Loaded>
  );
}

export function FileChanges({ changes }: { changes: FileChange[] }): ReactNode {
  return changes.map(({ path, action, diff }) => (
    <div key={path} className="stack">
      <p className="muted">
        {CHANGE_VERBS[action]} <code>{path}</code>
      </p>
      <Diff text={diff} lines={9} />
    </div>
  ));
}

export function ConnectionNotes({ connections }: { connections: Connection[] }): ReactNode {
  return [...new Set(connections.flatMap(({ notes }) => notes))].map((note) => (
    <Notice key={note} tone="neutral">
      <WithCommands text={note} />
    </Notice>
  ));
}
