import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { backoff } from '../../base/backoff.ts';
import { SECOND } from '../../base/clock.ts';
import { callDaemon } from '../call.ts';
import { confirm } from '../confirm.ts';
import { formatResult } from '../format/index.ts';
import { count } from '../format/layout.ts';
import { printAside } from '../terminal.ts';
import type { SpecialCommands } from './special-command.ts';

const POLL_MS = { first: 50, longest: SECOND };

async function readPipedKey(): Promise<string> {
  const key = process.stdin.isTTY ? '' : (await text(process.stdin)).trim();
  if (!key) throw new HyphaError('invalid_input', 'Nothing was changed: --key-stdin needs a key piped in.');
  return key;
}

const NOTHING = 'No session is waiting for your consent. Try --all for every project.';

function estimate({ sessions, turns, estimated_tokens, model, daily_token_cap }: Output<'distil_history'>): string {
  const [tokens, cap] = [estimated_tokens, daily_token_cap].map((amount) => amount.toLocaleString('en'));
  return (
    `Distilling ${count(sessions, 'session')} (${count(turns, 'turn')}) sends about ${tokens} tokens to ` +
    `${model ?? 'the model that you set'}. The daily cap is ${cap}.`
  );
}

export const taskCommands: SpecialCommands = {
  tasks_validate: {
    async run({ input, ...context }) {
      const result = await callDaemon(context, 'tasks_validate', input);
      const failure = result.valid ? undefined : new HyphaError('invalid_input', 'A task with an error does not run.');
      return { result, text: formatResult('tasks_validate', result, context.clock.now()), failure };
    },
  },
  tasks_run: {
    /** The command polls, because no HTTP request can be counted on to last as long as a run may. */
    async run({ input, ...context }) {
      let run = await callDaemon(context, 'tasks_run', { ...input, wait: false });
      for (let polls = 1; input.wait !== false && run.status === 'running'; polls++) {
        await delay(backoff(polls, POLL_MS.first, POLL_MS.longest));
        run = await callDaemon(context, 'runs_show', { id: run.id });
      }
      const failure = ['failed', 'paused', 'cancelled'].includes(run.status)
        ? new HyphaError('conflict', `${run.task} did not complete. \`hypha runs show ${run.id}\` shows its turns.`)
        : undefined;
      return { result: run, text: formatResult('tasks_run', run, context.clock.now()), failure };
    },
  },
  providers_save: {
    // An argument would show in `ps` and in the shell's history.
    withheld: ['api_key'],
    switches: { 'key-stdin': 'Read a key from standard input, and store it in a private file' },
    async run({ input, switches, ...context }) {
      const api_key = switches.keyStdin ? await readPipedKey() : undefined;
      const result = await callDaemon(context, 'providers_save', { ...input, api_key });
      return { result, text: formatResult('providers_save', result, context.clock.now()) };
    },
  },
  distil_history: {
    asks: true,
    async run({ input, yes, ...context }) {
      const backlog = await callDaemon(context, 'distil_history', { ...input, dry_run: true });
      if (backlog.sessions === 0) return { result: backlog, text: NOTHING };
      if (input.dry_run) return { result: backlog, text: estimate(backlog) };
      printAside(estimate(backlog));
      if (!yes) await confirm('Go ahead?');
      const result = await callDaemon(context, 'distil_history', input);
      return {
        result,
        text: `Tasks may now read ${count(result.sessions, 'more session')}. Follow with \`hypha runs\`.`,
      };
    },
  },
};
