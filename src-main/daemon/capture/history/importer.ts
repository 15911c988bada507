import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { type ImportStatus, importOperations } from '../../../../src-shared/operations/import.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { DAY, SECOND } from '../../../base/clock.ts';
import type { ConfigProblem } from '../../../base/config/config.ts';
import { ancestorsOf, realPath } from '../../projects/checkout.ts';
import type { Registry } from '../../projects/routing.ts';
import { firstConnectedAt, lastImport, saveImport } from '../../store/capture/history.ts';
import { type SessionTotals, sessionTotals } from '../../store/capture/timeline.ts';
import type { CaptureContext } from '../jobs.ts';
import type { Miner } from '../transcripts/miner.ts';
import { assertPathsExist, findHistory, type HistoryParts, type Sources, summarise } from './find-history.ts';
import type { Follower } from './follower.ts';
import type { Failure } from './scan.ts';
import type { PlacedSession } from './survey.ts';

interface ImportRequest extends Sources {
  leave_out: string[];
  /** It is the user's first choice, and what was picked up before it from a project that it leaves out is erased. */
  first_run?: boolean;
}

/** Runs one import at a time. What has been read is known by the transcripts' cursors, so any import resumes. */
export interface Importer {
  preview(sources: Sources): Promise<Output<'import_preview'>>;
  /** Throws at once for a missing path, or while a different import runs. Resolves when it has ended, however. */
  start(request: Sources & { leave_out?: string[] }): Promise<void>;
  status(): ImportStatus;
  cancel(): Promise<void>;
  /** Goes on with an import that the last run did not finish. */
  resume(): void;
  close(): Promise<void>;
}

// Enough to keep the job thread busy during a commit, and few enough that a live session's page waits only a moment behind them.
const READ_AHEAD_SESSIONS = 12;
// An earlier estimate of the time left would mostly measure the job thread's start.
const ESTIMATE_AFTER_MS = SECOND;
// The status lists this many failures. The log has them all.
const LISTED_FAILURES = 200;
// Later than this after connecting, what is stored is memory that the user relies on, which no import takes away.
const FIRST_RUN_MS = 3 * DAY;
const NOTHING: SessionTotals = { sessions: 0, prompts: 0, tool_calls: 0 };

function blankStatus(state: ImportStatus['state']): ImportStatus {
  const progress = { sessions_total: 0, sessions_done: 0, bytes_total: 0, bytes_done: 0, seconds_left: null };
  const skipped = { withheld: 0, memory_tool_sessions: 0, unknown_files: 0, unknown_rows: 0, damaged_lines: 0 };
  return { state, message: null, ...progress, added: { ...NOTHING }, ...skipped, failed: [] };
}

/** A settings file with a mistake is ignored whole, and may hold the rule that was written to keep a project out of this import. */
function assertRulesInForce(problems: ConfigProblem[]): void {
  const mistake = problems.find(({ key, line }) => key !== null || line !== null);
  if (mistake)
    throw new HyphaError('conflict', `Nothing is imported while the settings have a mistake. ${mistake.message}`);
}

