import { FileCheck, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type AuditFinding, describeChecked, describeFate } from '../../../src-shared/operations/audit.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Button } from '../../ui/button.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';

export function AuditTab(): ReactNode {
  const scope = useProjectScope();
  const query = useQuery('audit', scope);
  // The report that was on show when the user asked for another.
  const [superseded, setSuperseded] = useState<typeof query.data>();
  function checkAgain(): void {
    setSuperseded(query.data);
    query.retry();
  }
  const again = (
    <Button variant="quiet" icon={RefreshCw} isPending={superseded === query.data && !query.error} onPress={checkAgain}>
      Check again
    </Button>
  );
  return (
    <>
      <p className="muted">
        What CLAUDE.md, AGENTS.md, their kin and your agents’ own memories name, but the code has lost. Hypha changes
        none of these files.
      </p>
      <Loaded query={query} what="the audit">
        {({ findings, total, checked, notices }) => (
          <>
            <Card title="Findings" action={again}>
              {total === 0 ? (
                <EmptyState icon={FileCheck} title="No findings">
                  A file, symbol or script that is removed or renamed is listed here, with the line that still names it.
                </EmptyState>
              ) : (
                <CappedList items={findings}>
                  {(finding) => <Finding key={JSON.stringify(finding)} finding={finding} showProject={scope.all} />}
                </CappedList>
              )}
            </Card>
            <p className="caption">
              {describeChecked(checked)}
              {findings.length < total && ` These are the first ${findings.length} of ${total} findings.`}
            </p>
            {notices.map((notice) => (
              <Notice key={notice} tone="warning">
                {notice}
              </Notice>
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}

function Finding({ finding, showProject }: { finding: AuditFinding; showProject: boolean }): ReactNode {
  const { project_name, file, line, kind, name, text, became, commit } = finding;
  return (
    <article className="spore finding" aria-label={name}>
      <p className="spore-text">
        The {kind} <code>{name}</code>{' '}
        {became ? (
          <>
            is now <code>{became}</code>
          </>
        ) : (
          describeFate(finding)
        )}
      </p>
      <blockquote className="spore-quote plain-text" dir="auto">
        {text}
      </blockquote>
      <p className="caption">
        {showProject && `${project_name} · `}
        {line === null ? file : `${file}:${line}`}
      </p>
      {commit && (
        <p className="facts">
          <RelativeTime time={commit.at} />
          <span>{commit.subject}</span>
        </p>
      )}
    </article>
  );
}
