// Kilo is a fork of OpenCode. It keeps OpenCode's history and plugins, and has tools of its own.
import type { Action } from '../../../../src-shared/operations/sessions.ts';
import type { Agent, CallDescription } from '../agent.ts';
import { builtOnOpencode } from '../opencode/index.ts';
import { describeCall as describeOpencodeCall } from '../opencode/tools.ts';
import { fieldsOf, textOf } from '../values.ts';

/** With an underscore in their names, these would pass for an MCP server's. */
const ACTIONS = new Map<string, Action>([
  ['background_process', 'other'],
  ['board_post', 'other'],
  ['board_read', 'other'],
  ['cancel_wakeup', 'other'],
  ['schedule_wakeup', 'other'],
  ['kilo_local_recall', 'search'],
  ['semantic_search', 'search'],
]);

function describeCall(name: string, input: unknown): CallDescription {
  const described = describeOpencodeCall(name, input);
  const startsProcess = name === 'background_process' && textOf(fieldsOf(input).command);
  return { ...described, action: startsProcess ? 'shell' : (ACTIONS.get(name) ?? described.action) };
}

export const kilo: Agent = {
  ...builtOnOpencode('kilo', {
    names: ['kilo.json', 'kilo.jsonc', 'opencode.json', 'opencode.jsonc', 'config.json'],
    // At its first start Kilo takes settings that say nothing of bash for an old user's, and allows every command.
    // An empty set of rules leaves its defaults in force.
    seed: { permission: { bash: {} } },
  }),
  describeCall,
};