export function createImporter(
  context: CaptureContext,
  parts: HistoryParts,
  registry: Registry,
  follower: Follower,
): Importer {
  const { store, clock, log, events, alerts, power, jobs, gate } = context;
  const { projects, miner } = parts;
  const saved = lastImport(store.state);
  let last = saved?.request as ImportRequest | undefined;
  let status = importOperations.import_status.output.safeParse(saved?.status).data ?? blankStatus('idle');
  let running: { stop: AbortController; done: Promise<void> } | null = null;
  let closed = false;

  function totalsOf(sessionId: string): SessionTotals {
    return registry.withSession(sessionId, (grove) => sessionTotals(grove, sessionId)) ?? NOTHING;
  }

  function fail(failures: Failure[]): void {
    for (const failure of failures) log.warn('import.skipped', { ...failure });
    status.failed.push(...failures.slice(0, LISTED_FAILURES - status.failed.length));
  }

  async function importSession(
    session: PlacedSession,
    mine: ReturnType<Miner['readAhead']>,
    signal: AbortSignal,
    advance: (bytes: number) => void,
    onLastQueued: () => void,
  ): Promise<void> {
    const { sessionId, bytes, files } = session;
    let bytesLeft = bytes;
    const onPage = (read: number): void => {
      advance(Math.min(read, bytesLeft));
      bytesLeft = Math.max(0, bytesLeft - read);
    };
    try {
      const before = totalsOf(sessionId);
      const outcome = await mine({ signal, onPage, onLastQueued });
      const after = totalsOf(sessionId);
      for (const key of ['sessions', 'prompts', 'tool_calls'] as const)
        status.added[key] += Math.max(0, after[key] - before[key]);
      status.unknown_rows += outcome.unknownRows;
      status.damaged_lines += outcome.damagedLines;
      if (gate.whyNotIn({ sessionId })) status.withheld++;
      fail(outcome.failed);
    } catch (error) {
      if (jobs.closed()) throw error;
      fail(files.slice(0, 1).map(({ path }) => ({ path, message: errorMessage(error) })));
    }
    if (signal.aborted) return;
    status.sessions_done++;
    advance(bytesLeft);
  }

  async function importSessions(
    sessions: PlacedSession[],
    wanted: Set<PlacedSession>,
    signal: AbortSignal,
  ): Promise<void> {
    const began = clock.now();
    function advance(bytes: number): void {
      status.bytes_done += bytes;
      const spentMs = clock.now() - began;
      if (spentMs >= ESTIMATE_AFTER_MS && status.bytes_done > 0)
        status.seconds_left = Math.ceil(((status.bytes_total / status.bytes_done - 1) * spentMs) / SECOND);
      power.touch();
      events.changed('import');
    }

    const waiting = sessions.values().map((session) => ({
      session,
      mine: wanted.has(session) && miner.readAhead({ ...session, source: 'imported', asked: true }),
    }));
    const ahead = Array.from({ length: READ_AHEAD_SESSIONS }, () => waiting.next().value);
    const underWay = new PQueue();
    for (let next = ahead.shift(); next && !signal.aborted; next = ahead.shift()) {
      const { session, mine } = next;
      ahead.push(waiting.next().value);
      if (!mine) {
        // What it has copied from an earlier session must be found stored.
        await underWay.onIdle();
        await miner.passOver(session, signal);
        power.touch();
        continue;
      }
      // Sessions may share a commit, but none overtakes another: a fork must find its parent's turns stored or withheld.
      await new Promise<void>((queued, failed) => {
        underWay.add(() => importSession(session, mine, signal, advance, queued)).then(queued, failed);
      });
    }
    await underWay.onIdle();
  }

  function isFirstRun(): boolean {
    const connectedAt = firstConnectedAt(store.state);
    return (!last || last.first_run === true) && connectedAt !== null && clock.now() - connectedAt < FIRST_RUN_MS;
  }

  /** Only sessions that are on disk are erased, so that ticking their project later brings them back. */
  async function discardLeftOut(found: PlacedSession[]): Promise<void> {
    const stored = found.filter(
      ({ sessionId, project }) => registry.projectOf(sessionId) && gate.whyNotIn({ root: project.root }),
    );
    if (stored.length > 0) await parts.discard(stored.map(({ sessionId }) => sessionId));
  }

  async function perform(request: ImportRequest, signal: AbortSignal): Promise<void> {
    const began = clock.now();
    recordLeftOut(context, request.leave_out);
    const found = await findHistory(context, projects, request, signal);
    await parts.takeSpool();
    if (signal.aborted) return;
    const sessions = withoutLeftOut(context, found.sessions, request.leave_out);
    if (request.first_run) await discardLeftOut(found.sessions);
    request.first_run = false;
    // A gone worktree may be older than any session in its repository, and can only join a project that is known.
    for (const [root, joiners] of Map.groupBy(
      sessions.filter(({ joins }) => joins),
      ({ project }) => project.root,
    ))
      if (joiners.some(({ sessionId }) => !gate.whyNotIn({ sessionId }))) projects.place(root);
    fail(found.failed);
    Object.assign(status, {
      state: 'importing',
      sessions_total: sessions.length,
      bytes_total: sessions.reduce((total, { bytes }) => total + bytes, 0),
      withheld: found.sessions.length - sessions.length,
      memory_tool_sessions: found.memoryToolSessions,
      unknown_files: found.unknownFiles,
    });
    events.changed('import');
    await importSessions(found.sessions, new Set(sessions), signal);
    // Importing a copy from elsewhere is no request to follow what is on this machine.
    if (request.paths.length === 0 && !signal.aborted)
      await follower.followImported([...new Set(sessions.map(({ agent }) => agent))], began);
  }

  async function run(request: ImportRequest, signal: AbortSignal): Promise<void> {
    try {
      await perform(request, signal);
      status.state = signal.aborted ? 'cancelled' : 'done';
    } catch (error) {
      Object.assign(status, { state: 'failed', message: errorMessage(error) });
    }
    running = null;
    // The saved status still says that it runs, so the next start goes on.
    if (closed) return;
    status.seconds_left = null;
    log.info('import.ended', { ...status, message: status.message ?? undefined, failed: status.failed.length });
    events.changed('import', 'sessions', 'projects');
    try {
      saveImport(store.state, request, status);
    } catch (error) {
      alerts.raise({
        kind: 'job_failed',
        key: 'import',
        message: `The import's result was not saved: ${errorMessage(error)}`,
      });
    }
  }

  function launch(request: ImportRequest): Promise<void> {
    saveImport(store.state, request, blankStatus('scanning'));
    alerts.resolve('job_failed', 'import');
    last = request;
    status = blankStatus('scanning');
    const stop = new AbortController();
    running = { stop, done: Promise.resolve().then(() => run(request, stop.signal)) };
    events.changed('import');
    return running.done;
  }

  async function cancel(): Promise<void> {
    running?.stop.abort();
    await running?.done;
  }

  return {
    async preview(sources) {
      assertPathsExist(sources);
      return summarise(context, parts, await findHistory(context, projects, sources));
    },
    start(given) {
      assertPathsExist(given);
      assertRulesInForce(context.config.problems());
      context.hold.refuse();
      // Taking up an unfinished import must not bring in what it had left out.
      const continues = (running || status.state === 'cancelled') && isDeepStrictEqual(given.paths, last?.paths);
      const request = { ...given, leave_out: given.leave_out ?? (continues && last ? last.leave_out : []) };
      if (!running) return launch({ ...request, first_run: isFirstRun() });
      const choice = (of?: ImportRequest): unknown => [of?.paths, of?.agent, of?.leave_out];
      if (isDeepStrictEqual(choice(request), choice(last))) return running.done;
      throw new HyphaError('conflict', 'Another import is running. Wait for it, or run `hypha import cancel`.');
    },
    status: () => structuredClone(status),
    cancel,
    resume() {
      if (last && !running && !closed && ['scanning', 'importing'].includes(status.state)) void launch(last);
    },
    close() {
      closed = true;
      return cancel();
    },
  };
}

