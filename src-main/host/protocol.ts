import type { AlertKind } from '../../src-shared/alert-kinds.ts';
import type { ErrorBody } from '../../src-shared/errors.ts';
import type { Topic } from '../../src-shared/events.ts';
import type { PowerState } from '../../src-shared/power.ts';
import type { Install } from '../base/install.ts';
import type { Environment } from '../base/paths.ts';
import type { Host } from '../daemon/host.ts';
import type { AlertDraft } from '../daemon/runtime/alerts/alerts.ts';

export interface ThreadData {
  env: Environment;
  install: Install;
  kind: Host['kind'];
  previousPort?: number;
}

/** The daemon's calls that the host answers. */
export type HostCalls = Omit<Host, 'kind' | 'powerChanged'>;

export type ToThread =
  | { type: 'ping' | 'suspend' | 'resume' | 'close' }
  | { type: 'raise'; alert: AlertDraft }
  | { type: 'resolve'; kind: AlertKind; key?: string }
  | { type: 'changed'; topic: Topic }
  | { type: 'reply'; id: number; outcome: { result: unknown } | ErrorBody };

export type FromThread =
  | { type: 'pong' | 'raised' | 'closed' }
  | { type: 'ready'; port: number }
  /** Starting again would not help. */
  | ({ type: 'refused' } & ErrorBody)
  | { type: 'power'; state: PowerState }
  | { type: 'call'; id: number; name: keyof HostCalls; args: unknown[] };
