import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { LogLine } from '../../../../src-shared/operations/doctor.ts';
import { DEFAULT_GROVE } from '../../../../src-shared/operations/groves.ts';
import { fileBytes } from '../../../base/files.ts';
import { readLogLines } from '../../../base/log-reader.ts';
import { isSafeName, type Paths } from '../../../base/paths.ts';
import { type BufferedEvent, bufferFile, readBuffer } from '../../capture/hooks/buffer.ts';
import { findSession, groveFile, inspectIfSound, type StoredSession } from '../../store/capture/inspect.ts';
import { type ProjectRow, projectById, type Route, routeOf } from '../../store/projects/projects.ts';
import type { Examination, Finding } from '../examination.ts';
import { whyNotStored } from '../kept-out.ts';

/** What the databases say about a session. A database that cannot be read is skipped. */
export interface SessionRecord {
  id: string;
  row?: StoredSession;
  route?: Route;
  /** The project that its route names. */
  project?: ProjectRow;
  /** The database that holds its rows, or should. */
  file: string;
  /** The gate keeps all of it out. */
  withheld: boolean;
}

export const NO_SESSION: Finding = {
  status: 'not_applicable',
  summary: 'There is no session to follow.',
  evidence: [],
};
export const WITHHELD: Finding = {
  status: 'not_applicable',
  summary: 'This session was left out, disabled, excluded or deleted, so nothing of it is stored.',
  evidence: [],
};

export function readSessionRecord(examination: Examination, id: string): SessionRecord {
  const { paths, subject } = examination;
  const row = findSession(paths, id);
  const listed = inspectIfSound(paths.stateDb, (state) => {
    const route = routeOf(state, id);
    return { route, project: route && projectById(state, route.project_id) };
  });
  const file = groveFile(paths, row?.grove ?? listed?.project?.grove ?? DEFAULT_GROVE);
  const reason = whyNotStored(examination, id, subject.folder);
  // An exclusion leaves what was stored before it.
  const withheld = reason !== null && !(reason === 'excluded' && row);
  return { id, row, file, withheld, ...listed };
}

export function bufferBytes(paths: Paths, id: string): number {
  return isSafeName(id) ? fileBytes(bufferFile(paths, id)) : 0;
}

/** Reads a span at a time, so that a long buffer neither fills memory nor holds up hooks. */
export async function* bufferedEvents(paths: Paths, id: string): AsyncGenerator<BufferedEvent> {
  if (!isSafeName(id)) return;
  const file = bufferFile(paths, id);
  for (let span = readBuffer(file, 0); span; span = readBuffer(file, span.end)) {
    yield* span.events;
    await yieldToEvents();
  }
}

/** The session's last failure to commit, unless a commit has succeeded since. */
export function unresolvedFailure(paths: Paths, session: string): LogLine | undefined {
  const last = readLogLines(paths, { kind: 'capture.', session }).findLast(
    ({ kind }) => kind === 'capture.failed' || kind === 'capture.stored',
  );
  return last?.kind === 'capture.failed' ? last : undefined;
}