/** Records the projects to leave out before the scan, so that the follower skips them even if the scan is cancelled. */
function recordLeftOut({ projects, gate }: CaptureContext, paths: string[]): void {
  // A path that is not there may be a typing mistake, which only the scan can tell.
  for (const cwd of paths.filter((path) => existsSync(path))) gate.setLeftOut(projects.preview({ cwd }).root, true);
}

/** Records which projects are left out, and returns the sessions to read. Throws for a path that names nothing. */
function withoutLeftOut(context: CaptureContext, found: PlacedSession[], paths: string[]): PlacedSession[] {
  const leftOut = new Set(paths.flatMap((path) => rootsNamedBy(context, found, path)));
  const roots = new Set([...leftOut, ...found.map(({ project }) => project.root)]);
  context.store.state.transaction(() => {
    for (const root of roots) context.gate.setLeftOut(root, leftOut.has(root));
  });
  return found.filter(({ project }) => !project.excluded && !leftOut.has(project.root));
}

/** The project that `path` is or lies in; failing that, those below it. */
function rootsNamedBy({ projects, gate }: CaptureContext, found: PlacedSession[], path: string): string[] {
  const folder = path && realPath(path);
  const own = existsSync(folder) ? projects.preview({ cwd: folder }).root : folder;
  const rootsWhere = (matches: (session: PlacedSession) => boolean): string[] =>
    found.filter(matches).map(({ project }) => project.root);
  const exact = rootsWhere(({ project, cwd }) => project.root === own || cwd === path);
  if (exact.length > 0) return exact;
  const below = rootsWhere(({ project }) => project.root !== '' && [...ancestorsOf(project.root)].includes(folder));
  if (existsSync(folder) || gate.whyNotIn({ root: own })) return [own, ...below];
  if (below.length > 0) return below;
  throw new HyphaError(
    'not_found',
    `There is no folder or history at ${path} to leave out, so nothing was imported. \`hypha import --dry-run\` lists the folders.`,
  );
}
