import {
  Bot,
  ChevronRight,
  FileText,
  type LucideIcon,
  Pencil,
  Plug,
  Search,
  SquareTerminal,
  Wrench,
} from 'lucide-react';
import { Fragment, memo, type ReactNode } from 'react';
import type { Output } from '../../../src-shared/operations/index.ts';
import type { Action, Activity, Session } from '../../../src-shared/operations/sessions.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Code, Diff } from '../../ui/code.tsx';
import { FoldedText } from '../../ui/folded-text.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';

const ICONS: Record<Action, LucideIcon> = {
  read: FileText,
  edit: Pencil,
  shell: SquareTerminal,
  search: Search,
  subagent: Bot,
  mcp: Plug,
  other: Wrench,
};

interface Props {
  session: Session;
  activity: Activity;
  open: boolean;
  onToggle(id: number): void;
}

export const ToolCall = memo(function ToolCall({ session, activity, open, onToggle }: Props): ReactNode {
  const Icon = ICONS[activity.action];
  const named = activity.file_paths.length > 1 ? activity.file_paths : [activity.summary || (activity.file_path ?? '')];
  return (
    <div className="call" data-subagent={activity.subagent_id ? true : undefined}>
      <button type="button" className="call-summary" aria-expanded={open} onClick={() => onToggle(activity.id)}>
        <ChevronRight className="call-chevron" />
        <Icon />
        <span className="call-name truncate">{activity.tool_name}</span>
        <code className="grow truncate">{named.map((text) => withinWorktree(text, session.worktree)).join(', ')}</code>
        {activity.subagent_id && <Badge>Subagent</Badge>}
        {named.length > 1 && <Badge>{named.length} files</Badge>}
        {activity.refused && <Badge tone="warning">Refused</Badge>}
        {activity.success === false && !activity.refused && <Badge tone="danger">Failed</Badge>}
        {activity.success === null && <Badge>{session.status === 'active' ? 'No result yet' : 'No result'}</Badge>}
      </button>
      {open && <ToolCallDetail sessionId={session.id} id={activity.id} />}
    </div>
  );
});

/** Shortens paths, which would otherwise all start with the same long folder and be cut before the file's name. */
function withinWorktree(summary: string, worktree: string | null): string {
  const inside = worktree && summary.startsWith(worktree) && /[/\\]/.test(summary.charAt(worktree.length));
  return inside ? summary.slice(worktree.length + 1) : summary;
}

function ToolCallDetail({ sessionId, id }: { sessionId: string; id: number }): ReactNode {
  const query = useQuery('activity', { session_id: sessionId, id });
  return (
    <div className="call-detail card stack">
      <Loaded query={query} what="this tool call">
        {(call) => (
          <>
            {call.truncated && <Notice tone="neutral">This call was too large to keep whole, so it was cut.</Notice>}
            {call.file_paths.length > 1 && (
              <Part label="Files">
                <Code text={call.file_paths.join('\n')} />
              </Part>
            )}
            {call.diff ? (
              <>
                <Diff text={call.diff} />
                {/* An edit shows only its diff, unless it failed. */}
                <details open={call.success === false}>
                  <summary className="caption">Input and output</summary>
                  <InputAndOutput {...call} />
                </details>
              </>
            ) : (
              <InputAndOutput {...call} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

type Exchange = Pick<Output<'activity'>, 'input' | 'output' | 'success'> & {
  output_pruned?: boolean;
  refused?: boolean;
};

const PRUNED = 'Pruned to save space. Settings, under Storage, says how long output is kept.';

export function InputAndOutput({ input, output, output_pruned, success, refused }: Exchange): ReactNode {
  return (
    <div className="stack">
      <Part label="Input">
        <Fields input={input} />
      </Part>
      <Part label={refused ? 'Refusal' : success === false ? 'Error' : 'Output'}>
        {output ? <Code text={output.trimEnd()} /> : <p className="muted">{output_pruned ? PRUNED : 'None'}</p>}
      </Part>
    </div>
  );
}

function Part({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <figure>
      <figcaption className="caption">{label}</figcaption>
      {children}
    </figure>
  );
}

/** A tool's arguments by name, with their text as it was written rather than escaped. */
export function Fields({ input }: { input: unknown }): ReactNode {
  const fields = Object.entries(typeof input === 'object' ? (input ?? {}) : { value: input });
  if (fields.length === 0) return <p className="muted">None</p>;
  return (
    <dl className="call-fields">
      {fields.map(([name, value]) => (
        <Fragment key={name}>
          <dt className="caption">{name.replaceAll('_', ' ')}</dt>
          <dd>
            <FoldedText text={typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '')} lines={4}>
              {(shown) => <pre className="plain-text">{shown}</pre>}
            </FoldedText>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}
