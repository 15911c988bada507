import './doctor.css';
import { FileDown, Radio, RefreshCw, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import { symptomOfRoute } from '../../../src-shared/doctor-route.ts';
import { type Diagnosis, LAYER_IDS, type Probe, type Symptom } from '../../../src-shared/operations/doctor.ts';
import { useLink } from '../../app/daemon/connection.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Card, Row } from '../../ui/card.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { Command } from '../../ui/command.tsx';
import { Page } from '../../ui/page.tsx';
import { EmptyState, ErrorState, Notice } from '../../ui/states.tsx';
import { EventPath, STATUS_LABELS, scrollIntoViewOnMount } from './layers.tsx';
import { Stepper } from './stepper.tsx';
import { useDiagnosis } from './use-diagnosis.ts';
import { RepairNotice, Verdict } from './verdict.tsx';

const TITLE = 'Capture check';
const BACK = { href: '/doctor', label: 'Check something else' };

const UNSENT: Probe['layers'] = LAYER_IDS.map((id) => ({ id, status: 'waiting', ms: null, summary: '' }));

export function WizardPage({ id, place }: { id: string; place?: string }): ReactNode {
  const symptom = symptomOfRoute(id, place);
  if (symptom) return <Wizard symptom={symptom} />;
  return (
    <Page title={TITLE} back={BACK}>
      <EmptyState icon={SearchX} title="This address names no agent or session">
        <Link href={BACK.href}>Choose what to check</Link>
      </EmptyState>
    </Page>
  );
}

function Wizard({ symptom }: { symptom: Symptom }): ReactNode {
  const examiner = useDiagnosis(symptom);
  const { diagnosis, checkedAt, repair, working, failure, check } = examiner;
  const checkAgain = (
    <Button icon={RefreshCw} isPending={working === 'check'} isDisabled={working === 'fix'} onPress={check}>
      Check again
    </Button>
  );
  return (
    <Page title={TITLE} back={BACK} subtitle={<Subject symptom={symptom} found={diagnosis} />} actions={checkAgain}>
      {diagnosis && checkedAt ? (
        <div className="wizard">
          {failure?.work === 'check' && <Notice tone="danger">Could not check again: {failure.message}</Notice>}
          {repair && <RepairNotice repair={repair} latest={diagnosis} />}
          <Verdict diagnosis={diagnosis} checkedAt={checkedAt} />
          <Stepper layers={diagnosis.layers} examiner={examiner} />
          <Card label="Look further">
            {diagnosis.agent && <TestEvent agent={diagnosis.agent} project={symptom.project} />}
            <Report symptom={symptom} sessionId={diagnosis.session_id} />
          </Card>
        </div>
      ) : failure ? (
        <ErrorState title="Could not run the check" message={failure.message} retry={check} />
      ) : (
        <Checking />
      )}
    </Page>
  );
}

function Subject({ symptom, found }: { symptom: Symptom; found: Diagnosis | undefined }): ReactNode {
  const agent = found?.agent ?? symptom.agent;
  const session = found?.session_id ?? symptom.session;
  return (
    <p className="facts">
      {agent ? <span>{AGENT_LABELS[agent]}</span> : !session && <span>Every connected agent</span>}
      {found?.folder && <span>{found.folder}</span>}
      {session && <span title={session}>Session {session}</span>}
    </p>
  );
}

function Checking(): ReactNode {
  return (
    <div className="card verdict" role="status" aria-busy>
      <header>
        <h2 className="muted">Following the path of an event…</h2>
      </header>
      <EventPath label="The path of an event" stops={LAYER_IDS.map((id) => ({ id, status: 'waiting' }))} />
    </div>
  );
}

function Report({ symptom, sessionId }: { symptom: Symptom; sessionId: string | null }): ReactNode {
  const { run, pending, result, error } = useAction('doctor_report');
  return (
    <div>
      <Row title="Still stuck?" detail="Save one redacted file for a bug report, with no prompt text." error={error}>
        <Link href={sessionId ? `/logs/${encodeURIComponent(sessionId)}` : '/logs'}>Read the logs</Link>
        <Button icon={FileDown} isPending={pending} onPress={() => run(symptom)}>
          Save report
        </Button>
      </Row>
      {result && (
        <div className="step-part journey" role="status" ref={scrollIntoViewOnMount}>
          <span className="caption">The report is saved at</span>
          <Command>{result.path}</Command>
        </div>
      )}
    </div>
  );
}

function TestEvent({ agent, project }: { agent: AgentName; project: string | undefined }): ReactNode {
  const lost = useLink().phase === 'lost';
  const { run, pending, result, error } = useAction('doctor_test');
  const progress = useQuery('doctor_test_status', pending ? {} : null).data;
  // Until the daemon reports this test as running, the status belongs to an earlier test.
  const layers = result?.layers ?? (progress?.running ? progress.layers : UNSENT);
  const detail = `Runs ${AGENT_LABELS[agent]}’s own hook command with a marker, and times it. It leaves no session.`;
  return (
    <div>
      <Row title="Try it live" detail={lost ? 'A test event needs the daemon to answer.' : detail} error={error}>
        <Button icon={Radio} isDisabled={lost} isPending={pending} onPress={() => run({ agent, project })}>
          Send a test event
        </Button>
      </Row>
      {(pending || result) && <Journey key={String(pending)} layers={layers} result={result} />}
    </div>
  );
}

function Journey({ layers, result }: { layers: Probe['layers']; result: Probe | undefined }): ReactNode {
  const stops = layers.map(({ id, status, ms }) => ({
    id,
    status,
    note: ms === null ? STATUS_LABELS[status] : `${Math.round(ms).toLocaleString('en')} ms`,
  }));
  const failed = layers.find(({ status }) => status === 'fail');
  return (
    <div ref={scrollIntoViewOnMount} className="stack journey">
      <EventPath label="The test event" stops={stops} />
      {result && (
        <Notice tone={failed ? 'danger' : 'accent'}>
          {failed ? <WithCommands text={failed.summary} /> : 'The test event came all the way through.'}
        </Notice>
      )}
      {result?.command && <Command>{result.command}</Command>}
    </div>
  );
}
