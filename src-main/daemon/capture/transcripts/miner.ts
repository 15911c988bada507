import type { AgentName } from '../../../../src-shared/agents.ts';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { errorCode } from '../../../base/files.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { forgetTranscriptCursors, type TranscriptCursor, transcriptCursor } from '../../store/capture/transcripts.ts';
import type { CaptureContext } from '../jobs.ts';
import type { CaptureObserver } from '../observer.ts';
import { orderByTime } from '../record/prompts.ts';
import { markOf } from './file-mark.ts';
import { createGroupCommit } from './group-commit.ts';
import { type Arrival, createPageWriter, type MiningParts } from './page-writer.ts';
import { isCurrent, type ReadPage, readPages, startingCursor, type Transcript } from './reader.ts';
import { createSessionQueues } from './session-queues.ts';

interface SessionFile {
  path: string;
  /** It holds only a subagent's part. */
  partial?: boolean;
  /** Stands in for the signature of a file that holds many sessions. */
  revision?: string;
}

/** A session and its files, main transcript first. */
export interface Target extends Omit<Arrival, 'mainPath'> {
  sessionId: string;
  agent: AgentName;
  files: SessionFile[];
}

interface Outcome {
  unknownRows: number;
  damagedLines: number;
  failed: { path: string; message: string }[];
}

interface MiningOptions {
  signal?: AbortSignal;
  /** Called after each stored page with about how many of the file's bytes it covered. */
  onPage?(bytes: number, hasPrompts: boolean): void;
  /** Called if the session's last page is waiting for its commit, which the next session may then share. */
  onLastQueued?(): void;
}

export interface Miner {
  /** Reads what is new in a session's files. One that fails raises an alert and stops no other. */
  mine(target: Target, options?: MiningOptions): Promise<Outcome>;
  /** Has the job thread start on a session. Returns the function that mines it. */
  readAhead(target: Target): (options: MiningOptions) => Promise<Outcome>;
  /** Call it for a session whose project is excluded or left out, before any later one, which may be its fork. */
  passOver(target: Omit<Target, 'source'>, signal?: AbortSignal): Promise<void>;
  hasNews(target: Target): boolean;
}

interface Reading {
  transcript: Transcript;
  from: TranscriptCursor;
  pages: AsyncIterable<ReadPage>;
}

// Only a bound on memory: a file whose failure is forgotten is tried again.
const REMEMBERED_FILES = 10_000;
/** Trouble that is the machine's or the database's, and may pass although the file stays the same. */
const PASSING_TROUBLE = /^(SQLITE_(BUSY|FULL|IOERR|READONLY|CANTOPEN)|unavailable|EMFILE|ENFILE|ENOMEM|ENOSPC|EIO)/;

