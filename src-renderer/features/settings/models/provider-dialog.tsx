import { type ReactNode, useState } from 'react';
import type { Input } from '../../../../src-shared/operations/index.ts';
import { newProviderName, type ProviderSummary } from '../../../../src-shared/operations/models.ts';
import { providerFields } from '../../../../src-shared/settings.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { TextField } from '../../../ui/fields.tsx';
import { FormDialog } from '../../../ui/form-dialog.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';
import type { Option } from '../../../ui/select.tsx';
import { type Advanced, AdvancedFields, advancedOf, isValid, settingsOf } from './advanced-fields.tsx';
import { SERVICES, type Service, serviceOf } from './services.ts';

/** `api_key` is a key typed here; the others name where one is. */
type KeySource = 'none' | 'api_key' | 'api_key_env' | 'api_key_file';

/** What the provider form holds. */
interface Draft {
  name: string;
  service: Service;
  address: string;
  command: string;
  keySource: KeySource;
  key: string;
}

function draftOf(provider: ProviderSummary): Draft {
  const keySource = (['api_key_env', 'api_key_file'] as const).find((source) => provider[source]);
  return {
    name: provider.name,
    service: serviceOf(provider),
    address: provider.base_url ?? '',
    command: provider.command ?? '',
    keySource: keySource ?? 'none',
    key: (keySource && provider[keySource]) ?? '',
  };
}

/** What a service starts with. The name is one that no other provider has. */
function presetOf(service: Service, takenNames: string[]): Draft {
  let { name } = service;
  for (let number = 2; takenNames.includes(name); number++) name = `${service.name}-${number}`;
  const keySource = service.needsKey ? 'api_key' : 'none';
  return { name, service, address: service.address ?? '', command: '', keySource, key: '' };
}

/** What is wrong with each field that has been filled in. */
function mistakesIn(draft: Draft, takenNames: string[]): Partial<Record<keyof Draft, string>> {
  const { name, keySource } = draft;
  const [address, key] = [draft.address.trim(), draft.key.trim()];
  const mistakes: Partial<Record<keyof Draft, string>> = {};
  if (takenNames.includes(name)) mistakes.name = 'Another provider has that name.';
  if (name && !newProviderName.safeParse(name).success) {
    mistakes.name = 'Use up to 40 lower-case letters, digits and dashes.';
  }
  if (address && !providerFields.shape.base_url.safeParse(address).success) {
    mistakes.address = 'It must begin with http:// or https://, and hold no password.';
  }
  // A key pasted here would be written to config.toml, and shown.
  if (keySource === 'api_key_env' && /\W/.test(key)) mistakes.key = "Give the variable's name, such as OPENAI_API_KEY.";
  return mistakes;
}

function isComplete({ name, service: { type }, address, keySource, key }: Draft): boolean {
  const needed = [name, type === 'openai-compatible' ? address : null, keySource === 'none' ? null : key];
  return needed.every((text) => text?.trim() !== '');
}

/** Removes what was emptied, and leaves alone the settings that the form does not show. */
function changesOf(
  { name, service: { type }, address, command, keySource, key }: Draft,
  advanced: Advanced,
): Input<'providers_save'> {
  const fields = {
    ...settingsOf(advanced),
    base_url: address.trim() || undefined,
    command: (type === 'claude-cli' && command.trim()) || undefined,
    api_key_env: keySource === 'api_key_env' ? key.trim() : undefined,
    api_key_file: keySource === 'api_key_file' ? key.trim() : undefined,
  };
  const emptied = (Object.keys(fields) as (keyof typeof fields)[]).filter((field) => fields[field] === undefined);
  if (keySource !== 'api_key') return { name, type, ...fields, unset: emptied };
  return { name, type, ...fields, api_key: key, unset: emptied.filter((field) => field !== 'api_key_file') };
}

const KEY_FIELDS = {
  api_key: {
    label: 'API key',
    type: 'password',
    hint: 'Kept in a file that only you can read, and never shown again.',
  },
  api_key_env: { label: 'Variable', hint: 'It must be set where Hypha is started.' },
  api_key_file: { label: 'File', hint: 'Its full path. It is refused if other users can read it.' },
} as const;

