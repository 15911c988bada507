import * as z from 'zod';
import type { RowAt } from '../agent.ts';
import type { CallFact, Fact } from '../facts.ts';
import { type Fields, fieldsOf, textOf } from '../values.ts';
import { completedCall, reportedResult, requestedCall, succeeded } from './calls.ts';

export const openCalls = z.array(
  z.object({
    key: z.string(),
    /** The offset of a script's row. The calls that it makes are stored in its place. */
    script: z.int().min(0).optional(),
    /** Known ahead of the output. For a script: false once one of its calls has failed. */
    success: z.boolean().optional(),
  }),
);
type OpenCall = z.output<typeof openCalls>[number];

export type CallContext = Pick<CallFact, 'at' | 'turnId' | 'promptKey' | 'subagentId'>;

// More than a model runs side by side, and the saved state stays small.
const MOST_OPEN_CALLS = 100;

/** A call is written up to three times: the model's request, Codex's record of running it, and the output. */
interface CallTracker {
  request(request: Fields, offset: number, context: CallContext): Fact[];
  script(request: Fields, offset: number): Fact[];
  completion(record: Fields, cwd: string | undefined, context: CallContext): Fact[];
  output(output: Fields, context: CallContext): Fact[];
}

/** Keeps `open` up to date in place. */
export function trackCalls(open: OpenCall[], rowAt: RowAt): CallTracker {
  function add(call: OpenCall): void {
    if (open.push(call) > MOST_OPEN_CALLS) open.shift();
  }

  function close(key: unknown): OpenCall | undefined {
    const index = open.findIndex((call) => call.key === key);
    return index < 0 ? undefined : open.splice(index, 1)[0];
  }

  return {
    request(request, offset, context) {
      const key = textOf(request.call_id);
      const call = { kind: 'call', ...context, ...requestedCall(request) } as const;
      // The provider runs a web search itself, so no output follows.
      if (!key) {
        const result = { success: succeeded(request), output: '' };
        return [{ ...call, key: textOf(request.id) ?? `call:${context.at ?? offset}`, result }];
      }
      add({ key });
      return [{ ...call, key }];
    },
    script(request, offset) {
      add({ key: textOf(request.call_id) ?? '', script: offset });
      return [];
    },
    completion(record, cwd, context) {
      const key = textOf(record.id) ?? textOf(record.call_id);
      const call = completedCall(record, cwd);
      if (!call) {
        const requested = open.find((each) => each.key === key);
        if (requested) requested.success = succeeded(record);
        return [];
      }
      if (!key) return [];
      if (close(key)) return [{ kind: 'result', key, at: context.at, result: call.result }];
      const script = open.findLast((each) => each.script !== undefined);
      if (script && !call.result.success) script.success = false;
      return [{ kind: 'call', key, ...context, ...call }];
    },
    output(output, context) {
      const call = close(output.call_id);
      if (!call) return [];
      const { key, script, success } = call;
      const result = reportedResult(output.output ?? output.tools);
      if (script === undefined) {
        return [{ kind: 'result', key, at: context.at, result: { ...result, success: success ?? result.success } }];
      }
      // A refused command, or a patch that does not apply, leaves no trace but the failure of its script.
      if (result.success !== false || success === false) return [];
      return [{ kind: 'call', key, ...context, ...requestedCall(fieldsOf(fieldsOf(rowAt(script)).payload)), result }];
    },
  };
}
