import type { Input } from '../../../src-shared/operations/index.ts';
import { callDaemon } from '../call.ts';
import { formatResult } from '../format/index.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

type MapWrite = `blocks_${'scan' | 'edit' | 'remove' | 'ratify' | 'import' | 'receipt' | 'lease' | 'reconcile'}`;

/** A person at a terminal means the map as it is now. A script that read it earlier gives the version that it saw. */
function mapWrite<Name extends MapWrite>(name: Name): SpecialCommand<Name> {
  return {
    optional: ['store_version'],
    async run({ input, ...context }) {
      const { project, store_version: given }: { project?: string; store_version?: number } = input;
      const store_version = given ?? (await callDaemon(context, 'blocks', { project })).store_version;
      const result = await callDaemon(context, name, { ...input, store_version } as Input<Name>);
      return { result, text: formatResult(name, result, context.clock.now()) };
    },
  };
}

export const blockCommands: SpecialCommands = {
  blocks_scan: mapWrite('blocks_scan'),
  blocks_edit: mapWrite('blocks_edit'),
  blocks_remove: mapWrite('blocks_remove'),
  blocks_ratify: mapWrite('blocks_ratify'),
  blocks_import: mapWrite('blocks_import'),
  blocks_receipt: mapWrite('blocks_receipt'),
  blocks_lease: mapWrite('blocks_lease'),
  blocks_reconcile: mapWrite('blocks_reconcile'),
};
