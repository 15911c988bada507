import { RotateCw } from 'lucide-react';
import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { Button } from '../ui/button.tsx';
import { useAction } from './daemon/use-action.ts';

// A restart takes a second or two; after this long it has failed.
const RESTART_TIMEOUT_MS = 30_000;

/** The pending restart is persisted, because the restart replaces the desktop window that asked for it. */
const useRequest = create(
  persist<{ request: { previousPid: number; at: number } | null }>(() => ({ request: null }), {
    name: 'hypha.restart',
  }),
);

function noteRequest(previousPid: number | undefined): void {
  useRequest.setState({ request: previousPid === undefined ? null : { previousPid, at: Date.now() } });
}

interface Restart {
  start(): Promise<void>;
  pending: boolean;
  /** Set once the new process has answered. */
  newPid: number | null;
  error: string | null;
}

const RestartContext = createContext<Restart | null>(null);

/** A restart is done when a different pid answers, not when the request is accepted. */
export function RestartProvider({ pid, children }: { pid: number | undefined; children: ReactNode }): ReactNode {
  const action = useAction('restart');
  const { request } = useRequest();
  const [outcome, setOutcome] = useState<Pick<Restart, 'newPid' | 'error'> | null>(null);

  useEffect(() => {
    if (!request) return undefined;
    const settle = (settled: typeof outcome): void => {
      useRequest.setState({ request: null });
      setOutcome(settled);
    };
    const remaining = request.at + RESTART_TIMEOUT_MS - Date.now();
    const overdue = { newPid: null, error: 'Hypha has not restarted. Run “hypha status” in a terminal to see why.' };
    if (remaining <= 0) return settle(null);
    if (pid !== undefined && pid !== request.previousPid) return settle({ newPid: pid, error: null });
    const timer = setTimeout(() => settle(overdue), remaining);
    return () => clearTimeout(timer);
  }, [request, pid]);

  const restart: Restart = {
    async start(): Promise<void> {
      setOutcome(null);
      // The request is saved before it is sent, since the window may be gone before the answer comes.
      noteRequest(pid);
      const accepted = await action.run({ reason: 'Restart in the window' });
      noteRequest(accepted?.previous_pid);
    },
    pending: action.pending || request !== null,
    newPid: outcome?.newPid === pid ? (pid ?? null) : null,
    error: action.error ?? outcome?.error ?? null,
  };
  return <RestartContext value={restart}>{children}</RestartContext>;
}

export function useRestart(): Restart {
  const restart = use(RestartContext);
  if (!restart) throw new Error('useRestart needs a RestartProvider above it.');
  return restart;
}

export function RestartButton(): ReactNode {
  const { start, pending } = useRestart();
  return (
    <Button icon={RotateCw} isPending={pending} onPress={start}>
      {pending ? 'Restarting…' : 'Restart'}
    </Button>
  );
}
