import { Plus, X } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Input } from 'react-aria-components';
import { isLocal, tuningOf } from '../../../../src-shared/providers.ts';
import { type Provider, providerFields } from '../../../../src-shared/settings.ts';
import { Button } from '../../../ui/button.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { FormSelect } from '../../../ui/form-select.tsx';

const NUMBERS = [
  { key: 'context_tokens', label: 'Context size', rule: 'Whole tokens, from 1024.' },
  { key: 'concurrency', label: 'Requests at once', rule: 'A whole number, from 1.' },
  { key: 'temperature', label: 'Temperature', rule: 'From 0 to 2.' },
] as const;
type NumberKey = (typeof NUMBERS)[number]['key'];

const PRICE_COLUMNS = { model: 'Model', input: 'Input', output: 'Output' } as const;
const PRICE_KEYS = ['model', 'input', 'output'] as const;
type PriceRow = Record<keyof typeof PRICE_COLUMNS, string>;

/** The settings that a newcomer need not see, as typed. */
export interface Advanced extends Record<NumberKey, string> {
  place: 'by-address' | 'own' | 'hosted';
  prices: PriceRow[];
}

export function advancedOf(provider: Partial<Provider> = {}): Advanced {
  const { local, context_tokens, concurrency, temperature, prices = {} } = provider;
  return {
    place: local === undefined ? 'by-address' : local ? 'own' : 'hosted',
    context_tokens: String(context_tokens ?? ''),
    concurrency: String(concurrency ?? ''),
    temperature: String(temperature ?? ''),
    prices: Object.entries(prices).map(([model, { input, output }]) => ({
      model,
      input: String(input),
      output: String(output),
    })),
  };
}

const numberOf = (text: string): number | undefined => (text.trim() ? Number(text) : undefined);
const isSound = (key: NumberKey, text: string): boolean => providerFields.shape[key].safeParse(numberOf(text)).success;
const isFilled = (row: PriceRow): boolean => PRICE_KEYS.some((key) => row[key].trim());

/** Undefined stands for the default. */
export function settingsOf(advanced: Advanced): Pick<Provider, 'local' | 'prices' | NumberKey> {
  const prices = advanced.prices
    .filter(isFilled)
    .map(({ model, input, output }) => [model.trim(), { input: numberOf(input), output: numberOf(output) }]);
  return {
    local: advanced.place === 'by-address' ? undefined : advanced.place === 'own',
    ...Object.fromEntries(NUMBERS.map(({ key }) => [key, numberOf(advanced[key])])),
    prices: prices.length > 0 ? Object.fromEntries(prices) : undefined,
  };
}

function priceMistake(advanced: Advanced): string | null {
  const names = advanced.prices.filter(isFilled).map(({ model }) => model.trim());
  if (new Set(names).size < names.length) return 'A model can have only one price.';
  const isWhole = !names.includes('') && providerFields.shape.prices.safeParse(settingsOf(advanced).prices).success;
  return isWhole ? null : 'Each price needs a model and two numbers, such as 2.5 and 10.';
}

export function isValid(advanced: Advanced): boolean {
  return NUMBERS.every(({ key }) => isSound(key, advanced[key])) && !priceMistake(advanced);
}

interface Props {
  /** Its type and address, from which the defaults follow. */
  provider: Provider;
  /** The models in use. A new price starts with one that has none. */
  models: string[];
  value: Advanced;
  onChange(value: Advanced): void;
}

export function AdvancedFields(props: Props): ReactNode {
  const { provider, value, onChange } = props;
  const placed = { ...provider, local: settingsOf(value).local };
  const { concurrency, temperature } = tuningOf(placed, '');
  const defaults: Record<NumberKey, string> = {
    context_tokens: isLocal(placed) ? "Default: the server's" : 'Default: no limit',
    concurrency: `Default: ${Number.isFinite(concurrency) ? concurrency : "the task's"}`,
    temperature: `Default: ${temperature ?? "the model's"}`,
  };
  return (
    <details className="advanced">
      <summary>Advanced{!isValid(value) && ' (needs a correction)'}</summary>
      <div className="stack">
        <FormSelect<Advanced['place']>
          label="Models run on"
          options={[
            { value: 'by-address', label: `Automatic: ${isLocal(provider) ? 'my own hardware' : 'a hosted service'}` },
            { value: 'own', label: 'My own hardware' },
            { value: 'hosted', label: 'A hosted service' },
          ]}
          value={value.place}
          onChange={(place) => onChange({ ...value, place })}
        />
        <div className="advanced-numbers">
          {NUMBERS.map(({ key, label, rule }) => (
            <TextField
              key={key}
              label={label}
              autoFocus={false}
              hint={isSound(key, value[key]) ? defaults[key] : rule}
              isInvalid={!isSound(key, value[key])}
              value={value[key]}
              onChange={(text) => onChange({ ...value, [key]: text })}
            />
          ))}
        </div>
        <Prices {...props} />
      </div>
    </details>
  );
}

function Prices({ models, value, onChange }: Props): ReactNode {
  const { prices } = value;
  const change = (rows: PriceRow[]): void => onChange({ ...value, prices: rows });
  const unpriced = models.find((name) => !prices.some(({ model }) => model === name)) ?? '';
  return (
    <>
      <div className="choice">
        Prices
        <Button
          variant="quiet"
          icon={Plus}
          onPress={() => change([...prices, { model: unpriced, input: '', output: '' }])}
        >
          Add a price
        </Button>
      </div>
      {prices.length > 0 && (
        <div className="advanced-prices">
          {prices.map((row, index) => (
            <Fragment key={index}>
              {PRICE_KEYS.map((key) => (
                <Input
                  key={key}
                  className="input"
                  spellCheck={false}
                  aria-label={`${PRICE_COLUMNS[key]} of price ${index + 1}`}
                  placeholder={PRICE_COLUMNS[key]}
                  value={row[key]}
                  onChange={({ target }) => change(prices.with(index, { ...row, [key]: target.value }))}
                />
              ))}
              <Button
                variant="quiet"
                icon={X}
                aria-label={`Remove price ${index + 1}`}
                onPress={() => change(prices.toSpliced(index, 1))}
              />
            </Fragment>
          ))}
        </div>
      )}
      <p className="caption" role="status">
        {priceMistake(value) ??
          'US dollars for a million tokens of input, and of output. Hypha knows the usual models.'}
      </p>
    </>
  );
}
