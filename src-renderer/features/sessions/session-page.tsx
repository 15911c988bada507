import { MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { doctorRoute } from '../../../src-shared/doctor-route.ts';
import { useBack, useMatchedWords } from '../../app/addresses.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { DoctorLink } from '../doctor/doctor-link.tsx';
import { DeleteSession } from './delete-session.tsx';
import { HandOff } from './handoff.tsx';
import { SessionDigest } from './session-digest.tsx';
import { SessionFacts, SourceBadge, sessionTitle } from './session-list.tsx';
import { Timeline } from './timeline.tsx';

export function SessionPage({ id, place }: { id: string; place?: string }): ReactNode {
  const query = useQuery('session', { id });
  const given = useQuery('injections', { session_id: id });
  const injections = given.data?.injections;
  const back = useBack({ href: '/sessions', label: 'Back to the list' });
  const session = query.data?.session;
  const words = useMatchedWords();
  return (
    <Page
      bare
      back={back}
      title={session ? sessionTitle(session) : 'Session'}
      subtitle={session && <SessionFacts session={session} />}
      actions={
        session && (
          <>
            <SourceBadge session={session} />
            {session.status === 'active' ? <Badge tone="accent">Active</Badge> : <Badge>Completed</Badge>}
            <DoctorLink href={doctorRoute({ session: id })} variant="quiet" label="Something missing? Check capture" />
            <HandOff session={session} />
            <DeleteSession session={session} />
          </>
        )
      }
    >
      {session && <SessionDigest id={id} summary={session.summary} sought={place ? undefined : words} />}
      {session && given.error && !query.error && (
        <div className="session-notice">
          <Notice tone="warning">Could not load what this session was given: {given.error}</Notice>
        </div>
      )}
      {session?.notice && (
        <div className="session-notice">
          <Notice tone="warning">{session.notice}</Notice>
        </div>
      )}
      {/* Injections that came later would push the marked entry out of view. */}
      <Loaded query={injections || given.error ? query : { ...query, data: undefined }} what="this session">
        {(data) =>
          data.batches.length + data.activities.length + data.remarks.length + (injections?.length ?? 0) > 0 ? (
            <Timeline {...data} injections={injections} place={place} />
          ) : (
            <EmptyState icon={MessagesSquare} title="Nothing in this session yet">
              Prompts, answers and tool calls appear here as they happen.
            </EmptyState>
          )
        }
      </Loaded>
    </Page>
  );
}
