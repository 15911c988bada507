import { Forward, MessagesSquare, RotateCcw, Trash2 } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { count } from '../../../src-shared/count.ts';
import { doctorRoute } from '../../../src-shared/doctor-route.ts';
import type { Session } from '../../../src-shared/operations/sessions.ts';
import { useBack, useMatchedWords } from '../../app/addresses.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { AlsoFromBackups } from '../../ui/also-from-backups.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Command } from '../../ui/command.tsx';
import { CopyActions } from '../../ui/copy-actions.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { ReachesOthers } from '../../ui/reaches-others.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { DoctorLink } from '../doctor/doctor-link.tsx';
import { SessionCommits } from './session-commits.tsx';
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
            {session.summary !== null && <ResetTitle session={session} />}
            <HandOff session={session} />
            <DeleteSession session={session} />
          </>
        )
      }
    >
      {session && <SessionDigest id={id} summary={session.summary} sought={place ? undefined : words} />}
      {session && <SessionCommits id={id} back={back} />}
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

function ResetTitle({ session }: { session: Session }): ReactNode {
  const [asking, setAsking] = useState(false);
  const reset = useAction('sessions_reset_title');
  const close = (): void => setAsking(false);

  async function confirm(): Promise<void> {
    if (await reset.run({ id: session.id })) close();
  }

  return (
    <>
      <Button variant="quiet" icon={RotateCcw} aria-label="Reset the title" onPress={() => setAsking(true)} />
      {asking && (
        <FormDialog title="Reset the title and summary?" verb="Reset" action={reset} onSubmit={confirm} onClose={close}>
          <p>A model wrote them. The session gets its own title back, and agents are not shown the summary again.</p>
          <p className="muted">If the session goes on, a task may write new ones, but never the same.</p>
        </FormDialog>
      )}
    </>
  );
}

function HandOff({ session }: { session: Session }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={Forward} onPress={() => setOpen(true)}>
        Hand off
      </Button>
      {open && <HandOffDialog session={session} onClose={() => setOpen(false)} />}
    </>
  );
}

function HandOffDialog({ session, onClose }: { session: Session; onClose(): void }): ReactNode {
  const query = useQuery('handoff', { session_id: session.id });
  const shown = useRef<HTMLPreElement>(null);
  const actions = <CopyActions label="Copy text" source={shown} isDisabled={!query.data} onClose={onClose} />;
  return (
    <Dialog title="Hand off this session" actions={actions} onClose={onClose}>
      <Loaded query={query} what="the handoff">
        {({ text, resume_command }) => (
          <>
            <p className="muted">Paste this into any agent, and it can carry on from here.</p>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs focus for the arrow keys to move it. */}
            <pre ref={shown} className="code handoff-text" tabIndex={0}>
              {text}
            </pre>
            {resume_command && (
              <div>
                <p className="caption">Or resume it in {AGENT_LABELS[session.agent]}</p>
                <Command>{resume_command}</Command>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function DeleteSession({ session }: { session: Session }): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button variant="quiet" icon={Trash2} aria-label="Delete this session" onPress={() => setAsking(true)} />
      {asking && <Confirmation session={session} onClose={() => setAsking(false)} />}
    </>
  );
}

function Confirmation({ session, onClose }: { session: Session; onClose(): void }): ReactNode {
  const [deletion, purge] = [useAction('sessions_delete'), useAction('purge')];
  const [purging, setPurging] = useState(false);
  const action = purging ? purge : deletion;
  const [, navigate] = useLocation();

  async function confirm(): Promise<void> {
    const ids = [session.id];
    if (await (purging ? purge.run({ session: ids }) : deletion.run({ ids }))) navigate('/sessions', { replace: true });
  }

  return (
    <FormDialog danger title="Delete this session?" verb="Delete" action={action} onSubmit={confirm} onClose={onClose}>
      <p>
        Hypha deletes its {count(session.prompt_count, 'prompt')} and {count(session.activity_count, 'tool call')}, with
        every answer and attachment. This cannot be undone, and no import brings it back.
      </p>
      <ReachesOthers />
      <p className="muted">The agent’s own transcript is not touched.</p>
      <AlsoFromBackups value={purging} onChange={setPurging} />
    </FormDialog>
  );
}
