import { errorMessage } from '../../../src-shared/errors.ts';
import type { Settings } from '../../../src-shared/settings.ts';
import { toIso } from '../../base/clock.ts';
import { userHome } from '../../base/paths.ts';
import type { Runtime } from '../runtime/context.ts';
import { addRuleHistory, listRuleHistory } from '../store/projects/projects.ts';
import { compileRules, type Rules } from './rules.ts';

/** The rules that were in force at a time, or without one those that are now. */
export type RulesAt = (at?: string) => Rules;

const NO_RULES: Settings['projects'] = { opt_in: false, rules: [] };

export function followRules({ store, config, clock, env, events, alerts }: Runtime): RulesAt {
  const compile = (settings: string): Rules => compileRules(JSON.parse(settings), userHome(env));
  const beginning = { since: '', settings: JSON.stringify(NO_RULES) };
  const history = [beginning, ...listRuleHistory(store.state)].map((era) => ({ ...era, rules: compile(era.settings) }));

  function record(): void {
    const settings = JSON.stringify(config.current().projects);
    if (settings === history.at(-1)?.settings) return;
    const since = toIso(clock.now());
    history.push({ since, settings, rules: compile(settings) });
    events.changed('projects');
    try {
      addRuleHistory(store.state, since, settings);
      alerts.resolve('change_unfinished', 'rules');
    } catch (error) {
      const message = `The path rules are in force, but the time they began was not saved: ${errorMessage(error)}`;
      alerts.raise({ kind: 'change_unfinished', key: 'rules', message });
    }
  }
  record();
  config.onChange(record);

  return (at) => history.findLast(({ since }) => at === undefined || since <= at)?.rules ?? compile(beginning.settings);
}
