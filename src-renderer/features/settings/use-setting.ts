import { useState } from 'react';
import type { Settings } from '../../../src-shared/settings.ts';
import { useAction } from '../../app/daemon/use-action.ts';

/** A setting's dotted path, such as "power.idle_after_minutes". */
export type SettingKey =
  | `watcher.hints.${keyof Settings['watcher']['hints']}`
  | { [Table in keyof Settings]: `${Table}.${keyof Settings[Table] & string}` }[keyof Settings];

export interface Setting<Value> {
  value: Value;
  /** Null goes back to the default. */
  set(value: NonNullable<Value> | null): void;
  /** Why the last change was refused. */
  error: string | null;
}

/** Shows a change at once, until the daemon either reports a new value or refuses it. */
export function useSetting<Value extends number | boolean | string[] | undefined>(
  key: SettingKey,
  inForce: Value,
): Setting<Value> {
  const { run, error } = useAction('settings_set');
  const [draft, setDraft] = useState<{ value: Value; replaces: Value } | null>(null);
  if (draft && (draft.replaces !== inForce || error)) setDraft(null);
  return {
    value: draft?.value ?? inForce,
    set(value: NonNullable<Value> | null): void {
      void run({ key, value });
      setDraft(value === null ? null : { value, replaces: inForce });
    },
    error,
  };
}

export interface MutedKinds {
  /** False until the settings have loaded. A change before that would overwrite the list. */
  known: boolean;
  kinds: string[];
  set(kind: string, muted: boolean): void;
  error: string | null;
}

const NO_KINDS: string[] = [];

export function useMutedKinds(settings: Settings | undefined): MutedKinds {
  const { value, set, error } = useSetting(
    'notifications.muted_kinds',
    settings?.notifications.muted_kinds ?? NO_KINDS,
  );
  return {
    known: settings !== undefined,
    kinds: value,
    set: (kind, muted) => set([...value.filter((other) => other !== kind), ...(muted ? [kind] : [])]),
    error,
  };
}
