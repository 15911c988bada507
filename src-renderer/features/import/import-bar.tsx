import type { ReactNode } from 'react';
import { Notice } from '../../ui/states.tsx';

interface Props {
  status: string;
  /** Takes the place of the status. */
  error: string | null;
  children: ReactNode;
}

/** Says what is ticked in the list above it, beside the buttons that act on that. */
export function ImportBar({ status, error, children }: Props): ReactNode {
  return (
    <div className="action-bar">
      <div className="grow">{error ? <Notice tone="danger">{error}</Notice> : <p role="status">{status}</p>}</div>
      {children}
    </div>
  );
}
