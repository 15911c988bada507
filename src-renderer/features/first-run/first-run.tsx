import './first-run.css';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import type { AgentStatus } from '../../../src-shared/operations/agents.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Card } from '../../ui/card.tsx';
import { LabelledCheckbox, toggled } from '../../ui/checkbox.tsx';
import { Command } from '../../ui/command.tsx';
import { type Loadable, Loaded } from '../../ui/loaded.tsx';
import { Welcome } from '../../ui/page.tsx';
import { Notice } from '../../ui/states.tsx';
import { ConnectionNotes, usePreview } from '../agents/change-preview.tsx';
import { ImportChooser } from '../import/import-chooser.tsx';
import { ImportReport, MemoryToolNote } from '../import/import-report.tsx';
import { isRunning } from '../import/import-state.ts';
import { ExistingMemories } from '../import/memory-chooser.tsx';
import { FirstSuggestions } from '../memory/rules/suggestions.tsx';
import { SemanticCard } from '../semantic/semantic-card.tsx';
import { AgentChoice, UnavailableAgent } from './agent-choice.tsx';

const TITLE = 'Welcome to Hypha';
// With no agent named, one whose settings cannot be read does not keep the others off the list.
const EVERY_AGENT_FOUND: AgentName[] = [];
const LEAD = 'Hypha keeps what your coding agents do: prompts, answers and tool calls. It all stays on this computer.';

type History = Loadable<Output<'import_preview'>>;

interface Props {
  agents: AgentStatus[];
  onLookAgain(): void;
  onBegin(): void;
  onLeave(): void;
}

/** Three steps, each of which can be skipped: connect the agents, import their history, and then their memories. */
export function FirstRun(props: Props): ReactNode {
  const history = useQuery('import_preview', {});
  const memories = useQuery('memories_preview', {});
  const [step, setStep] = useState<'agents' | 'history' | 'memories'>('agents');
  const login = useLoginChoice();
  const noMemories = memories.data?.sources.length === 0;
  const afterHistory = noMemories ? 'Go to Overview' : 'Continue';
  if (step === 'memories') return <MemoriesStep nothing={noMemories} onLeave={props.onLeave} />;
  if (step === 'history') {
    return (
      <HistoryStep
        history={history}
        nextLabel={afterHistory}
        onNext={() => setStep('memories')}
        onLeave={props.onLeave}
      />
    );
  }

  function next(): void {
    login.save();
    props.onBegin();
    setStep('history');
  }

  const found = props.agents.filter((status) => status.found).map((status) => status.agent);
  const nextLabel = history.data && !hasNewHistory(history) ? afterHistory : 'Continue';
  return found.length === 0 ? (
    <NoAgentFound {...props} login={login} onLeave={next} />
  ) : (
    <ConnectFound key={found.join()} {...props} login={login} nextLabel={nextLabel} onLeave={next} />
  );
}

interface LoginChoice {
  field: ReactNode;
  save(): void;
}

/** With no daemon after a reboot, events would lie unredacted in the spool. A browser has no login item to set. */
function useLoginChoice(): LoginChoice {
  const [wanted, setWanted] = useState(true);
  const { run, error } = useAction('settings_set');
  if (!window.hypha) return { field: null, save() {} };
  return {
    field: (
      <>
        <LabelledCheckbox label="Start Hypha when I log in" value={wanted} onChange={setWanted} />
        {error && <Notice tone="danger">{error}</Notice>}
      </>
    ),
    save: () => void run({ key: 'desktop.start_at_login', value: wanted }),
  };
}

function listOf(agents: AgentName[], type: Intl.ListFormatType = 'conjunction'): string {
  return new Intl.ListFormat('en', { type }).format(agents.map((agent) => AGENT_LABELS[agent]));
}

function ConnectFound({
  nextLabel,
  login,
  onBegin,
  onLeave,
}: Props & { nextLabel: string; login: LoginChoice }): ReactNode {
  const [unticked, setUnticked] = useState<string[]>([]);
  const preview = usePreview('connect', EVERY_AGENT_FOUND);
  const connect = useAction('connect');
  const chosen = (preview.data?.agents ?? []).map(({ agent }) => agent).filter((agent) => !unticked.includes(agent));

  function confirm(): void {
    onBegin();
    login.save();
    void connect.run({ agents: chosen });
  }

  if (connect.result) {
    const connected = listOf(connect.result.agents.map(({ agent }) => agent));
    return (
      <Welcome title={`Connected to ${connected}`} lead="Work as usual. Your next session appears here as it happens.">
        <ConnectionNotes connections={connect.result.agents} />
        <div className="cluster first-run-actions">
          <Button variant="primary" autoFocus onPress={onLeave}>
            {nextLabel}
          </Button>
        </div>
      </Welcome>
    );
  }
  return (
    <Welcome title={TITLE} lead={LEAD}>
      <Card label="Agents to connect">
        <div className="first-run-card">
          <h2>Connect your agents</h2>
          <p className="muted">
            Connecting adds Hypha’s hooks and MCP server, and keeps your other settings. You can undo it.
          </p>
        </div>
        <Loaded query={preview} what="your agents">
          {({ agents, failures }) => (
            <>
              {agents.map((plan) => (
                <AgentChoice
                  key={plan.agent}
                  plan={plan}
                  ticked={chosen.includes(plan.agent)}
                  onChange={(ticked) => setUnticked(toggled(unticked, [plan.agent], !ticked))}
                />
              ))}
              {failures.map((failure) => (
                <UnavailableAgent key={failure.agent} {...failure} />
              ))}
            </>
          )}
        </Loaded>
        {login.field && <div className="stack first-run-card">{login.field}</div>}
      </Card>
      <SemanticCard />
      {connect.error && <Notice tone="danger">{connect.error}</Notice>}
      <div className="cluster first-run-actions">
        <Button onPress={onLeave}>Skip for now</Button>
        <Button variant="primary" isDisabled={chosen.length === 0} isPending={connect.pending} onPress={confirm}>
          Connect {chosen.length > 2 ? `${chosen.length} agents` : listOf(chosen)}
        </Button>
      </div>
    </Welcome>
  );
}

