import { errorMessage } from '../../../../src-shared/errors.ts';
import type { Grove, Store } from '../../store/store.ts';
import type { Alerts } from './alerts.ts';

/** Visits every grove. One that fails raises an alert and is left out, so that it spoils no other. */
export function eachGrove<Result>(deps: { store: Store; alerts: Alerts }, visit: (grove: Grove) => Result): Result[] {
  return deps.store.groveNames().flatMap((name) => {
    try {
      const result = deps.store.withGrove(name, (grove) => [visit(grove)]);
      deps.alerts.resolve('database_unavailable', name);
      return result;
    } catch (error) {
      deps.alerts.raise({
        kind: 'database_unavailable',
        key: name,
        message: `The "${name}" grove is unavailable. ${errorMessage(error)}`,
        suggestedAction: 'New events wait on disk and are stored once the database works again.',
      });
      return [];
    }
  });
}
