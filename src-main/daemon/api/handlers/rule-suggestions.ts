import type { ruleSuggestionOperations } from '../../../../src-shared/operations/rule-suggestions.ts';
import { ensurePersonalProject } from '../../projects/personal.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { scopedProject } from './scope.ts';
import { projectToRemember } from './spores.ts';

export function ruleSuggestionHandlers(services: Services): Handlers<keyof typeof ruleSuggestionOperations> {
  const { rules, ruleSuggestions } = services.memory;
  return {
    async rules_suggested(scope, caller) {
      const waiting = await ruleSuggestions.waiting(scopedProject(services, scope, caller)?.id);
      return { suggestions: waiting.map(({ project: _project, marks: _marks, score: _score, ...shown }) => shown) };
    },
    rules_approve: ({ id, text, command, file, block, personal }, caller) =>
      ruleSuggestions.decide(id, (suggestion) => {
        const trigger = command === undefined && file === undefined ? suggestion : { command, file };
        const draft = {
          text: text ?? suggestion.text,
          command: trigger.command || null,
          file: trigger.file || null,
          block: block || (trigger === suggestion && suggestion.block),
        };
        return rules.add(personal ? ensurePersonalProject(services.store) : suggestion.project, draft, caller);
      }),
    rules_dismiss: ({ id }) => ruleSuggestions.decide(id, () => ({ dismissed: id })),
    async suggest_rule({ text, command, project: named }, caller) {
      const project = projectToRemember(services, caller, named);
      const draft = { text, command: command || null };
      return { id: await ruleSuggestions.suggest(project, draft, caller.sessionId), status: 'awaits the user' };
    },
  };
}
