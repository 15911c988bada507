import { type ReactNode, useId } from 'react';
import { Checkbox } from './checkbox.tsx';

const LABEL = 'Also remove from backups, logs and skills';

/** The checkbox that turns a deletion into a purge, which also reaches the backups. */
export function AlsoFromBackups(props: { value: boolean; onChange(value: boolean): void }): ReactNode {
  const id = useId();
  return (
    <label className="row" htmlFor={id}>
      <Checkbox id={id} label={LABEL} {...props} />
      {LABEL}
    </label>
  );
}
