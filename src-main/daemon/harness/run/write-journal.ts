import { HyphaError } from '../../../../src-shared/errors.ts';
import * as rows from '../../store/harness/run-phases.ts';
import type { Execution } from './execution.ts';
import { redactedJson } from './run.ts';

/** The writes of one conversation, and of its earlier attempts. */
export interface Journal {
  /** The writes of earlier attempts, shown to the model so that it does not repeat them in other words. */
  earlier: { tool: string; input: unknown; output: unknown }[];
  /** `input` has been through the tool's schema, so equal inputs are spelled alike. */
  write(tool: string, input: unknown, perform: () => Promise<unknown>): Promise<unknown>;
}

const PLANNED = { planned: true, note: 'This is a dry run. Go on as if it had been written.' };

export function openJournal({ run, phase }: Execution, item: string | null): Journal {
  const earlier = run
    .withGrove((grove) => rows.writesOf(grove, run.runId))
    .filter((row) => row.phase === phase.name && row.item === item);

  return {
    earlier: earlier.map(({ tool, input, output }) => ({
      tool,
      input: JSON.parse(input),
      output: output === null ? 'Unknown: it was interrupted. Call it again exactly so.' : JSON.parse(output),
    })),
    async write(tool, input, perform) {
      const entry = { phase: phase.name, item, tool, input: redactedJson(input) };
      const twin = earlier.find((row) => row.tool === tool && row.input === entry.input);
      if (twin?.output) return JSON.parse(twin.output);

      const status = run.dryRun ? 'planned' : 'unconfirmed';
      const id = twin?.id ?? run.withGrove((grove) => rows.enterWrite(grove, run.runId, { ...entry, status }));
      if (run.dryRun) return PLANNED;
      const output = await perform().catch((error: unknown) => {
        // A refused write changed nothing. After any other error its outcome is unknown, so the entry stays.
        if (error instanceof HyphaError && !twin) run.record((grove) => rows.withdrawWrite(grove, id));
        throw error;
      });
      run.record((grove) => rows.confirmWrite(grove, id, redactedJson(output)));
      return output;
    },
  };
}
