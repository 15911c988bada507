import { HyphaError } from '../../../src-shared/errors.ts';
import { callDaemon } from '../call.ts';
import { formatResult } from '../format/index.ts';
import { agentHomes } from './connect.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

/** Tells the daemon where this shell's variables put the stores. */
function withShellVariables<Name extends 'memories_preview' | 'memories_import'>(name: Name): SpecialCommand<Name> {
  return {
    withheld: ['env'],
    async run({ input, ...context }) {
      const result = await callDaemon(context, name, { ...input, env: agentHomes(context.env) });
      const isUnread = name === 'memories_import' && result.sources.some(({ problems }) => problems.length > 0);
      const failure = isUnread ? new HyphaError('invalid_input', 'Some memories could not be read.') : undefined;
      return { result, text: formatResult(name, result, context.clock.now()), failure };
    },
  };
}

export const memoryCommands: SpecialCommands = {
  memories_preview: withShellVariables('memories_preview'),
  memories_import: withShellVariables('memories_import'),
};
