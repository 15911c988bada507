import { type ReactNode, useState } from 'react';
import type { RuleSuggestion } from '../../../../src-shared/operations/rule-suggestions.ts';
import type { Rule } from '../../../../src-shared/operations/rules.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { LabelledCheckbox } from '../../../ui/checkbox.tsx';
import { TextArea, TextField } from '../../../ui/fields.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { useNewRule } from '../navigation.ts';
import { PERSONAL_CHOICE, useOwner } from '../owner.tsx';

interface Draft {
  text: string;
  command: string;
  file: string;
  block: boolean;
}

const hasTrigger = ({ command, file }: Draft): boolean => (command + file).trim() !== '';

/** A rule with no trigger has no call to refuse, whatever was ticked while it had one. */
function tidied(draft: Draft): Draft {
  const { text, command, file, block } = draft;
  return { text, command: command.trim(), file: file.trim(), block: block && hasTrigger(draft) };
}

export function NewRule({ onClose }: { onClose(): void }): ReactNode {
  const action = useAction('rules_add');
  const owner = useOwner('rule');
  const [draft, setDraft] = useState<Draft>({ text: '', command: '', file: '', block: false });
  const { command, file, ...rest } = tidied(draft);

  async function add(): Promise<boolean> {
    const added = await action.run({ ...rest, command: command || undefined, file: file || undefined, ...owner.input });
    if (added) useNewRule.setState(added.id);
    return added !== undefined;
  }

  return (
    <FormDialog
      title="New rule"
      verb="Add rule"
      incomplete={!owner.input || !draft.text.trim()}
      action={action}
      onSubmit={add}
      onClose={onClose}
    >
      <RuleFields draft={draft} onChange={setDraft} />
      {owner.field}
    </FormDialog>
  );
}

interface EditProps {
  suggestion: RuleSuggestion;
  onApproved(): void;
  onClose(): void;
}

export function EditSuggestion({ suggestion, onApproved, onClose }: EditProps): ReactNode {
  const { id, text, command, file, block = false } = suggestion;
  const action = useAction('rules_approve');
  const [draft, setDraft] = useState<Draft>({ text, command: command ?? '', file: file ?? '', block });
  const [personal, setPersonal] = useState(false);

  async function approve(): Promise<boolean> {
    const approved = (await action.run({ id, ...tidied(draft), personal })) !== undefined;
    if (approved) onApproved();
    return approved;
  }
  return (
    <FormDialog
      title="Edit and approve"
      verb="Approve"
      incomplete={!draft.text.trim()}
      action={action}
      onSubmit={approve}
      onClose={onClose}
    >
      <RuleFields draft={draft} onChange={setDraft} />
      <LabelledCheckbox label={PERSONAL_CHOICE} value={personal} onChange={setPersonal} />
    </FormDialog>
  );
}

export function RemoveRule({ rule, onClose }: { rule: Rule; onClose(): void }): ReactNode {
  const action = useAction('rules_remove');
  return (
    <FormDialog
      danger
      title="Remove this rule?"
      verb="Remove"
      action={action}
      onSubmit={() => action.run({ id: rule.id })}
      onClose={onClose}
    >
      <blockquote className="spore-quote plain-text" dir="auto">
        {rule.text}
      </blockquote>
      <p>Agents are not told it again{rule.block && ', and the calls that it blocks go ahead'}.</p>
    </FormDialog>
  );
}

function RuleFields({ draft, onChange }: { draft: Draft; onChange(draft: Draft): void }): ReactNode {
  return (
    <>
      <TextArea
        autoFocus
        label="What should agents do, or never do?"
        hint="With no trigger below, it is in every briefing."
        rows={3}
        value={draft.text}
        onChange={(text) => onChange({ ...draft, text })}
      />
      <TextField
        autoFocus={false}
        label="On a command"
        hint="Optional. A glob, such as git push*"
        value={draft.command}
        onChange={(command) => onChange({ ...draft, command })}
      />
      <TextField
        autoFocus={false}
        label="On an edit of a file"
        hint="Optional. A glob from the project’s root, such as migrations/**"
        value={draft.file}
        onChange={(file) => onChange({ ...draft, file })}
      />
      <LabelledCheckbox
        label="Block the call, with the rule as the reason"
        disabled={!hasTrigger(draft)}
        value={tidied(draft).block}
        onChange={(block) => onChange({ ...draft, block })}
      />
    </>
  );
}
