import { text } from 'node:stream/consumers';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Input } from '../../../src-shared/operations/index.ts';
import { REACHES_OTHERS } from '../../../src-shared/operations/sync.ts';
import { callDaemon } from '../call.ts';
import { confirm, readHidden } from '../confirm.ts';
import { formatResult } from '../format/index.ts';
import { count } from '../format/layout.ts';
import { printAside } from '../terminal.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

function asking<Name extends 'projects_merge' | 'sessions_delete'>(
  name: Name,
  question: (input: Input<Name>) => string,
): SpecialCommand<Name> {
  return {
    asks: true,
    async run({ input, yes, ...context }) {
      if (!yes) await confirm(`${question(input)} This cannot be undone.`);
      const result = await callDaemon(context, name, input);
      return { result, text: formatResult(name, result, context.clock.now()) };
    },
  };
}

async function readString(): Promise<string> {
  const string = (await (process.stdin.isTTY ? readHidden('The string (not shown): ') : text(process.stdin))).trim();
  if (!string) throw new HyphaError('invalid_input', 'Nothing was changed: standard input held no string.');
  return string;
}

export const deletionCommands: SpecialCommands = {
  projects_delete: {
    asks: true,
    async run({ input, yes, ...context }) {
      if (!yes && !input.dry_run) {
        const preview = await callDaemon(context, 'projects_delete', { ...input, dry_run: true });
        printAside(formatResult('projects_delete', preview, context.clock.now()));
        await confirm(
          `Delete all that is stored for the project of "${input.project}"? ${REACHES_OTHERS} This cannot be undone.`,
        );
      }
      const result = await callDaemon(context, 'projects_delete', input);
      return { result, text: formatResult('projects_delete', result, context.clock.now()) };
    },
  },
  projects_merge: asking(
    'projects_merge',
    ({ projects, into }) => `Merge ${count(projects.length, 'project')} into "${into}"?`,
  ),
  sessions_delete: asking('sessions_delete', ({ ids }) => `Delete ${count(ids.length, 'session')}? ${REACHES_OTHERS}`),
  purge: {
    asks: true,
    switches: { stdin: 'Read the string from standard input, or ask for it' },
    async run({ input, switches, yes, ...context }) {
      if (switches.stdin && input.string) throw new HyphaError('invalid_input', 'Give --string or --stdin, not both.');
      const request = switches.stdin ? { ...input, string: await readString() } : input;
      if (!yes && !input.dry_run) {
        const preview = await callDaemon(context, 'purge', { ...request, dry_run: true });
        printAside(`${formatResult('purge', preview, context.clock.now())}\n`);
        await confirm(`Purge it? ${REACHES_OTHERS} This cannot be undone, and no restore brings it back.`);
      }
      const result = await callDaemon(context, 'purge', request);
      const left = result.dry_run ? 0 : result.unreached.length;
      const failure = left > 0 ? new HyphaError('conflict', `${count(left, 'file')} may still hold it.`) : undefined;
      return { result, text: formatResult('purge', result, context.clock.now()), failure };
    },
  },
};
