import * as z from 'zod';
import { AGENT_PROFILES } from '../../../../src-shared/agents.ts';

const id = z.string().min(1).max(200).optional().catch(undefined);
const turn = z
  .object({ workspaces: z.record(z.string(), z.unknown()) })
  .optional()
  .catch(undefined);

export interface CallIdentity {
  sessionId?: string;
  /** The client's own id for the call, which its transcript has too. */
  callId?: string;
  workspace?: string;
}

/** Reads what agents attach to a call. A part in some other shape is as good as absent. */
export function readMeta(meta: Record<string, unknown> = {}): CallIdentity {
  const first = <Value>(schema: z.ZodType<Value>, keys: (string | undefined)[]): Value | undefined =>
    keys.map((key) => schema.parse(key && meta[key])).find(Boolean);
  const profiles = Object.values(AGENT_PROFILES);
  const workspaces = first(
    turn,
    profiles.map((agent) => agent.workspacesKey),
  )?.workspaces;
  return {
    sessionId: first(id, ['sessionId', 'threadId']),
    callId: first(id, [...profiles.map((agent) => agent.callIdKey), 'callId']),
    workspace: Object.keys(workspaces ?? {})[0],
  };
}
