import type { RuleSuggestion } from '../../../src-shared/operations/rule-suggestions.ts';
import { describeTrigger, type Rule } from '../../../src-shared/operations/rules.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { count, type Formatters, indent, lines, oneLine, paragraphs } from './layout.ts';

function details(verb: string, rule: Rule, ...more: string[]): string {
  const facts = [
    rule.personal ? 'personal' : rule.project_name,
    describeTrigger(rule),
    rule.teammate && `by ${rule.teammate}`,
    ...more,
  ];
  return lines([oneLine(`${verb} ${rule.id} (${lines(facts, '; ')})`), indent(rule.text)]);
}

/** People type `git push` and mean `git push*`, and a rule that never fires would not tell them. */
function added(rule: Rule): string {
  const isExact = rule.command !== null && !rule.command.includes('*');
  const caution = 'The glob has no *, so it must match a whole command, with all of its arguments.';
  return lines([details('Added rule', rule), isExact && caution]);
}

// Enough to judge a suggestion by. `--json` has more.
const QUOTES_SHOWN = 3;

function originOf({ author, teammate, sessions }: RuleSuggestion): string {
  if (author === 'teammate') return `by ${teammate ?? 'a teammate'}`;
  return author === 'agent' ? 'suggested by an agent' : `said in ${count(sessions, 'session')}`;
}

function suggested(suggestion: RuleSuggestion): string {
  const { id, text, project_name, sources, command, file, block = false } = suggestion;
  const quotes = sources.slice(0, QUOTES_SHOWN).map(({ quote, at, session_id, prompt_number }) => {
    const place = lines(
      [at.slice(0, 10), `session ${session_id}`, prompt_number !== null && `turn ${prompt_number}`],
      ', ',
    );
    return indent(indent(oneLine(`"${quote}" (${place})`)));
  });
  const facts = [project_name, describeTrigger({ command, file, block }), originOf(suggestion)];
  return lines([oneLine(`Suggestion ${id} (${facts.join('; ')})`), indent(text), ...quotes]);
}

export const ruleFormatters: Formatters = {
  rules({ rules }, now) {
    const fired = (at: string | null): string => (at ? `last fired ${timeAgo(at, now)}` : 'never fired');
    const listed = rules.map((rule) => details('Rule', rule, fired(rule.last_fired_at)));
    return paragraphs(listed) || 'No rules yet. Add one with `hypha rules add TEXT`, or see `hypha rules suggested`.';
  },
  rules_add: added,
  rules_suggested: ({ suggestions }) =>
    suggestions.length === 0
      ? 'No suggestions are waiting. They come from your corrections, and from what you say in several sessions.'
      : paragraphs([
          ...suggestions.map(suggested),
          'Decide with `hypha rules approve ID` or `hypha rules dismiss ID`.',
        ]),
  rules_approve: added,
  rules_dismiss: ({ dismissed }) => `Dismissed suggestion ${dismissed}. It will not come back.`,
  rules_remove: (rule) => details('Removed rule', rule),
  rules_undo: ({ undone, rule }) => details(undone === 'added' ? 'Removed rule' : 'Brought back rule', rule),
};