export function createMiner(context: CaptureContext, parts: MiningParts, observer: CaptureObserver): Miner {
  const { log, alerts, events, jobs, gate } = context;
  const { registry, forks, reports } = parts;
  const commits = createGroupCommit(context.store);
  const writePage = createPageWriter(context, parts, commits);
  const turns = createSessionQueues();
  /** The version of each file that failed, so that it is tried again only when it has changed. */
  const failures = new RecentMap<string, { version: string; message: string }>(REMEMBERED_FILES);

  function savedCursor({ sessionId, path }: Transcript): TranscriptCursor | undefined {
    return registry.withSession(sessionId, (grove) => transcriptCursor(grove, sessionId, path));
  }

  function describe({ agent, sessionId }: Target, { path, revision }: SessionFile): Transcript | null {
    const mark = markOf(path);
    return mark && { agent, sessionId, path, ...mark, signature: revision ?? mark.signature };
  }

  /** Starts to read what is new, or returns null. `early`, the read-ahead, is used if file and cursor still match it. */
  function begin(transcript: Transcript, early?: Reading | null): Reading | null {
    const saved = savedCursor(transcript);
    if (isCurrent(transcript, saved)) return null;
    const from = startingCursor(transcript, saved);
    if (early?.transcript.signature === transcript.signature && early.from.offset === from.offset) return early;
    return { transcript, from, pages: readPages(jobs, transcript, from) };
  }

  async function storePages(
    target: Target,
    file: SessionFile,
    reading: Reading,
    outcome: Outcome,
    options: MiningOptions,
  ): Promise<void> {
    const { transcript } = reading;
    const arrival = { ...target, mainPath: file.partial ? undefined : file.path };
    let { offset } = reading.from;
    for await (const read of reading.pages) {
      const { page, cursor } = read;
      await commits.turnFor(page.bytes);
      if (options.signal?.aborted) return;
      const onQueued = !page.more && file === target.files.at(-1) ? options.onLastQueued : undefined;
      const added = await registry.storing(() => writePage(transcript, read, arrival, onQueued));
      const counts = { added, damaged_lines: page.damagedLines, unknown_rows: page.unknownRows };
      log.info('processor.transcript', {
        session_id: target.sessionId,
        path: file.path,
        offset: page.offset,
        ...counts,
      });
      outcome.damagedLines += page.damagedLines;
      outcome.unknownRows += page.unknownRows;
      const damaged = cursor.damaged_lines;
      if (page.damagedLines > 0)
        reports.damaged(transcript, damaged === 1 ? 'A damaged line was' : `${damaged} damaged lines were`);
      if (!page.more && !file.partial)
        reports.promptless(transcript, cursor.prompts === 0 && page.session.conversed === true);
      if (added > 0) events.changed('sessions');
      options.onPage?.(Math.max(0, cursor.offset - offset), page.prompts > 0 && !file.partial);
      offset = cursor.offset;
    }
  }

  function observed(
    { source }: Target,
    { transcript }: Reading,
    options: MiningOptions,
    work: (options: MiningOptions) => Promise<void>,
  ): Promise<void> {
    if (source === 'imported') return work(options);
    const watching = observer.onReading(transcript);
    const onPage = (bytes: number, hasPrompts: boolean): void => {
      watching.onPage(hasPrompts);
      options.onPage?.(bytes, hasPrompts);
    };
    return work({ ...options, onPage }).finally(watching.onEnd);
  }

  async function mineFile(
    target: Target,
    file: SessionFile,
    outcome: Outcome,
    options: MiningOptions,
    early?: Reading | null,
  ): Promise<void> {
    const { path } = file;
    const id = `${target.sessionId}/${path}`;
    let version = '';
    try {
      const transcript = describe(target, file);
      // An agent names its transcript before it first writes it, and deletes it some day.
      if (!transcript) alerts.resolve('transcript_damaged', path);
      version = transcript ? `${transcript.signature}/${transcript.changedMs}` : '';
      const failure = failures.get(id);
      if (failure?.version === version && target.source !== 'imported') {
        outcome.failed.push({ path, message: failure.message });
        return;
      }
      const reading = transcript && begin(transcript, early);
      if (reading)
        await observed(target, reading, options, (given) => storePages(target, file, reading, outcome, given));
      failures.delete(id);
      alerts.resolve('transcript_unreadable', path);
    } catch (error) {
      if (jobs.closed()) throw error;
      const message = errorMessage(error);
      if (version && !PASSING_TROUBLE.test(errorCode(error) ?? '')) failures.set(id, { version, message });
      outcome.failed.push({ path, message });
      reports.unreadable({ ...target, path }, message);
    }
  }

  async function mineFiles(target: Target, options: MiningOptions, early?: Reading | null): Promise<Outcome> {
    const outcome: Outcome = { unknownRows: 0, damagedLines: 0, failed: [] };
    await forks.catchUp();
    for (const [index, file] of target.files.entries()) {
      if (options.signal?.aborted) break;
      if (!gate.whyNotIn({ sessionId: target.sessionId }))
        await mineFile(target, file, outcome, options, index === 0 ? early : null);
      else if (!file.partial) await forks.mark({ ...target, path: file.path });
    }
    return outcome;
  }

  async function mineFromStart(target: Target, options: MiningOptions): Promise<Outcome> {
    const { sessionId } = target;
    registry.withSession(sessionId, (grove) => forgetTranscriptCursors(grove, sessionId));
    const outcome = await mineFiles(target, options);
    registry.withSession(sessionId, (grove) => orderByTime({ grove, sessionId }));
    if (!options.signal?.aborted && outcome.failed.length === 0) gate.markImported(sessionId);
    return outcome;
  }

  /** Hooks, following and import may all want one session, and take turns. */
  function mine(target: Target, options: MiningOptions = {}, early?: Reading | null): Promise<Outcome> {
    return turns.add(target.sessionId, () =>
      target.asked && gate.awaitsImport(target.sessionId)
        ? mineFromStart(target, options)
        : mineFiles(target, options, early),
    );
  }

  /** Ignores a failure, which comes again when the file is mined and is reported then. */
  function attempt<Value>(look: () => Value): Value | undefined {
    try {
      return look();
    } catch {
      return undefined;
    }
  }

  return {
    mine,
    readAhead(target) {
      const [file] = target.files;
      const transcript =
        file && !gate.whyNotIn({ sessionId: target.sessionId }) && attempt(() => describe(target, file));
      const early = transcript ? attempt(() => begin(transcript)) : null;
      return (options) => mine(target, options, early);
    },
    async passOver({ agent, sessionId, files }, signal) {
      for (const file of files)
        if (!file.partial && !signal?.aborted) await forks.markUnmet({ agent, sessionId, ...file });
    },
    hasNews: (target) =>
      gate.awaitsImport(target.sessionId) ||
      target.files.some((file) => {
        const transcript = attempt(() => describe(target, file));
        return !transcript || !attempt(() => isCurrent(transcript, savedCursor(transcript)));
      }),
  };
}
