import { createContext, type ReactNode, use } from 'react';
import { ErrorState, Loading, Notice } from './states.tsx';

export interface Loadable<Data> {
  /** Undefined until the first result, which then outlasts an error unless it may hold something deleted. */
  data: Data | undefined;
  error: string | null;
  retry(): void;
}

/** True while one banner already explains why nothing can be refreshed. */
export const OfflineContext = createContext(false);

interface Props<Data> {
  query: Loadable<Data>;
  /** Completes "Loading …" and "Could not load …". */
  what: string;
  children(data: Data): ReactNode;
}

export function Loaded<Data>({ query: { data, error, retry }, what, children }: Props<Data>): ReactNode {
  const offline = use(OfflineContext);
  if (data === undefined) {
    return error ? (
      <ErrorState title={`Could not load ${what}`} message={error} retry={retry} />
    ) : (
      <Loading what={what} />
    );
  }
  return (
    <>
      {error && !offline && (
        <Notice tone="warning">
          Could not refresh {what}: {error}{' '}
          <button type="button" className="text-button" onClick={retry}>
            Try again
          </button>
        </Notice>
      )}
      {children(data)}
    </>
  );
}
