import { BookOpen, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Skill } from '../../../src-shared/operations/skills.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Card } from '../../ui/card.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { taskHref } from './navigation.ts';
import { ReadSkill, RemoveSkill } from './skill-dialogs.tsx';

const SECTIONS: [Skill['status'], string][] = [
  ['draft', 'Awaiting your approval'],
  ['approved', 'Approved'],
  ['rejected', 'Rejected'],
];

export function SkillList({ skills }: { skills: Skill[] }): ReactNode {
  // A dialog keeps the revision that it was opened with, so a newer draft never replaces what is being read.
  const [reading, setReading] = useState<Skill | null>(null);
  const [removing, setRemoving] = useState<Skill | null>(null);
  const remove = useAction('skill_remove');
  const kept = remove.result?.kept ?? [];
  return (
    <>
      {kept.length > 0 && <Notice tone="neutral">Kept, because you edited it: {kept.join(', ')}</Notice>}
      {skills.length === 0 && (
        <EmptyState icon={BookOpen} title="No skills yet">
          <p>
            The <Link href={taskHref('skill-lifecycle')}>skill-lifecycle</Link> task drafts procedures from spores that
            recur. No agent sees one until you approve it.
          </p>
        </EmptyState>
      )}
      {SECTIONS.map(([status, title]) => {
        const listed = skills.filter((skill) => skill.status === status);
        if (listed.length === 0) return null;
        return (
          <Card key={status} title={title}>
            {listed.map((skill) => (
              <SkillRow key={skill.id} skill={skill} onRead={setReading} onRemove={setRemoving} />
            ))}
          </Card>
        );
      })}
      {reading && (
        <ReadSkill
          skill={reading}
          replaced={skills.find(({ id }) => id === reading.replaces)}
          onClose={() => setReading(null)}
        />
      )}
      {removing && <RemoveSkill skill={removing} action={remove} onClose={() => setRemoving(null)} />}
    </>
  );
}

interface RowProps {
  skill: Skill;
  onRead(skill: Skill): void;
  onRemove(skill: Skill): void;
}

function SkillRow({ skill, onRead, onRemove }: RowProps): ReactNode {
  const draft = skill.status === 'draft';
  return (
    <article className="task-part stack" aria-label={skill.name}>
      <div className="task-summary">
        <div className="grow">
          <div className="cluster">
            <span className="row-title">{skill.name}</span>
            {draft && skill.replaces !== null && <Badge>Revision</Badge>}
          </div>
          <p className="muted">{skill.description}</p>
          <p className="facts">
            <span>{skill.project_name}</span>
            {skill.teammate && <span>From {skill.teammate}</span>}
            <span>
              {skill.status === 'approved' ? 'Checked against the code' : 'Drafted'}{' '}
              <RelativeTime time={skill.status === 'approved' ? skill.verified_at : skill.created_at} />
            </span>
          </p>
        </div>
        <Button variant={draft ? 'primary' : 'normal'} onPress={() => onRead(skill)}>
          {draft ? 'Review…' : 'Read'}
        </Button>
        {!draft && (
          <Button variant="quiet" icon={Trash2} aria-label={`Remove ${skill.name}`} onPress={() => onRemove(skill)} />
        )}
      </div>
      {skill.status === 'approved' && <Delivery skill={skill} />}
    </article>
  );
}

function Delivery({ skill: { concern, copies, served_only } }: { skill: Skill }): ReactNode {
  return (
    <>
      {concern && <Notice tone="warning">May be out of date: {concern}</Notice>}
      {served_only && (
        <p className="caption">
          <WithCommands text={served_only} />
        </p>
      )}
      {copies.length === 0 && !served_only && (
        <p className="caption">No connected agent has a skills folder, so it is served through briefings and MCP.</p>
      )}
      {copies.map(({ path, installed, reason }) =>
        installed ? (
          <p key={path} className="caption">
            Installed at {path}
          </p>
        ) : (
          <Notice key={path} tone="warning">
            Not installed at {path}: {reason}
          </Notice>
        ),
      )}
    </>
  );
}
