import { Check, ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { Select as AriaSelect, Button, ListBox, ListBoxItem, Popover, SelectValue } from 'react-aria-components';

export interface Option<Value extends string> {
  value: Value;
  label: string;
}

interface Props<Value extends string> {
  label: string;
  /** The first option, which stands for no value: "All agents". */
  noneLabel?: string;
  /** What shows until a value is chosen, when there is no such first option. */
  placeholder?: string;
  options: Option<Value>[];
  value: Value | undefined;
  onChange(value: Value | undefined): void;
}

// No id, absolute path or branch name starts with a colon.
const NONE = ':none';

export function Select<Value extends string>(props: Props<Value>): ReactNode {
  const { label, noneLabel, placeholder, options, value, onChange } = props;
  const none = noneLabel ? [{ value: NONE, label: noneLabel }] : [];
  return (
    <AriaSelect
      aria-label={label}
      value={value ?? none[0]?.value ?? null}
      onChange={(key) => onChange(options.find((option) => option.value === key)?.value)}
    >
      <Button className="button select-button" data-chosen={noneLabel && value !== undefined ? true : undefined}>
        <SelectValue className="truncate">{({ selectedText }) => selectedText || placeholder || value}</SelectValue>
        <ChevronDown />
      </Button>
      <Popover className="popover" placement="bottom start" offset={4}>
        <ListBox>
          {[...none, ...options].map((option) => (
            <ListBoxItem key={option.value} id={option.value} textValue={option.label} className="option">
              <Check />
              {option.label}
            </ListBoxItem>
          ))}
        </ListBox>
      </Popover>
    </AriaSelect>
  );
}
