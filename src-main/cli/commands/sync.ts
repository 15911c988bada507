import { text } from 'node:stream/consumers';
import { HyphaError } from '../../../src-shared/errors.ts';
import { callDaemon } from '../call.ts';
import { confirm, readHidden } from '../confirm.ts';
import { formatResult } from '../format/index.ts';
import { isAttended, printAside } from '../terminal.ts';
import type { SpecialCommands } from './special-command.ts';

/** Replaces each value that is `-` with a line of standard input, in order, so that no process list shows it. */
async function readSecrets<Secrets extends Record<string, string | undefined>>(given: Secrets): Promise<Secrets> {
  const wanted = Object.keys(given).filter((name) => given[name] === '-');
  if (wanted.length === 0) return given;
  const piped = process.stdin.isTTY ? null : (await text(process.stdin)).split(/\r?\n/);
  const read: Record<string, string> = {};
  for (const name of wanted) {
    const line = piped ? piped.shift() : await readHidden(`The ${name} (not shown): `);
    if (!line) throw new HyphaError('invalid_input', `Nothing was changed: standard input held no ${name}.`);
    read[name] = line;
  }
  return { ...given, ...read };
}

export const syncCommands: SpecialCommands = {
  sync_add: {
    asks: true,
    async run({ input, yes, ...context }) {
      const { grove, personal, share, fixes, imported, key, password } = input;
      const secrets = await readSecrets({ key, password });
      const preview = await callDaemon(context, 'sync_preview', { grove, personal, share, fixes, imported });
      const shown = formatResult('sync_preview', preview, context.clock.now());
      // A script is not asked: naming the target is its consent.
      const asks = !yes && !context.json && isAttended(context.env);
      if (asks) {
        printAside(shown);
        await confirm('Sync it?');
      }
      const result = await callDaemon(context, 'sync_add', { ...input, ...secrets });
      const added = formatResult('sync_add', result, context.clock.now());
      return { result, text: asks ? added : `${shown}\n\n${added}` };
    },
  },
  sync_key_set: {
    async run({ input, ...context }) {
      const result = await callDaemon(context, 'sync_key_set', {
        ...input,
        ...(await readSecrets({ key: input.key })),
      });
      return { result, text: formatResult('sync_key_set', result, context.clock.now()) };
    },
  },
};
