import { parse, resolve } from 'node:path';
import * as z from 'zod';
import { AGENT_NAMES, AGENT_PROFILES, type AgentName } from '../../../src-shared/agents.ts';
import { unlessMissing } from '../../base/files.ts';
import { type Environment, expandHome, userHome } from '../../base/paths.ts';

export interface BridgeFlags {
  agent?: AgentName;
  project?: string;
}

export interface Identity {
  agent?: AgentName;
  sessionId?: string;
  cwd?: string;
}

const callingSession = z.object({ sessionId: z.string(), cwd: z.string().optional() });

/** An agent that another agent started inherits its variables, so a named agent is believed only its own. */
function sessionOf(env: Environment, agent: AgentName | undefined): string | undefined {
  const names = (agent ? [agent] : AGENT_NAMES).map((each) => AGENT_PROFILES[each].sessionVariable);
  return names.map((name) => name && env[name]).find(Boolean);
}

function folderOf(env: Environment, { agent, project }: BridgeFlags): string | undefined {
  if (project) return resolve(expandHome(project, userHome(env)));
  const { projectVariable, editor, sessionArgument } = agent ? AGENT_PROFILES[agent] : {};
  if (projectVariable && env[projectVariable]) return env[projectVariable];
  if (sessionArgument) return undefined;
  const cwd = unlessMissing(() => process.cwd()) ?? undefined;
  return cwd && editor && [userHome(env), parse(cwd).root].includes(cwd) ? undefined : cwd;
}

/** What the bridge can tell of the agent that started it. */
export function identify(env: Environment, flags: BridgeFlags): Identity {
  return { agent: flags.agent, sessionId: sessionOf(env, flags.agent), cwd: folderOf(env, flags) };
}

/** Who makes one call, and its arguments without the one that says so. */
export function identifyCall(
  bridge: Identity,
  given: Record<string, unknown> | undefined,
): { identity: Identity; input: Record<string, unknown> | undefined } {
  const name = bridge.agent && AGENT_PROFILES[bridge.agent].sessionArgument;
  if (!name || !given) return { identity: bridge, input: given };
  const { [name]: told, ...input } = given;
  const session = callingSession.safeParse(told).data;
  return { identity: { ...bridge, sessionId: session?.sessionId, cwd: bridge.cwd ?? session?.cwd }, input };
}
