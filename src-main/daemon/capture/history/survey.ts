import type { AgentName } from '../../../../src-shared/agents.ts';
import { toIso } from '../../../base/clock.ts';
import { ancestorsOf, layoutOf } from '../../projects/checkout.ts';
import type { Preview, Projects } from '../../projects/directory.ts';
import { isForeign, isForeignHome, pathKey } from '../../projects/foreign-paths.ts';
import { isMemoryToolFolder } from '../../projects/memory-tools.ts';
import type { CaptureJobs } from '../jobs.ts';
import type { Target } from '../transcripts/miner.ts';
import type { Failure, Identified } from './scan.ts';

/** A session as it lies on disk. */
export interface DiskSession extends Omit<Target, 'source'> {
  bytes: number;
  startedAt: string;
  bornMs: number;
  modifiedMs: number;
  /** Its file holds other sessions too, so the file's time says little about it. */
  sharesFile: boolean;
  folderToCome?: boolean;
}

/** Gathers files into sessions. */
export interface Survey {
  /** Returns how many of the files are some agent's. */
  add(paths: string[], likely?: AgentName): Promise<number>;
  /** Oldest first, so that a fork's parent is stored before it and keeps its turns. */
  sessions(): DiskSession[];
  /** How many sessions other memory tools ran for themselves. `sessions` has none of them. */
  memoryToolSessions(): number;
  unknownFiles(): number;
  failed: Failure[];
}

// A batch keeps the job thread from a live session's transcript for some tens of milliseconds.
const BATCH_FILES = 100;

export function createSurvey(
  jobs: CaptureJobs,
  { only, signal }: { only?: AgentName; signal?: AbortSignal } = {},
): Survey {
  const sessions = new Map<string, DiskSession>();
  const seen = new Map<string, boolean>();
  const failed: Failure[] = [];
  let unknownFiles = 0;

  function gather(file: Identified & { kind: 'transcript' }): void {
    const { path, agent, bornMs, modifiedMs } = file;
    for (const { id, cwd, remote, partial, revision, folderToCome, startedAt = toIso(modifiedMs) } of file.sessions) {
      const sharesFile = revision !== undefined;
      const fresh = { sessionId: id, agent, files: [], bytes: 0, startedAt, bornMs, modifiedMs, sharesFile };
      const session: DiskSession = sessions.get(id) ?? fresh;
      sessions.set(id, session);
      if (session.files.some((known) => known.path === path)) continue;
      const leads = !partial && session.files.every((known) => known.partial);
      if (leads) Object.assign(session, { cwd: cwd ?? session.cwd, remote, startedAt, bornMs, folderToCome });
      session.cwd ??= cwd;
      session.files.splice(leads ? 0 : session.files.length, 0, { path, partial, revision });
      session.bytes += Math.ceil(file.bytes / file.sessions.length);
      session.modifiedMs = Math.max(session.modifiedMs, modifiedMs);
    }
  }

  function take(file: Identified): boolean {
    if (file.kind === 'unknown') unknownFiles++;
    if (file.kind === 'failed') failed.push({ path: file.path, message: file.message });
    if (file.kind !== 'transcript') return file.kind === 'empty' && file.path.endsWith('.jsonl');
    if (only && file.agent !== only) return false;
    gather(file);
    return true;
  }

  return {
    async add(paths, likely) {
      const fresh = paths.filter((path) => !seen.has(path));
      for (let from = 0; from < fresh.length && !signal?.aborted; from += BATCH_FILES) {
        const batch = { paths: fresh.slice(from, from + BATCH_FILES), likely: likely ?? only };
        for (const file of await jobs.run('identifyFiles', batch)) seen.set(file.path, take(file));
      }
      return paths.filter((path) => seen.get(path)).length;
    },
    // Some forks keep their parent's times, and then only the files tell which came first.
    sessions: () =>
      [...sessions.values()]
        .filter(({ cwd }) => !isMemoryToolFolder(cwd))
        .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt) || a.bornMs - b.bornMs || a.bytes - b.bytes),
    memoryToolSessions: () => [...sessions.values()].filter(({ cwd }) => isMemoryToolFolder(cwd)).length,
    unknownFiles: () => unknownFiles,
    failed,
  };
}

export interface PlacedSession extends DiskSession {
  project: Preview;
  /** Its folder is gone, and `project` is a repository that Hypha may not know yet. */
  joins?: boolean;
}

/** Where each session will be once all are stored. Registers nothing. */
export function placeSessions(projects: Projects, sessions: DiskSession[]): PlacedSession[] {
  const previews = new Map<string, Preview>();
  const placed = sessions.map((session) => {
    const { cwd, remote } = session;
    const project = previews.get(`${cwd}\n${remote}`) ?? projects.preview({ cwd, remote });
    previews.set(`${cwd}\n${remote}`, project);
    return { ...session, project };
  });
  const repositories = repositoriesOfGone(projects, [...previews.values()]);
  return placed.map((session) => {
    const repository = repositories.get(session.project.root);
    if (!repository) return session;
    const project = { ...repository, excluded: repository.excluded || session.project.excluded };
    return { ...session, project, remote: session.remote ?? repository.remote ?? undefined, joins: true };
  });
}

/** For each unknown folder that has gone, the repository in the same history that its remote or layout points to. */
function repositoriesOfGone(projects: Projects, previews: Preview[]): Map<string, Preview> {
  const roots = new Set(previews.filter(({ exists }) => exists).map(({ root }) => root));
  const live = [...roots].map((cwd) => projects.preview({ cwd }));
  const repositories = new Map<string, Preview>();
  for (const { root, remote } of previews.filter(({ root, exists }) => root && !exists)) {
    const name = layoutOf(root)?.name;
    const namesakes = live.filter((each) => each.name === name && !(remote && each.remote));
    const clone = live.find((each) => remote && each.remote === remote);
    const repository = clone ?? (namesakes.length === 1 ? namesakes[0] : outermostForeign(root, previews));
    if (repository && !projects.find(root)) repositories.set(root, repository);
  }
  return repositories;
}

/** Another system's disk cannot be asked where a repository begins, so the outermost folder with a session stands for it. */
function outermostForeign(root: string, previews: Preview[]): Preview | undefined {
  if (!isForeign(root)) return undefined;
  const folders = [...ancestorsOf(root)].filter((folder) => !isForeignHome(folder)).reverse();
  const outermost = folders
    .map((folder) => previews.find((each) => pathKey(each.root) === pathKey(folder)))
    .find(Boolean);
  return outermost?.root === root ? undefined : outermost;
}
