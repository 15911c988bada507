import type { FoundSession } from '../agent.ts';
import { type Fields, fieldsOf, textOf, timeOf } from '../values.ts';

const kinds = (names: string): Set<unknown> => new Set(names.split(/\s+/));

export const REQUESTS = kinds(
  'custom_tool_call function_call image_generation_call local_shell_call tool_search_call web_search_call',
);
export const OUTPUTS = kinds('custom_tool_call_output function_call_output local_shell_call_output tool_search_output');
/** Items, and the events of older versions, that tell how a call ended. */
export const COMPLETIONS = kinds(
  `CollabAgentToolCall CommandExecution DynamicToolCall FileChange ImageGeneration ImageView McpToolCall
  SubAgentActivity WebSearch collab_agent_interaction_end collab_agent_spawn_end collab_close_end collab_waiting_end
  exec_command_end mcp_tool_call_end patch_apply_end view_image_tool_call web_search_end`,
);
/** Rows, events and items that repeat others, or tell nothing of the conversation. */
export const BOOKKEEPING = kinds(
  `ContextCompaction Reasoning additional_tools agent_message agent_reasoning agent_reasoning_raw_content compaction
  context_compacted ghost_snapshot inter_agent_communication_metadata reasoning thread_settings_applied token_count
  token_usage_record undo_completed world_state`,
);

export interface Header extends Omit<FoundSession, 'id'> {
  /** Missing for Codex's own background work, such as a review, which names no parent. */
  id?: string;
  subagentId?: string;
  layout: 'bare' | 'events' | 'items';
}

/** Null unless the row is the first of a rollout. */
export function headerOf(row: Fields): Header | null {
  const bare = row.type === undefined && 'timestamp' in row && ('instructions' in row || 'git' in row);
  if (!bare && row.type !== 'session_meta') return null;
  const meta = bare ? row : fieldsOf(row.payload);
  const id = textOf(meta.id);
  if (!id) return null;

  const git = fieldsOf(meta.git);
  const header: Header = {
    id,
    layout: bare ? 'bare' : meta.history_mode === 'paginated' ? 'items' : 'events',
    startedAt: timeOf(meta.timestamp),
    cwd: textOf(meta.cwd),
    branch: textOf(git.branch),
    remote: textOf(git.repository_url),
  };
  const { subagent } = fieldsOf(meta.source);
  if (!subagent && !meta.parent_thread_id) return header;
  // `session_id` is the root's, even where one subagent has started another.
  const ancestors = [
    meta.session_id,
    meta.parent_thread_id,
    fieldsOf(fieldsOf(subagent).thread_spawn).parent_thread_id,
  ];
  return { ...header, id: ancestors.map(textOf).find((each) => each && each !== id), subagentId: id, partial: true };
}
