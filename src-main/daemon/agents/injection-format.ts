import type { HookEvent, InjectionFormat } from './agent.ts';
import type { Fields } from './values.ts';

/** The reply that most clients expect. */
export const hookSpecificOutput: InjectionFormat['reply'] = (text, event) => ({
  hookSpecificOutput: { hookEventName: event, additionalContext: text },
});

/** Every client that says why a session starts says it in `source`. A fork carries on its parent's conversation. */
export function continuationOf({ source }: Fields): HookEvent['continuation'] {
  if (source === 'compact') return 'compaction';
  return source === 'resume' || source === 'fork' ? 'resume' : undefined;
}
