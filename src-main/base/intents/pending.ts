import { existsSync, rmSync } from 'node:fs';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Intent, IntentKind, UpdateError } from '../../../src-shared/operations/updates.ts';
import { toIso } from '../clock.ts';
import { readJsonObject } from '../files.ts';
import type { Paths } from '../paths.ts';
import { intentKinds, versionOf } from './files.ts';
import { readProgress } from './ledger.ts';

/** From the files alone, so it needs no daemon. A malformed file is no intent: the reconciler reports it. */
export async function listIntents(paths: Paths, hyphaRuns: boolean): Promise<Intent[]> {
  const { readIntent } = await import('./format.ts');
  return intentKinds(paths).flatMap((kind) => {
    const reading = readIntent(paths, kind);
    if (!reading || 'problem' in reading) return [];
    const state = stateOf(paths, kind, reading.stamp);
    return { ...reading.content, state: state === 'in_progress' && !hyphaRuns ? 'pending' : state };
  });
}

function stateOf(paths: Paths, kind: IntentKind, stamp: string): Intent['state'] {
  if (kind === 'update' && existsSync(paths.updateError)) return 'halted';
  const progress = readProgress(paths, kind);
  if (progress.stamp !== stamp) return 'pending';
  return progress.state === 'installed' ? 'in_progress' : progress.state;
}

/** Cancelling an update also removes its error file: last, so that nothing retries in between. */
export function cancelIntent(paths: Paths, kind: IntentKind): void {
  const files = [paths.intents[kind], ...(kind === 'update' ? [paths.updateError] : [])].filter(versionOf);
  if (files.length === 0) throw new HyphaError('not_found', `No ${kind} intent is pending.`);
  for (const file of files) rmSync(file, { force: true });
}

/** The file halts updates by being there, so a damaged one still reads as an error. */
export function readUpdateError(paths: Paths): UpdateError | null {
  const version = versionOf(paths.updateError);
  if (!version) return null;
  const saved = readJsonObject(paths.updateError) ?? {};
  const text = (key: keyof UpdateError): string | null => (typeof saved[key] === 'string' ? saved[key] : null);
  return {
    stage: text('stage') ?? 'unknown',
    message: text('message') ?? `${paths.updateError} does not say why.`,
    current_version: text('current_version') ?? 'unknown',
    target_version: text('target_version'),
    time: toIso(Date.parse(text('time') ?? '') || version.writtenAt),
  };
}
