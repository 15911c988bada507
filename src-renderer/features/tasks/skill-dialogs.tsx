import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { count } from '../../../src-shared/count.ts';
import type { Skill } from '../../../src-shared/operations/skills.ts';
import { sporeHref } from '../../app/addresses.ts';
import { type Action, useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Notice } from '../../ui/states.tsx';
import { TO_TASKS } from './navigation.ts';

interface ReadProps {
  skill: Skill;
  replaced: Skill | undefined;
  onClose(): void;
}

/** Shows the whole text as it is, since rendered Markdown would hide parts that an agent reads. */
export function ReadSkill({ skill, replaced, onClose }: ReadProps): ReactNode {
  const approve = useAction('skill_approve');
  const reject = useAction('skill_reject');
  const busy = approve.pending || reject.pending;
  const error = approve.error ?? reject.error;
  const draft = skill.status === 'draft';

  async function decide(action: typeof approve | typeof reject): Promise<void> {
    if (!busy && (await action.run({ id: skill.id }))) onClose();
  }

  const actions = (
    <>
      <Button onPress={onClose}>{draft ? 'Later' : 'Close'}</Button>
      {draft && (
        <Button isPending={reject.pending} onPress={() => decide(reject)}>
          Reject
        </Button>
      )}
      {draft && (
        <Button variant="primary" isPending={approve.pending} onPress={() => decide(approve)}>
          Approve
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={skill.name} actions={actions} onClose={() => busy || onClose()}>
      {error && (
        <Notice tone="danger">
          <WithCommands text={error} />
        </Notice>
      )}
      {draft && (
        <p className="muted">
          {skill.teammate ? `Your teammate ${skill.teammate} sent this.` : 'A model wrote this.'} Once you approve it,
          your agents follow it as instructions.
        </p>
      )}
      <pre className="code">{skill.text}</pre>
      {replaced && (
        <details>
          <summary>The approved text that it replaces</summary>
          <pre className="code">{replaced.text}</pre>
        </details>
      )}
      {skill.spore_ids.length > 0 && (
        <details>
          <summary>Drawn from {count(skill.spore_ids.length, 'spore')}</summary>
          {skill.spore_ids.map((id) => (
            <Source key={id} id={id} />
          ))}
        </details>
      )}
    </Dialog>
  );
}

function Source({ id }: { id: number }): ReactNode {
  const { data, error } = useQuery('spore', { id });
  if (!data) return <p className="muted">{error ?? 'Loading…'}</p>;
  return (
    <p className="truncate">
      <Link href={sporeHref(id)} state={{ back: TO_TASKS }}>
        {data.content}
      </Link>
    </p>
  );
}

interface RemoveProps {
  skill: Skill;
  /** The list's own action, so that the list can show which copies were kept after the dialog closes. */
  action: Action<'skill_remove'>;
  onClose(): void;
}

export function RemoveSkill({ skill: { id, name, status }, action, onClose }: RemoveProps): ReactNode {
  return (
    <FormDialog
      danger
      title={`Remove ${name}?`}
      verb="Remove"
      action={action}
      onSubmit={() => action.run({ id })}
      onClose={onClose}
    >
      <p>
        {status === 'approved'
          ? 'Hypha takes it from your agents and deletes its text. A copy that you have edited stays.'
          : 'Hypha deletes its text, and may then draft it again.'}
      </p>
    </FormDialog>
  );
}
