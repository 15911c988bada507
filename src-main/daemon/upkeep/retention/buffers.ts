import { rmSync } from 'node:fs';
import { toIso } from '../../../base/clock.ts';
import { bufferedSessions, bufferFile, holdsWholeBuffer } from '../../capture/hooks/buffer.ts';
import { inspectIfSound } from '../../store/capture/inspect.ts';
import { type BufferMark, bufferMarks, sessionRow } from '../../store/capture/sessions.ts';
import type { Db } from '../../store/db/database.ts';
import { groveFile, grovesIn } from '../../store/upkeep/backup-layout.ts';
import { wasOverBy } from '../../store/upkeep/retention.ts';
import type { Pass, Slices } from './pass.ts';

/** From all its groves, because a project may have moved since. */
function marksIn(backup: string, sessionIds: string[]): Map<string, BufferMark> {
  const marks = grovesIn(backup).flatMap(
    (name) => inspectIfSound(groveFile(backup, name), (db) => bufferMarks(db, sessionIds)) ?? [],
  );
  return new Map(marks.map((mark) => [mark.id, mark]));
}

/** The backup itself is asked how much it holds. Its time would not tell, since an event can be stored late. */
export function* pruneBuffers({ paths, store, settings, backup, daysAgo, tally }: Pass, groveName: string): Slices {
  const cutoff = toIso(daysAgo(settings.retention.buffer_days));
  let backedUp: Map<string, BufferMark> | undefined;
  const buffered = bufferedSessions(paths);
  for (const id of buffered) {
    yield;
    // Nothing yields from here to the removal, so no event can arrive in between.
    const file = bufferFile(paths, id);
    const isStored = (grove: Db): boolean =>
      wasOverBy(grove, id, cutoff) && holdsWholeBuffer(file, sessionRow(grove, id));
    if (!store.withGrove(groveName, isStored)) continue;
    backedUp ??= backup && marksIn(backup.path, buffered);
    if (holdsWholeBuffer(file, backedUp?.get(id))) {
      rmSync(file, { force: true });
      tally.buffers++;
    } else tally.waiting_for_backup = true;
  }
}