function NoAgentFound({ agents, login, onLookAgain, onLeave }: Props & { login: LoginChoice }): ReactNode {
  const known = agents.map((status) => status.agent);
  return (
    <Welcome title={TITLE} lead={LEAD}>
      <Card label="Agents">
        <div className="stack first-run-card">
          <div>
            <h2>No coding agent found</h2>
            <p className="muted">
              Install {listOf(known, 'disjunction')} and run it once. If you keep its settings somewhere unusual,
              connect from the terminal you use it in.
            </p>
          </div>
          <div>
            <Command>hypha connect</Command>
          </div>
          {login.field}
        </div>
      </Card>
      <SemanticCard />
      <div className="cluster first-run-actions">
        <Button onPress={onLeave}>Skip for now</Button>
        <Button variant="primary" onPress={onLookAgain}>
          Look again
        </Button>
      </div>
    </Welcome>
  );
}

function hasNewHistory({ data }: History): boolean {
  return data?.projects.some(({ excluded, new_sessions }) => !excluded && new_sessions > 0) ?? false;
}

interface HistoryStepProps {
  history: History;
  nextLabel: string;
  onNext(): void;
  onLeave(): void;
}

/** The import step of the first run. It skips itself when there is nothing to import. */
function HistoryStep({ history, nextLabel, onNext, onLeave }: HistoryStepProps): ReactNode {
  const status = useQuery('import_status', {}).data;
  const nothing = history.data !== undefined && !hasNewHistory(history);
  useEffect(() => {
    if (nothing) onNext();
  }, [nothing, onNext]);

  const stopped = status?.state === 'cancelled' || status?.state === 'failed';
  const countWhatIsLeft = useEffectEvent(history.retry);
  useEffect(() => {
    if (stopped) countWhatIsLeft();
  }, [stopped]);

  if (nothing) return null;
  if (status && (isRunning(status) || status.state === 'done')) {
    const done = status.state === 'done';
    return (
      <Welcome
        key="report"
        title={done ? 'Your history is in' : 'Importing your history'}
        lead={
          done
            ? 'You can import again from the Projects page.'
            : 'There is no need to wait: it goes on in the background.'
        }
      >
        {done && <FirstSuggestions onReview={onLeave} />}
        <ImportReport status={status} />
        <SemanticCard />
        <div className="cluster first-run-actions">
          <Button variant="primary" onPress={onNext}>
            {nextLabel}
          </Button>
        </div>
      </Welcome>
    );
  }
  const skip = <Button onPress={onNext}>Not now</Button>;
  return (
    <Welcome
      title="Bring in your history"
      lead="Your agents keep past sessions on disk, some only for a month. Untick any project to leave it out."
    >
      {status && <ImportReport status={status} />}
      <MemoryToolNote sessions={history.data?.memory_tool_sessions ?? 0} className="caption" />
      <Loaded query={history} what="your history">
        {({ projects }) => (
          <ImportChooser projects={projects} resuming={status?.state === 'cancelled'}>
            {skip}
          </ImportChooser>
        )}
      </Loaded>
      {!history.data && <div className="cluster first-run-actions">{skip}</div>}
    </Welcome>
  );
}

/** Comes after the history, whose sessions tell which project a memory is about. It skips itself when there are none. */
function MemoriesStep({ nothing, onLeave }: { nothing: boolean; onLeave(): void }): ReactNode {
  const status = useQuery('import_status', {}).data;
  useEffect(() => {
    if (nothing) onLeave();
  }, [nothing, onLeave]);

  if (nothing) return null;
  const running = status !== undefined && isRunning(status);
  return (
    <Welcome
      title="Bring in your memories"
      lead="What one program has learned, all your agents can be told. Hypha only reads these, and never changes them."
    >
      {running && <ImportReport status={status} />}
      <ExistingMemories
        key={String(running)}
        leave={(imported) => <Button onPress={onLeave}>{imported ? 'Go to Overview' : 'Not now'}</Button>}
      />
    </Welcome>
  );
}
