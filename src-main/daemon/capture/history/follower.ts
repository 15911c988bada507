import { statSync } from 'node:fs';
import PQueue from 'p-queue';
import { AGENT_NAMES, type AgentName } from '../../../../src-shared/agents.ts';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { type CancelTimer, SECOND } from '../../../base/clock.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { WATCHES_TREES } from '../../../base/watch-tree.ts';
import { AGENTS } from '../../agents/agents.ts';
import { readRecords } from '../../agents/settings/manifest.ts';
import type { Registry } from '../../projects/routing.ts';
import { followAgents, keepFollowedAgents, setCaughtUp } from '../../store/capture/history.ts';
import { askTheDoctor, stalledAt } from '../hooks/stall-error.ts';
import type { CaptureContext } from '../jobs.ts';
import { markOf } from '../transcripts/file-mark.ts';
import type { HistoryParts } from './find-history.ts';
import { createWatches } from './folder-watches.ts';
import { knownFolders } from './folders.ts';
import { DATABASE_SIDE_FILE, type Failure, type Listing } from './scan.ts';
import { createSurvey, type DiskSession, type PlacedSession, placeSessions } from './survey.ts';

/**
 * Watches connected agents' history, so that a session whose hooks never fire still arrives. An agent that has no
 * hooks cannot be connected, and is followed once the user has imported its history.
 */
export interface Follower {
  /** Call it at the start, and when the connected agents or their folders change. Never rejects. */
  refresh(): Promise<void>;
  /** Call it when an import that began at `since` has found these agents' sessions in their own folders. */
  followImported(agents: AgentName[], since: number): Promise<void>;
  close(): Promise<void>;
}

interface Root {
  agent: AgentName;
  path: string;
  /** When the agent was connected or first imported. Files that have not changed since are left for an import. */
  since: number;
}

// A hook is over within a second. By now the one that keeps a session out has been posted or spooled.
const GRACE_MS = 5 * SECOND;
// Watches are a limited resource that the user's editor needs too. The most recently changed folders get them.
const MOST_WATCHED_FOLDERS = 2000;
const REMEMBERED_FILES = 20_000;

/** Null unless all of the session is in files that give it a revision. */
function revisionOf({ files }: DiskSession): string | null {
  return files.every(({ revision }) => revision) ? files.map(({ revision }) => revision).join() : null;
}

