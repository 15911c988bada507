import { useEffect, useRef, useState } from 'react';
import { errorMessage, HyphaError } from '../../../src-shared/errors.ts';
import { type Input, OPERATIONS, type OperationName, type Output } from '../../../src-shared/operations/index.ts';
import type { Loadable } from '../../ui/loaded.tsx';
import { useDaemon } from './connection.ts';
import { type Refresher, startRefresher } from './refresher.ts';

interface Query<Data> extends Loadable<Data> {
  /** `data` does not answer the present input yet. */
  outdated: boolean;
}

/**
 * Reads an operation, and reads it again whenever one of its topics changes. The last result stays on show meanwhile,
 * also across a change of input: give a component a `key` if its old result would mislead. A null input reads nothing,
 * and `delayMs` waits for an input that is being typed to settle. A result outlasts a failed read, unless something has
 * been deleted since.
 */
export function useQuery<Name extends OperationName>(
  name: Name,
  input: Input<Name> | null,
  { delayMs = 0 }: { delayMs?: number } = {},
): Query<Output<Name>> {
  const daemon = useDaemon();
  const inputJson = input && JSON.stringify(input);
  const refresher = useRef<Refresher>(null);
  const [last, setLast] = useState(() => ({
    inputJson,
    deletions: daemon.deletions(),
    data: daemon.cachedResult(name + inputJson) as Output<Name> | undefined,
  }));
  const [error, setError] = useState<string | null>(null);

  useEffect(() => {
    if (inputJson === null) {
      setLast((shown) => ({ ...shown, inputJson, data: undefined }));
      setError(null);
      return undefined;
    }
    let wanted = true;
    const started = startRefresher(async (background) => {
      if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs));
      if (!wanted) return;
      const deletions = daemon.deletions();
      try {
        const result = await daemon.call(name, JSON.parse(inputJson), { background });
        // A deletion meanwhile has already asked for another read.
        if (!wanted || deletions !== daemon.deletions()) return;
        daemon.cacheResult(name + inputJson, result);
        setLast({ inputJson, deletions, data: result });
        setError(null);
      } catch (failure) {
        if (!wanted) return;
        const isGone = failure instanceof HyphaError && failure.code === 'not_found';
        setLast((shown) => (isGone || shown.deletions !== daemon.deletions() ? { ...shown, data: undefined } : shown));
        setError(errorMessage(failure));
      }
    });
    refresher.current = started;
    const stopWatching = daemon.onStale(OPERATIONS[name].topics, started.refresh);
    return () => {
      wanted = false;
      started.stop();
      stopWatching();
    };
  }, [daemon, name, inputJson, delayMs]);

  const outdated = last.data === undefined || last.inputJson !== inputJson;
  return { data: last.data, outdated, error, retry: () => refresher.current?.refresh() };
}
