import { setTimeout as delay } from 'node:timers/promises';
import { compare } from 'compare-versions';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Input, Output } from '../../../src-shared/operations/index.ts';
import type { UpdateStatus } from '../../../src-shared/operations/updates.ts';
import { versionOf } from '../../base/intents/files.ts';
import { cancelIntent, listIntents } from '../../base/intents/pending.ts';
import { callDaemon, isUnanswered, OUTCOME_DEADLINE } from '../call.ts';
import type { CliContext } from '../context.ts';
import { formatResult } from '../format/index.ts';
import { describeUpdate, updateHeadline } from '../format/updates.ts';
import { printAside } from '../terminal.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

// Often enough to look live.
const POLL_MS = 150;

export const updateCommands: SpecialCommands = {
  update: installCommand('update'),
  update_retry: installCommand('update_retry'),
  update_check: {
    async run(context) {
      const result = await callDaemon(context, 'update_check', {});
      const text = describeUpdate(result, context.clock.now());
      if (result.state === 'failed' || result.state === 'unavailable') throw new HyphaError('unavailable', text);
      return { result, text };
    },
  },
  intents: fromDaemonOrFiles('intents', async ({ paths, host }) => ({
    intents: await listIntents(paths, host.isRunning()),
  })),
  intents_cancel: fromDaemonOrFiles('intents_cancel', async ({ paths }, { kind }) => {
    cancelIntent(paths, kind);
    return { cancelled: kind };
  }),
};

function fromDaemonOrFiles<Name extends 'intents' | 'intents_cancel'>(
  name: Name,
  fromFiles: (context: CliContext, input: Input<Name>) => Promise<Output<Name>>,
): SpecialCommand<Name> {
  return {
    async run({ input, ...context }) {
      const answer = context.host.isRunning() ? await callDaemon(context, name, input).catch(nullIfUnanswered) : null;
      const result = answer ?? (await fromFiles(context, input));
      return { result, text: formatResult(name, result, context.clock.now()) };
    },
  };
}

function installCommand(name: 'update' | 'update_retry'): SpecialCommand<typeof name> {
  return {
    async run(context) {
      const accepted = await callDaemon(context, name, {});
      if (accepted.version === null) return { result: accepted, text: describeUpdate(accepted, context.clock.now()) };
      const previous_version = accepted.current_version;
      const result = { ...(await follow(context, accepted.version)), previous_version };
      return { result, text: `Hypha has updated from ${previous_version} to ${result.current_version}.` };
    },
  };
}

/** Shows progress until a daemon answers with at least `target`, and has confirmed it. */
async function follow(context: CliContext, target: string): Promise<UpdateStatus> {
  const { paths, clock } = context;
  let shown = '';
  for (let heardAt = clock.now(); clock.now() - heardAt < OUTCOME_DEADLINE; await delay(POLL_MS)) {
    // The intent is looked at first, so that a missing file is never paired with an answer from before the restart.
    const pending = versionOf(paths.intents.update) !== null;
    const status = await callDaemon(context, 'update_status', {}).catch(nullIfUnanswered);
    if (!status) continue;
    if (compare(status.current_version, target, '>=')) {
      if (!pending || status.state !== 'up_to_date') return status;
      continue;
    }
    if (status.error) throw new HyphaError('unavailable', describeUpdate(status, clock.now()));
    if (!pending) throw new HyphaError('conflict', 'The update was cancelled.');
    if (status.state === 'available') {
      throw new HyphaError('conflict', 'The update is not being carried out. `hypha alerts` says why.');
    }
    heardAt = clock.now();
    // In tenths, so that a download takes ten lines at most.
    const line = updateHeadline({ ...status, progress: status.progress && Math.floor(status.progress * 10) / 10 });
    if (line !== shown) printAside(line);
    shown = line;
  }
  const advice = `\`hypha intents\` shows whether it still waits. See ${paths.hostLog}.`;
  throw new HyphaError('unavailable', `Hypha has not confirmed the update to ${target}. ${advice}`);
}

function nullIfUnanswered(error: unknown): null {
  if (isUnanswered(error)) return null;
  throw error;
}
