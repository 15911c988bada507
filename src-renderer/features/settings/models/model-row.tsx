import { Check, ChevronDown, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ComboBox, Input, Label, ListBox, ListBoxItem, Popover } from 'react-aria-components';
import type { ProviderSummary } from '../../../../src-shared/operations/models.ts';
import { accountOf, CLOUD_HOST, hostOf, isCloudModel, isLocal, splitModel } from '../../../../src-shared/providers.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { Badge } from '../../../ui/badge.tsx';
import { Button } from '../../../ui/button.tsx';
import { Row } from '../../../ui/card.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';
import { Notice } from '../../../ui/states.tsx';
import { RelativeTime } from '../../../ui/time.tsx';

/** What a model is chosen for. */
const USES = {
  'harness.model': {
    label: 'Model for tasks',
    sent: 'Prompts, answers, tool calls, spores and parts of your code',
    without: 'None, so no task runs and nothing is spent.',
  },
  'embeddings.model': {
    label: 'A provider’s model',
    sent: 'Prompts, answers, spores and your searches',
    without: 'None. One can take the place of the built-in model, for other languages.',
  },
};
type Use = keyof typeof USES;

interface Props {
  use: Use;
  /** `provider/model`. */
  chosen: string | undefined;
  /** The providers that can serve this use. */
  providers: ProviderSummary[];
}

export function ModelRow(props: Props): ReactNode {
  const { use, chosen, providers } = props;
  const { label, without } = USES[use];
  const [choosing, setChoosing] = useState(false);
  const clear = useAction('settings_set');
  const provider = providers.find(({ name }) => name === splitModel(chosen).provider);
  const title = (
    <>
      {label} {chosen && <Badge>{chosen}</Badge>}
    </>
  );
  return (
    <Row
      title={title}
      detail={chosen ? provider && disclosure(use, provider, splitModel(chosen).model) : without}
      error={clear.error ?? (chosen && !provider ? 'No provider of that name can serve it.' : null)}
    >
      {chosen && (
        <Button
          variant="quiet"
          aria-label={`Clear: ${label}`}
          onPress={() => void clear.run({ key: use, value: null })}
        >
          Clear
        </Button>
      )}
      <Button aria-label={`Choose: ${label}`} isDisabled={providers.length === 0} onPress={() => setChoosing(true)}>
        Choose…
      </Button>
      {choosing && <ModelDialog {...props} onClose={() => setChoosing(false)} />}
    </Row>
  );
}

/** Choosing a model starts sending data to its provider, so the user confirms it beside the notice that says so. */
function ModelDialog({ use, chosen, providers, onClose }: Props & { onClose(): void }): ReactNode {
  const save = useAction('settings_set');
  const [draft, setDraft] = useState(() => splitModel(chosen));
  const provider = providers.find(({ name }) => name === draft.provider) ?? providers[0];
  if (!provider) return null;
  const model = draft.model.trim();
  return (
    <FormDialog
      title={USES[use].label}
      verb="Use this model"
      incomplete={!model}
      action={save}
      onSubmit={() => save.run({ key: use, value: `${provider.name}/${model}` })}
      onClose={onClose}
    >
      <FormSelect
        label="Provider"
        options={providers.map(({ name }) => ({ value: name, label: name }))}
        value={provider.name}
        onChange={(name) => name === provider.name || setDraft({ provider: name, model: '' })}
      />
      <ModelField
        key={provider.name}
        provider={provider.name}
        value={draft.model}
        onChange={(model) => setDraft({ provider: provider.name, model })}
      />
      <Notice tone={isLocal(provider, model) ? 'neutral' : 'warning'}>{disclosure(use, provider, model)}</Notice>
    </FormDialog>
  );
}

interface ModelFieldProps {
  provider: string;
  value: string;
  onChange(model: string): void;
}

/** Any name may be typed: a provider need not list all its models. */
function ModelField({ provider, value, onChange }: ModelFieldProps): ReactNode {
  const cached = useQuery('providers_models', { name: provider });
  const refresh = useAction('providers_models');
  const list = refresh.result ?? cached.data;
  const error = refresh.result ? null : (refresh.error ?? cached.error);
  return (
    <>
      <ComboBox className="field" allowsCustomValue inputValue={value} onInputChange={onChange}>
        <Label>Model</Label>
        <div className="model-name">
          <Input className="input" spellCheck={false} />
          <Button icon={ChevronDown} />
        </div>
        <Popover className="popover" placement="bottom start" offset={4}>
          <ListBox>
            {list?.models.map((model) => (
              <ListBoxItem key={model} id={model} textValue={model} className="option">
                <Check />
                {model}
              </ListBoxItem>
            ))}
          </ListBox>
        </Popover>
      </ComboBox>
      <div className="cluster">
        <p className="caption grow" role="status">
          {error && `Could not list the models, but you can type a name. ${error}`}
          {!error && !list && 'Listing the models…'}
          {!error && list && (
            <>
              {list.models.length} listed <RelativeTime time={list.fetched_at} />
            </>
          )}
        </p>
        <Button
          variant="quiet"
          icon={RefreshCw}
          isPending={refresh.pending}
          onPress={() => void refresh.run({ name: provider, refresh: true })}
        >
          Refresh list
        </Button>
      </div>
    </>
  );
}

/** What leaves the machine, where it goes and who pays. */
function disclosure(use: Use, provider: ProviderSummary, model: string): string {
  const { sent } = USES[use];
  if (isCloudModel(provider, model)) {
    return (
      `${sent} leave this machine for ${CLOUD_HOST}, where this model runs. Who pays: ${accountOf(provider, model)}. ` +
      'A limited grove uses it only if its limit names it.'
    );
  }
  return provider.is_local
    ? `${sent} go to ${hostOf(provider)}, which counts as your own hardware. Nobody is billed.`
    : `${sent} leave this machine for ${hostOf(provider)}. Who pays: ${provider.account}.`;
}
