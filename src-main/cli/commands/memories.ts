import { HyphaError } from '../../../src-shared/errors.ts';
import type { SourceReport } from '../../../src-shared/operations/memories.ts';
import { callDaemon } from '../call.ts';
import { formatResult } from '../format/index.ts';
import { agentHomes } from './connect.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

export function unreadMemories(imported: SourceReport[]): HyphaError | undefined {
  const isUnread = imported.some(({ problems }) => problems.length > 0);
  return isUnread ? new HyphaError('invalid_input', 'Some memories may not have been read.') : undefined;
}

/** Tells the daemon where this shell's variables put the stores. */
function withShellVariables<Name extends 'memories_preview' | 'memories_import'>(name: Name): SpecialCommand<Name> {
  return {
    withheld: ['env'],
    async run({ input, ...context }) {
      const result = await callDaemon(context, name, { ...input, env: agentHomes(context.env) });
      const failure = name === 'memories_import' ? unreadMemories(result.sources) : undefined;
      return { result, text: formatResult(name, result, context.clock.now()), failure };
    },
  };
}

export const memoryCommands: SpecialCommands = {
  memories_preview: withShellVariables('memories_preview'),
  memories_import: withShellVariables('memories_import'),
};
