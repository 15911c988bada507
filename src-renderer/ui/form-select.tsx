import type { ReactNode } from 'react';
import { type Option, Select } from './select.tsx';

interface Props<Value extends string> {
  label: string;
  options: Option<Value>[];
  value: Value;
  onChange(value: Value): void;
}

/** A select in a form: it shows its label, and always has a value. */
export function FormSelect<Value extends string>({ onChange, ...props }: Props<Value>): ReactNode {
  return (
    <div className="choice">
      <span aria-hidden>{props.label}</span>
      <Select {...props} onChange={(value) => value && onChange(value)} />
    </div>
  );
}
