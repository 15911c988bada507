import { readLogLines } from '../../../base/log-reader.ts';
import { findSession } from '../../store/capture/inspect.ts';
import type { Examination } from '../examination.ts';
import { isFileRemedy } from '../remedies.ts';

/** Whether the agent's hook was mended after the session's last stored turn, which accounts for its silence. */
export function wasMendedSince({ paths, subject }: Examination, sessionId: string): boolean {
  const lastAt = findSession(paths, sessionId)?.last_event_at;
  if (!lastAt) return false;
  return readLogLines(paths, { kind: 'doctor.fixed' }).some(
    ({ agent, layer, remedy, time }) =>
      agent === subject.agent && layer === 'hook' && isFileRemedy(remedy) && time >= lastAt,
  );
}
