import { AGENT_LABELS, AGENT_NAMES, type AgentName } from './agents.ts';

/** Other memory tools, whose databases can be imported. */
const TOOL_LABELS = { 'claude-mem': 'claude-mem', engram: 'engram' };

export type MemoryTool = keyof typeof TOOL_LABELS;
/** The program that wrote a memory before Hypha imported it. */
export type MemorySource = AgentName | MemoryTool;

export const MEMORY_SOURCES: [MemorySource, ...MemorySource[]] = [
  ...AGENT_NAMES,
  ...(Object.keys(TOOL_LABELS) as MemoryTool[]),
];
export const MEMORY_SOURCE_LABELS: Record<MemorySource, string> = { ...AGENT_LABELS, ...TOOL_LABELS };

/** The variables that move those tools' databases. */
export const MEMORY_TOOL_VARIABLES = ['CLAUDE_MEM_DATA_DIR', 'ENGRAM_DATA_DIR'];
