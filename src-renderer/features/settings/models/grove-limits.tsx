import { type ReactNode, useId, useState } from 'react';
import type { GroveSummary } from '../../../../src-shared/operations/groves.ts';
import { CLOUD_HOST, splitModel } from '../../../../src-shared/providers.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { Button } from '../../../ui/button.tsx';
import { Card, Row } from '../../../ui/card.tsx';
import { Checkbox, toggled } from '../../../ui/checkbox.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';
import { Loaded } from '../../../ui/loaded.tsx';
import { Switch } from '../../../ui/switch.tsx';

const LIMITS = [
  { value: 'any', label: 'Any provider' },
  { value: 'some', label: 'Only some' },
  { value: 'none', label: 'No provider' },
] as const;
type Limit = (typeof LIMITS)[number]['value'];

function limitOf({ providers }: GroveSummary): Limit {
  if (providers === null) return 'any';
  return providers.length > 0 ? 'some' : 'none';
}

function describe(grove: GroveSummary): string {
  return {
    any: 'Any provider may see its text.',
    some: `Only ${grove.providers?.join(', ')} may see its text.`,
    none: 'No provider may see its text, so it has no tasks. The built-in model may still search it.',
  }[limitOf(grove)];
}

interface Recipients {
  providerNames: string[];
  /** Ollama's cloud models that are in use, each as `provider/model`. */
  cloudModels: string[];
}

export function GroveLimitsCard(recipients: Recipients): ReactNode {
  const [editing, setEditing] = useState<GroveSummary | null>(null);
  return (
    <Loaded query={useQuery('groves', {})} what="groves">
      {({ groves }) => (
        <>
          <Card title="Providers by grove">
            {groves.map((grove) => (
              <Row key={grove.name} title={grove.name} detail={describe(grove)}>
                <Button aria-label={`Limit ${grove.name}`} onPress={() => setEditing(grove)}>
                  Limit…
                </Button>
              </Row>
            ))}
          </Card>
          <Card title="Personal memory by grove">
            {groves.map((grove) => (
              <PersonalRow key={grove.name} grove={grove} />
            ))}
          </Card>
          {editing && <LimitDialog grove={editing} {...recipients} onClose={() => setEditing(null)} />}
        </>
      )}
    </Loaded>
  );
}

function PersonalRow({ grove: { name, personal } }: { grove: GroveSummary }): ReactNode {
  const { run, error } = useAction('groves_personal');
  return (
    <Row
      title={name}
      detail={`Your personal spores and rules ${personal ? 'hold in' : 'stay out of'} its projects.`}
      error={error && `Not saved. ${error}`}
    >
      <Switch
        hideLabel
        label={`Personal memory in ${name}`}
        value={personal}
        onChange={(wanted) => run({ name, state: wanted ? 'on' : 'off' })}
      />
    </Row>
  );
}

interface DialogProps extends Recipients {
  grove: GroveSummary;
  onClose(): void;
}

function LimitDialog({ grove, providerNames, cloudModels, onClose }: DialogProps): ReactNode {
  const save = useAction('groves_limit');
  const id = useId();
  const [limit, setLimit] = useState(limitOf(grove));
  // A limit outlasts a provider that it names, and only those that exist can be saved.
  const names = [...new Set([...providerNames, ...cloudModels, ...(grove.providers ?? [])])].filter((name) =>
    providerNames.includes(splitModel(name).provider),
  );
  const [allowed, setAllowed] = useState(names.filter((name) => grove.providers?.includes(name)));
  const change = limit === 'some' ? { providers: allowed } : { [limit]: true };
  return (
    <FormDialog
      title={`Limit ${grove.name}`}
      verb="Save"
      incomplete={limit === 'some' && allowed.length === 0}
      action={save}
      onSubmit={() => save.run({ name: grove.name, ...change })}
      onClose={onClose}
    >
      <p>The limit holds for tasks and for semantic search, in every project of this grove.</p>
      <FormSelect<Limit>
        label="Allow"
        options={LIMITS.filter(({ value }) => value !== 'some' || limit === 'some' || providerNames.length > 0)}
        value={limit}
        onChange={setLimit}
      />
      {limit === 'some' && (
        <fieldset className="card rows choices" aria-label="Allowed providers">
          {names.map((name) => (
            <label key={name} className="row" htmlFor={id + name}>
              <Checkbox
                id={id + name}
                label={name}
                value={allowed.includes(name)}
                onChange={(ticked) => setAllowed(toggled(allowed, [name], ticked))}
              />
              <span className="grow">{name}</span>
              {!providerNames.includes(name) && <span className="caption">Runs at {CLOUD_HOST}</span>}
            </label>
          ))}
        </fieldset>
      )}
    </FormDialog>
  );
}
