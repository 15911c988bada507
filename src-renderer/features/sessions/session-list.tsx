import { count } from '../../../src-shared/count.ts';
import './sessions.css';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { Session } from '../../../src-shared/operations/sessions.ts';
import { Badge } from '../../ui/badge.tsx';
import { RelativeTime } from '../../ui/time.tsx';

export const sessionTitle = (session: Session): string => session.title || 'Untitled session';

export function SessionList({ sessions }: { sessions: Session[] }): ReactNode {
  return (
    <ul className="rows">
      {sessions.map((session) => (
        <li key={session.id}>
          <Link className="row" href={`/sessions/${session.id}`}>
            <div className="grow">
              <p className="row-title truncate">{sessionTitle(session)}</p>
              <SessionFacts session={session} />
            </div>
            {session.notice && (
              <span className="session-flag toned" data-tone="warning" role="img" title={session.notice}>
                <TriangleAlert />
              </span>
            )}
            <SourceBadge session={session} />
            {session.status === 'active' && <Badge tone="accent">Active</Badge>}
            <span className="caption session-time">
              <RelativeTime time={session.last_event_at} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

const SOURCES = {
  recovered: { label: 'Recovered', meaning: 'Its hooks never fired, so it was read from the agent’s transcript.' },
  imported: { label: 'Imported', meaning: 'Read from the history that was on disk.' },
};

export function SourceBadge({ session: { source } }: { session: Session }): ReactNode {
  return source !== 'hooks' && <Badge title={SOURCES[source].meaning}>{SOURCES[source].label}</Badge>;
}

export function SessionFacts({ session }: { session: Session }): ReactNode {
  return (
    <p className="facts">
      <span title={session.worktree ?? undefined}>{session.project_name}</span>
      {session.branch && <span title={`Branch ${session.branch}`}>{session.branch}</span>}
      <span>{AGENT_LABELS[session.agent]}</span>
      {session.machine && <span>On {session.machine}</span>}
      <span>
        {count(session.prompt_count, 'prompt')}, {count(session.activity_count, 'tool call')}
      </span>
    </p>
  );
}
