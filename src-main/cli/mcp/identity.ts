import { parse, resolve } from 'node:path';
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

/** An agent that another agent started inherits its variables, so a named agent is believed only its own. */
function sessionOf(env: Environment, agent: AgentName | undefined): string | undefined {
  const names = (agent ? [agent] : AGENT_NAMES).map((each) => AGENT_PROFILES[each].sessionVariable);
  return names.map((name) => name && env[name]).find(Boolean);
}

function folderOf(env: Environment, { agent, project }: BridgeFlags): string | undefined {
  if (project) return resolve(expandHome(project, userHome(env)));
  const { projectVariable, editor } = agent ? AGENT_PROFILES[agent] : {};
  if (projectVariable && env[projectVariable]) return env[projectVariable];
  const cwd = unlessMissing(() => process.cwd()) ?? undefined;
  return cwd && editor && [userHome(env), parse(cwd).root].includes(cwd) ? undefined : cwd;
}

/** What the bridge can tell of the agent that started it. */
export function identify(env: Environment, flags: BridgeFlags): Identity {
  return { agent: flags.agent, sessionId: sessionOf(env, flags.agent), cwd: folderOf(env, flags) };
}