const SERVICE_OPTIONS = SERVICES.map(({ label }) => ({ value: label, label }));

const keyOptions = ({ type }: Service): Option<KeySource>[] => [
  { value: 'none', label: type === 'claude-cli' ? 'None: use my login' : 'None' },
  { value: 'api_key', label: 'Type it once' },
  { value: 'api_key_env', label: 'From a variable' },
  { value: 'api_key_file', label: 'From a file' },
];

interface Props {
  /** The provider to edit. Without one, the dialog adds a provider. */
  provider?: ProviderSummary;
  /** Those of its models that are in use. */
  models?: string[];
  takenNames?: string[];
  onClose(): void;
}

export function ProviderDialog({ provider, models = [], takenNames = [], onClose }: Props): ReactNode {
  const save = useAction('providers_save');
  const [draft, setDraft] = useState(() => (provider ? draftOf(provider) : presetOf(SERVICES[0], takenNames)));
  const [advanced, setAdvanced] = useState(() => advancedOf(provider));
  const { service } = draft;
  const change = (fields: Partial<Draft>): void => setDraft({ ...draft, ...fields });
  const mistakes = mistakesIn(draft, takenNames);
  const hinted = (field: keyof Draft, hint: string): { hint: string; isInvalid: boolean } => ({
    hint: mistakes[field] ?? hint,
    isInvalid: field in mistakes,
  });
  const base_url = mistakes.address ? undefined : draft.address.trim() || undefined;

  function chooseService(label: string): void {
    const chosen = SERVICES.find((each) => each.label === label);
    if (!chosen || chosen === service) return;
    const preset = presetOf(chosen, takenNames);
    const isNamed = provider || draft.name !== presetOf(service, takenNames).name;
    // The key starts afresh too, so that one service's is never sent to another.
    setDraft(isNamed ? { ...preset, name: draft.name } : preset);
    // Out of sight, "my own hardware" would otherwise pass to a hosted service.
    setAdvanced({ ...advancedOf(), prices: advanced.prices });
  }

  return (
    <FormDialog
      title={provider ? `Edit ${provider.name}` : 'Add a provider'}
      verb="Save"
      incomplete={Object.keys(mistakes).length > 0 || !isComplete(draft) || !isValid(advanced)}
      action={save}
      onSubmit={() => save.run(changesOf(draft, advanced))}
      onClose={onClose}
    >
      <FormSelect label="Service" options={SERVICE_OPTIONS} value={service.label} onChange={chooseService} />
      <p className="caption">{service.about}</p>
      {!provider && (
        <TextField
          label="Name"
          {...hinted('name', 'Lower-case letters, digits and dashes.')}
          value={draft.name}
          onChange={(name) => change({ name: name.trim() })}
        />
      )}
      <TextField
        label="Address"
        {...hinted('address', service.addressHint)}
        autoFocus={provider !== undefined}
        value={draft.address}
        onChange={(address) => change({ address })}
      />
      {service.type === 'claude-cli' && (
        <TextField
          label="Program"
          hint="Leave it empty to run claude from the PATH."
          autoFocus={false}
          value={draft.command}
          onChange={(command) => change({ command })}
        />
      )}
      <FormSelect
        label="Key"
        options={keyOptions(service)}
        value={draft.keySource}
        // Emptied, so that a typed key is neither shown nor saved as a variable's name.
        onChange={(keySource) => keySource === draft.keySource || change({ keySource, key: '' })}
      />
      {draft.keySource !== 'none' && (
        <TextField
          {...KEY_FIELDS[draft.keySource]}
          {...hinted('key', KEY_FIELDS[draft.keySource].hint)}
          autoFocus={false}
          value={draft.key}
          onChange={(key) => change({ key })}
        />
      )}
      <AdvancedFields
        provider={{ type: service.type, base_url }}
        models={models}
        value={advanced}
        onChange={setAdvanced}
      />
    </FormDialog>
  );
}
