import { type ReactNode, useId, useState } from 'react';
import { AGENT_LABELS, type AgentName, UNTRIED_AGENTS } from '../../../src-shared/agents.ts';
import type { Connection } from '../../../src-shared/operations/agents.ts';
import { Badge } from '../../ui/badge.tsx';
import { Row } from '../../ui/card.tsx';
import { Checkbox } from '../../ui/checkbox.tsx';
import { FileChanges } from '../agents/change-preview.tsx';

interface Props {
  plan: Connection;
  ticked: boolean;
  onChange(ticked: boolean): void;
}

/** An agent that can be connected: a tick box, one line on what changes, and the diff on request. */
export function AgentChoice({ plan: { agent, summary, changes }, ticked, onChange }: Props): ReactNode {
  const id = useId();
  const [showsDiff, setShowsDiff] = useState(false);
  const label = AGENT_LABELS[agent];
  const verb = showsDiff ? 'Hide' : 'Show';
  return (
    <section aria-label={label}>
      <Row
        leading={<Checkbox id={id} label={label} value={ticked} onChange={onChange} />}
        title={
          <span className="cluster">
            <label htmlFor={id}>{label}</label>
            {UNTRIED_AGENTS.includes(agent) && <Badge>Not tried with the real editor</Badge>}
          </span>
        }
        detail={summary}
      >
        {changes.length > 0 && (
          <button
            type="button"
            className="text-button first-run-diff-button"
            aria-label={`${verb} diff for ${label}`}
            aria-expanded={showsDiff}
            onClick={() => setShowsDiff(!showsDiff)}
          >
            {verb} diff
          </button>
        )}
      </Row>
      {showsDiff && (
        <div className="stack first-run-diff">
          <FileChanges changes={changes} />
        </div>
      )}
    </section>
  );
}

/** An agent whose settings cannot be changed, with the cause. */
export function UnavailableAgent({ agent, message }: { agent: AgentName; message: string }): ReactNode {
  const label = AGENT_LABELS[agent];
  return (
    <section aria-label={label}>
      <Row
        leading={<Checkbox label={label} value={false} disabled onChange={() => {}} />}
        title={label}
        error={message}
      />
    </section>
  );
}
