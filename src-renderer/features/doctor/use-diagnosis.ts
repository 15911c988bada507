import { useCallback, useEffect, useRef, useState } from 'react';
import { errorMessage } from '../../../src-shared/errors.ts';
import type { Diagnosis, Symptom } from '../../../src-shared/operations/doctor.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useDaemon, useLink } from '../../app/daemon/connection.ts';

export type Repair = Output<'doctor_fix'>;
type Work = 'check' | 'fix';

interface State {
  diagnosis?: Diagnosis;
  checkedAt?: string;
  /** The latest fix. It stays on show through later checks. */
  repair?: Repair;
  working: Work | null;
  failure?: { work: Work; message: string };
}

export interface Examiner extends State {
  check(): void;
  fix(): void;
}

/** Checks at once, and again when the daemon comes or goes. Never shows a remembered result, which could mislead. */
export function useDiagnosis({ session, agent, project }: Symptom): Examiner {
  const daemon = useDaemon();
  const lost = useLink().phase === 'lost';
  const [state, setState] = useState<State>({ working: 'check' });
  const latest = useRef(0);

  const run = useCallback(
    async (work: Work): Promise<void> => {
      const turn = ++latest.current;
      const settle = (change: Partial<State>): void => {
        if (turn === latest.current) setState((before) => ({ ...before, ...change, working: null }));
      };
      setState((before) => ({ ...before, working: work, failure: undefined }));
      try {
        const symptom = { session, agent, project };
        const repair = work === 'fix' ? await daemon.call('doctor_fix', symptom) : undefined;
        if (repair) setState((before) => ({ ...before, repair }));
        settle({ diagnosis: repair ?? (await daemon.call('doctor', symptom)), checkedAt: new Date().toISOString() });
      } catch (error) {
        settle({ failure: { work, message: errorMessage(error) } });
      }
    },
    [daemon, session, agent, project],
  );

  // Check again whenever the connection to the daemon comes or goes.
  useEffect(() => void run('check'), [run, lost]);

  return { ...state, check: () => void run('check'), fix: () => void run('fix') };
}
