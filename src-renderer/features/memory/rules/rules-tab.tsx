import { Scale, Trash2, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { AGENT_LABELS, type AgentName } from '../../../../src-shared/agents.ts';
import { hasTrigger, type Rule } from '../../../../src-shared/operations/rules.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { useProjectScope } from '../../../app/project-scope.ts';
import { Badge } from '../../../ui/badge.tsx';
import { Button } from '../../../ui/button.tsx';
import { CappedList } from '../../../ui/capped-list.tsx';
import { Card, Row } from '../../../ui/card.tsx';
import { firstLines } from '../../../ui/folded-text.tsx';
import { handFocusOn } from '../../../ui/hand-focus-on.ts';
import { Loaded } from '../../../ui/loaded.tsx';
import { EmptyState, Notice } from '../../../ui/states.tsx';
import { RelativeTime } from '../../../ui/time.tsx';
import { ConnectionDialog } from '../../agents/agent-row.tsx';
import { useNewRule } from '../navigation.ts';
import { PersonalBadge } from '../owner.tsx';
import { RemoveRule } from './rule-dialogs.tsx';
import { RuleText } from './rule-text.tsx';
import { Suggestions } from './suggestions.tsx';

const LIST = new Intl.ListFormat('en');

export function RulesTab(): ReactNode {
  const scope = useProjectScope();
  const query = useQuery('rules', scope);
  return (
    <>
      <p className="muted">Rules guard against slips and are no sandbox: an agent can find a way round one.</p>
      <AgentLimits />
      <Suggestions />
      <Card title="Your rules">
        <Loaded query={query} what="rules">
          {({ rules }) =>
            rules.length === 0 ? (
              <EmptyState icon={Scale} title="No rules yet">
                A rule is your instruction to every agent. It is in each briefing, or is told at the command or the edit
                that it is about, which it can also block. Hypha suggests rules from what you keep repeating.
              </EmptyState>
            ) : (
              <CappedList items={rules}>
                {(rule) => <RuleCard key={rule.id} rule={rule} showProject={scope.all} />}
              </CappedList>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

/** The connected agents that rules with a trigger do not reach, or reach late. */
function AgentLimits(): ReactNode {
  const { data, error } = useQuery('agents', {});
  // Kept above the rows, since a row goes as soon as its agent is connected, while the dialog may have more to say.
  const [connecting, setConnecting] = useState<AgentName | null>(null);
  if (!data) return error && <Notice tone="warning">Could not check which agents hear rules: {error}</Notice>;
  const lacking = data.agents.filter((status) => status.needs_reconnect);
  const late = data.agents.filter(({ connected, reminds }) => connected && reminds === 'after_call');
  return (
    <>
      {late.length > 0 && (
        <p className="muted">
          A reminder reaches {LIST.format(late.map(({ agent }) => AGENT_LABELS[agent]))} only after the call has run. To
          stop a call there, make the rule block.
        </p>
      )}
      {lacking.length > 0 && (
        <Card label="Agents to connect again">
          {lacking.map(({ agent }) => (
            <Row
              key={agent}
              leading={<TriangleAlert className="toned" data-tone="warning" />}
              title={`${AGENT_LABELS[agent]} must be connected again`}
              detail="It lacks the hook that runs before a tool, so no rule with a trigger blocks or reminds there."
            >
              <Button aria-label={`Connect again: ${AGENT_LABELS[agent]}`} onPress={() => setConnecting(agent)}>
                Connect again…
              </Button>
            </Row>
          ))}
        </Card>
      )}
      {connecting && <ConnectionDialog agent={connecting} direction="connect" onClose={() => setConnecting(null)} />}
    </>
  );
}

function RuleCard({ rule, showProject }: { rule: Rule; showProject: boolean }): ReactNode {
  const [removing, setRemoving] = useState(false);
  const { text, block, personal, project_name, teammate, last_fired_at } = rule;
  const header = useRef<HTMLElement>(null);
  const isNew = useNewRule((id) => id === rule.id);
  useEffect(() => {
    if (!isNew) return;
    header.current?.scrollIntoView({ block: 'center' });
    useNewRule.setState(null);
  }, [isNew]);
  return (
    <article ref={handFocusOn} className="spore" aria-label={firstLines(text, 1)} tabIndex={-1}>
      <header ref={header}>
        {block ? <Badge tone="warning">Blocks</Badge> : <Badge>{hasTrigger(rule) ? 'Reminds' : 'Always'}</Badge>}
        {personal && <PersonalBadge />}
        <p className="facts grow">
          {showProject && !personal && <span>{project_name}</span>}
          {teammate && <span>Written by {teammate}</span>}
          <span>
            {last_fired_at ? (
              <>
                Last fired <RelativeTime time={last_fired_at} />
              </>
            ) : (
              'Has not fired yet'
            )}
          </span>
        </p>
        <Button variant="quiet" icon={Trash2} aria-label="Remove this rule" onPress={() => setRemoving(true)} />
      </header>
      <RuleText {...rule} />
      {removing && <RemoveRule rule={rule} onClose={() => setRemoving(false)} />}
    </article>
  );
}