export function createFollower(context: CaptureContext, parts: HistoryParts, registry: Registry): Follower {
  const { paths, store, clock, log, alerts, power, jobs, gate } = context;
  const watches = createWatches();
  const changes = new Map<string, { root: Root; dueAt: number }>();
  const seenVersions = new RecentMap<string, string>(REMEMBERED_FILES);
  const seenRevisions = new RecentMap<string, string>(REMEMBERED_FILES);
  let roots: Root[] = [];
  const queue = new PQueue({ concurrency: 1 });
  let cancelTimer: CancelTimer | null = null;
  let newestRead = 0;
  let closed = false;

  function enqueue(work: () => Promise<void>): Promise<void> {
    return queue
      .add(async () => (closed ? undefined : work()))
      .catch((error: unknown) => report('', `Following transcripts failed: ${errorMessage(error)}`));
  }

  function report(key: string, message: string): void {
    const suggestedAction = 'Hooks still capture. `hypha import` brings in whatever they miss.';
    if (!closed) alerts.raise({ kind: 'following_failed', key, message, suggestedAction });
  }

  function notice(root: Root, changed: string): void {
    // Reading a database touches its shared memory, so that file must not be a reason to read it.
    if (closed || changed.endsWith('-shm')) return;
    const path = changed.replace(DATABASE_SIDE_FILE, '');
    if (!changes.has(path)) changes.set(path, { root, dueAt: clock.now() + GRACE_MS });
    power.touch();
    scheduleNext();
  }

  function scheduleNext(): void {
    const [next] = changes.values();
    if (closed || !next) return;
    cancelTimer ??= clock.after(Math.min(GRACE_MS, next.dueAt - clock.now()), () => {
      cancelTimer = null;
      // A clock that was set back must not hold a change for longer than the grace.
      const due = [...changes].filter(([, { dueAt }]) => dueAt <= Math.max(clock.now(), next.dueAt));
      for (const [path] of due) changes.delete(path);
      void enqueue(() => takeChanges(due.map(([path, { root }]) => ({ path, root }))));
      scheduleNext();
    });
  }

  function watchFolders(root: Root, { folders }: Listing): void {
    const rank = ({ depth, modifiedMs }: Listing['folders'][number]): number =>
      depth === 0 ? Number.MAX_VALUE : modifiedMs;
    const fits = WATCHES_TREES || folders.length <= MOST_WATCHED_FOLDERS;
    const chosen = fits ? folders : folders.toSorted((a, b) => rank(b) - rank(a)).slice(0, MOST_WATCHED_FOLDERS);
    if (!fits) log.warn('capture.unwatched', { path: root.path, folders: folders.length - chosen.length });
    try {
      for (const { path } of chosen) watches.add(path, (changed) => notice(root, changed));
      alerts.resolve('following_failed', root.path);
    } catch (error) {
      report(root.path, `${root.path} cannot be watched: ${errorMessage(error)}`);
    }
  }

  /** For a history that is one database, in a folder that holds much else. */
  function enterFile(root: Root, since: number): void {
    watches.addFile(root.path, (changed) => notice(root, changed));
    if (!seenVersions.has(root.path) && (markOf(root.path)?.modifiedMs ?? 0) >= since) notice(root, root.path);
  }

  /** Watches a folder and all below it, and notices the files in it that have changed from `since` on. */
  async function enter(root: Root, path: string, since: number): Promise<void> {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return watches.waitFor(path, (changed) => notice(root, changed));
    if (stats.isFile()) return enterFile(root, since);
    const first = await jobs.run('listFiles', { path, since: Number.MAX_VALUE });
    if (closed) return;
    watchFolders(root, first);
    // Listed again now that the watches stand, so that nothing falls between the two.
    const second = await jobs.run('listFiles', { path, since });
    const watched = new Set(first.folders.map((folder) => folder.path));
    const newFolders = second.folders.map((folder) => folder.path).filter((folder) => !watched.has(folder));
    for (const changed of [...second.files, ...newFolders]) notice(root, changed);
    for (const failure of second.failed) report(root.path, `${failure.path} cannot be read: ${failure.message}`);
  }

  /** Whether a changed path is a file with something to look at. */
  async function isNews(root: Root, path: string): Promise<boolean> {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) {
      watches.remove(path);
      alerts.resolve('transcript_unreadable', path);
    }
    if (stats?.isDirectory() || path === root.path) await enter(root, path, root.since);
    const mark = stats?.isFile() ? markOf(path) : null;
    if (!mark || mark.modifiedMs < root.since) return false;
    // With the change time in it, a file whose permissions were corrected is read again.
    const version = `${mark.signature}/${mark.changedMs}`;
    if (seenVersions.get(path) === version) return false;
    seenVersions.set(path, version);
    newestRead = Math.max(newestRead, Math.min(mark.modifiedMs, clock.now()));
    return true;
  }

  function isWanted({ sessionId, project, sharesFile, startedAt, folderToCome }: PlacedSession, root: Root): boolean {
    if (project.excluded) return false;
    if (registry.projectOf(sessionId)) return true;
    if (folderToCome) return false;
    return !gate.whyNotIn({ root: project.root }) && (!sharesFile || Date.parse(startedAt) >= root.since);
  }

  function reportUnreadable({ path, message }: Failure): void {
    const suggestedAction = `The file is tried again when it changes, or is imported. ${askTheDoctor()}`;
    alerts.raise({
      kind: 'transcript_unreadable',
      key: path,
      message: stalledAt('transcript', `A transcript could not be read: ${message}`),
      suggestedAction,
      filePath: path,
    });
  }

  async function recover(root: Root, files: string[]): Promise<void> {
    const survey = createSurvey(jobs, { only: root.agent });
    await survey.add(files);
    survey.failed.forEach(reportUnreadable);
    if (survey.unknownFiles() > 0) log.info('capture.unknown', { path: root.path, files: survey.unknownFiles() });
    const sessions = survey.memoryToolSessions();
    if (sessions > 0) log.info('capture.memory_tool', { path: root.path, sessions });
    await parts.takeSpool();
    // A database may hold thousands of sessions, of which one has changed.
    const changed = survey.sessions().filter((session) => seenRevisions.get(session.sessionId) !== revisionOf(session));
    for (const session of placeSessions(parts.projects, changed)) {
      if (closed) return;
      if (!isWanted(session, root)) {
        if (session.project.excluded || gate.whyNotIn({ root: session.project.root }))
          await parts.miner.passOver(session);
        continue;
      }
      const { failed } = await parts.miner.mine({ ...session, source: 'recovered' });
      const revision = revisionOf(session);
      if (revision && failed.length === 0) seenRevisions.set(session.sessionId, revision);
      // The miner knows which failures are worth another try.
      for (const { path } of failed) seenVersions.delete(path);
    }
  }

  async function takeChanges(due: { path: string; root: Root }[]): Promise<void> {
    if (context.hold.reason()) {
      // They wait for the `refresh` that follows the hold.
      for (const { path, root } of due) changes.set(path, { root, dueAt: clock.now() });
      return;
    }
    for (const [root, entries] of Map.groupBy(due, (entry) => entry.root)) {
      const files: string[] = [];
      for (const { path } of roots.includes(root) ? entries : []) {
        const news = await isNews(root, path).catch((error: unknown) => {
          if (closed) throw error;
          reportUnreadable({ path, message: errorMessage(error) });
        });
        if (news) files.push(path);
      }
      if (files.length > 0) await recover(root, files);
    }
    // A file that changed while these were read may be a little older than the newest of them.
    if (!closed && changes.size === 0) setCaughtUp(store.state, newestRead - GRACE_MS);
    alerts.resolve('following_failed');
  }

  function followsByImport(agent: AgentName): boolean {
    return !AGENTS[agent].live && context.config.current().import.follow;
  }

  async function refresh(): Promise<void> {
    scheduleNext();
    const records = readRecords(paths);
    if (!records) throw new Error(`${paths.connections} is damaged. Connect your agents again.`);
    const connected = AGENT_NAMES.filter((agent) => records.some((record) => record.agent === agent));
    // The CLI connects while no daemon runs too, so the time comes from the file that it writes.
    const connectedAt = statSync(paths.connections, { throwIfNoEntry: false })?.mtimeMs ?? clock.now();
    followAgents(store.state, connected, connectedAt);
    const allowed = [...connected, ...AGENT_NAMES.filter(followsByImport)];
    const followed = keepFollowedAgents(store.state, allowed);
    for (const root of roots.filter(({ agent }) => !allowed.includes(agent))) watches.remove(root.path);
    roots = roots.filter(({ agent }) => allowed.includes(agent));
    for (const { agent, since, caught_up } of followed) {
      for (const path of knownFolders(context, agent)) {
        if (closed || roots.some((root) => root.path === path)) continue;
        const root = { agent, path, since };
        roots.push(root);
        await enter(root, path, caught_up).catch((error: unknown) =>
          report(path, `${path} cannot be watched: ${errorMessage(error)}`),
        );
      }
    }
  }

  return {
    refresh: () => enqueue(refresh),
    followImported: (agents, since) =>
      enqueue(() => {
        followAgents(store.state, agents.filter(followsByImport), since);
        return refresh();
      }),
    async close() {
      closed = true;
      cancelTimer?.();
      await queue.onIdle();
      watches.close();
    },
  };
}
