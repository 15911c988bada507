import './doctor.css';
import { ChevronRight, MessagesSquare, Stethoscope } from 'lucide-react';
import { type FormEvent, type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../../src-shared/agents.ts';
import { doctorRoute } from '../../../src-shared/doctor-route.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Card } from '../../ui/card.tsx';
import { FilterField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { Select } from '../../ui/select.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { hasFolder } from '../projects/project-lists.ts';

type Candidate = Output<'doctor_sessions'>['sessions'][number];

const CAPTURE: Record<Candidate['capture'], { label: string; tone: Tone }> = {
  never: { label: 'Never captured', tone: 'danger' },
  recovered: { label: 'Recovered from disk', tone: 'warning' },
  left_out: { label: 'Left out by you', tone: 'neutral' },
  captured: { label: 'Captured', tone: 'neutral' },
};

/** Where the wizard starts: the user names a symptom. */
export function DoctorPage(): ReactNode {
  const [, navigate] = useLocation();
  const [agent, setAgent] = useState<AgentName>();
  const [project, setProject] = useState(useProjectScope().project);
  // With the daemon down there are no projects to offer, and every project is checked.
  const projects = useQuery('projects', {}).data?.projects.filter(hasFolder) ?? [];
  const sessions = useQuery('doctor_sessions', { agent, project, all: project === undefined });
  return (
    <Page title="Doctor">
      <section className="card symptom" aria-label="What to check">
        <div>
          <h2>Sent something, and it isn’t here?</h2>
          <p className="muted">
            Hypha follows an event through six layers, from your agent’s hook onwards, and shows where it was lost.
            Checking changes nothing.
          </p>
        </div>
        <div className="cluster">
          <Select
            label="Agent"
            noneLabel="Any agent"
            options={AGENT_NAMES.map((value) => ({ value, label: AGENT_LABELS[value] }))}
            value={agent}
            onChange={(chosen) => setAgent(chosen)}
          />
          <Select
            label="Project to check"
            noneLabel="Any project"
            options={projects.map(({ id, name }) => ({ value: id, label: name }))}
            value={project}
            onChange={setProject}
          />
          <Button variant="primary" icon={Stethoscope} onPress={() => navigate(doctorRoute({ agent, project }))}>
            Check capture
          </Button>
        </div>
      </section>
      <Card title="Or start from a session">
        <PastedId onSubmit={(session) => navigate(doctorRoute({ session }))} />
        <div className="stack">
          <Loaded query={sessions} what="recent sessions">
            {(data) => <Candidates sessions={data.sessions} />}
          </Loaded>
        </div>
      </Card>
    </Page>
  );
}

function PastedId({ onSubmit }: { onSubmit(id: string): void }): ReactNode {
  const [text, setText] = useState('');
  const id = text.trim();
  function submit(event: FormEvent): void {
    event.preventDefault();
    if (id) onSubmit(id);
  }
  return (
    <form className="row" onSubmit={submit}>
      <FilterField label="Paste a session id" value={text} onChange={setText} />
      <Button type="submit" isDisabled={!id}>
        Check session
      </Button>
    </form>
  );
}

function Candidates({ sessions }: { sessions: Candidate[] }): ReactNode {
  if (sessions.length === 0) {
    return (
      <EmptyState icon={MessagesSquare} title="No recent sessions">
        None is stored, and none was found on disk. “Check capture” still looks at how your agents are set up.
      </EmptyState>
    );
  }
  return (
    <ul className="rows candidates">
      {sessions.map(({ id, agent, folder, title, at, capture }) => (
        <li key={id}>
          <Link className="row" href={doctorRoute({ session: id })}>
            <div className="grow">
              <p className="row-title truncate">{title ?? `Session ${id}`}</p>
              <p className="facts">
                <span>{AGENT_LABELS[agent]}</span>
                <RelativeTime time={at} />
                {folder && <span>{folder}</span>}
              </p>
            </div>
            <Badge tone={CAPTURE[capture].tone}>{CAPTURE[capture].label}</Badge>
            <ChevronRight className="muted" />
          </Link>
        </li>
      ))}
    </ul>
  );
}
