import type { RemarkFact } from '../../agents/facts.ts';
import { saveRemark } from '../../store/capture/remarks.ts';
import { batchOf, type Recording } from './recording.ts';

/** Stores a remark once, however often it is seen. False for a repeat. */
export function recordRemark(recording: Recording, fact: RemarkFact): boolean {
  const batch = batchOf(recording, fact);
  if (batch === 'skipped') return false;
  const { key, remark: kind, text, at = recording.at } = fact;
  const place = { prompt_batch_id: batch?.id ?? null, activity_id: null };
  return saveRemark(recording.grove, recording.sessionId, { ...place, key, kind, at, text });
}
