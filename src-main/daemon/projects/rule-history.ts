import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../../../src-shared/errors.ts';
import type { PathRule, Settings } from '../../../src-shared/settings.ts';
import { toIso } from '../../base/clock.ts';
import { expandHome, userHome } from '../../base/paths.ts';
import type { Runtime } from '../runtime/context.ts';
import { addRuleHistory, listRuleHistory } from '../store/projects/projects.ts';
import { realPath } from './checkout.ts';
import { compileRules, type Rules } from './rules.ts';

type PathSettings = Settings['projects'];

interface RuleHistory {
  /** The rules that were in force at a time, or without one those that are now. */
  rulesAt(at?: string): Rules;
  /** Lets go of the exclusions that have gone from config.toml, and names them. */
  confirmRemovals(): string[];
}

const NO_RULES: PathSettings = { opt_in: false, rules: [] };

const holds = (rules: PathRule[], rule: PathRule): boolean => rules.some((other) => isDeepStrictEqual(other, rule));

/** Follows config.toml, except that an exclusion which goes from the file stays in force until the user confirms. */
export function followRules({ store, config, clock, env, events, alerts, paths }: Runtime): RuleHistory {
  const eraOf = (since: string, settings: PathSettings): { since: string; settings: PathSettings; rules: Rules } => ({
    since,
    settings,
    rules: compileRules(settings, userHome(env)),
  });
  const beginning = eraOf('', NO_RULES);
  const history = listRuleHistory(store.state).map(({ since, settings }) => eraOf(since, JSON.parse(settings)));
  const inForce = (): PathSettings => (history.at(-1) ?? beginning).settings;
  const folderOf = ({ path }: PathRule): string => realPath(expandHome(path, userHome(env)));
  let written = config.current().projects;
  let kept: string[] = [];

  /** The file's rules, with the exclusions of `before` that it neither holds nor takes back in so many words. */
  function keepExclusions(before: PathSettings): PathSettings {
    const isTakenBack = (rule: PathRule): boolean =>
      written.rules.some((other) => other.exclude === false && folderOf(other) === folderOf(rule));
    const isStillExcluded = (rule: PathRule): boolean =>
      written.rules.some((other) => other.exclude && folderOf(other) === folderOf(rule));
    const gone = before.rules.filter((rule) => rule.exclude && !isStillExcluded(rule) && !isTakenBack(rule));
    const lostOptIn = before.opt_in && !written.opt_in && !config.declinesOptIn();
    kept = [...(lostOptIn ? ['opt-in mode'] : []), ...gone.map((rule) => rule.path)];
    if (kept.length === 0) return written;
    // Order decides between rules, and the exceptions to what is kept are kept with it.
    const firstKept = lostOptIn ? 0 : before.rules.indexOf(gone[0] as PathRule);
    const staying = before.rules.filter(
      (rule, index) => holds(written.rules, rule) || gone.includes(rule) || (!rule.exclude && index >= firstKept),
    );
    const added = written.rules.filter((rule) => !holds(staying, rule));
    return { opt_in: written.opt_in || lostOptIn, rules: [...staying, ...added] };
  }

  function reportKept(): void {
    if (kept.length === 0) {
      alerts.resolve('exclusions_kept');
      return;
    }
    alerts.raise({
      kind: 'exclusions_kept',
      message: `These have gone from config.toml, and Hypha keeps them in force: ${kept.join(', ')}.`,
      suggestedAction: 'Put them back, or run `hypha projects confirm` to capture what they kept out.',
      filePath: paths.config,
    });
  }

  function record(before: PathSettings): void {
    const keptBefore = kept;
    const settings = keepExclusions(before);
    if (kept.length === 0 || !isDeepStrictEqual(kept, keptBefore)) reportKept();
    if (isDeepStrictEqual(settings, inForce())) return;
    const since = toIso(clock.now());
    history.push(eraOf(since, settings));
    events.changed('projects');
    try {
      addRuleHistory(store.state, since, JSON.stringify(settings));
      alerts.resolve('change_unfinished', 'rules');
    } catch (error) {
      const message = `The path rules are in force, but the time they began was not saved: ${errorMessage(error)}`;
      alerts.raise({ kind: 'change_unfinished', key: 'rules', message });
    }
  }

  record(inForce());
  config.onChange(({ bySet }) => {
    const previous = written;
    written = config.current().projects;
    // What the user removes with a command or in the window needs no confirming.
    const removed = bySet ? previous.rules.filter((rule) => !holds(written.rules, rule)) : [];
    const optedOut = bySet && previous.opt_in && !written.opt_in;
    const { opt_in, rules } = inForce();
    record({ opt_in: opt_in && !optedOut, rules: rules.filter((rule) => !holds(removed, rule)) });
  });

  return {
    rulesAt: (at) => (history.findLast(({ since }) => at === undefined || since <= at) ?? beginning).rules,
    confirmRemovals() {
      const lifted = kept;
      record(NO_RULES);
      return lifted;
    },
  };
}
