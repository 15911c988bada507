// Knows each coding agent's formats and settings. Offers `AGENTS` for their histories and `liveHalf` for their hooks.
import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Agent, LiveHalf } from './agent.ts';
import { antigravity } from './antigravity/index.ts';
import { claudeCode } from './claude-code/index.ts';
import { cline } from './cline/index.ts';
import { codex } from './codex/index.ts';
import { copilotCli } from './copilot-cli/index.ts';
import { cursor } from './cursor/index.ts';
import { geminiCli } from './gemini-cli/index.ts';
import { kilo } from './kilo/index.ts';
import { opencode } from './opencode/index.ts';
import { pi } from './pi/index.ts';
import { qwenCode } from './qwen-code/index.ts';
import { vscode } from './vscode/index.ts';

export const AGENTS: Record<AgentName, Agent> = {
  'claude-code': claudeCode,
  codex,
  'gemini-cli': geminiCli,
  'copilot-cli': copilotCli,
  'qwen-code': qwenCode,
  cursor,
  vscode,
  antigravity,
  opencode,
  kilo,
  pi,
  cline,
};

/** For work that needs hooks. Throws for an agent that has none. */
export function liveHalf(agent: AgentName): LiveHalf {
  const { live } = AGENTS[agent];
  if (live) return live;
  throw new HyphaError(
    'invalid_input',
    `${AGENT_LABELS[agent]} has no hooks. Run \`hypha import\` to read its history.`,
  );
}
