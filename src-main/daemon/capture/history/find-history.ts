import { existsSync } from 'node:fs';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../../../src-shared/agents.ts';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { FoundProject } from '../../../../src-shared/operations/import.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import { toIso } from '../../../base/clock.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { Projects } from '../../projects/directory.ts';
import type { CaptureContext } from '../jobs.ts';
import type { Miner } from '../transcripts/miner.ts';
import { configuredFolders, knownFolders, siblingFolders } from './folders.ts';
import type { Failure } from './scan.ts';
import { createSurvey, type PlacedSession, placeSessions } from './survey.ts';

/** Where to look for history. The paths are absolute. */
export type Sources = ParsedInput<'import_preview'>;

export interface HistoryParts {
  projects: Projects;
  miner: Miner;
  /** Takes the hooks that wait in the spool, one of which may keep a session out. */
  takeSpool(): Promise<void>;
  /** Erases sessions in such a way that an import can bring them in again. */
  discard(sessionIds: string[]): Promise<void>;
}

export interface Findings {
  sessions: PlacedSession[];
  folders: string[];
  memoryToolSessions: number;
  unknownFiles: number;
  failed: Failure[];
}

export function assertPathsExist({ paths }: Sources): void {
  const missing = paths.filter((path) => !existsSync(path));
  if (missing.length > 0) throw new HyphaError('not_found', `There is no file or folder at ${missing.join(', ')}.`);
}

function placesToSearch(
  context: CaptureContext,
  { paths, agent, env }: Sources,
): { path: string; likely?: AgentName }[] {
  if (paths.length > 0) return paths.map((path) => ({ path }));
  const usual = (agent ? [agent] : AGENT_NAMES).flatMap((likely) =>
    [...new Set([...knownFolders(context, likely, env), ...siblingFolders(context, likely)])]
      .filter((path) => existsSync(path))
      .map((path) => ({ path, likely })),
  );
  return [...usual, ...configuredFolders(context).map((path) => ({ path }))];
}

/** Throws when paths are given and none of them holds a transcript. */
export async function findHistory(
  context: CaptureContext,
  projects: Projects,
  sources: Sources,
  signal?: AbortSignal,
): Promise<Findings> {
  const survey = createSurvey(context.jobs, { only: sources.agent, signal });
  const places = placesToSearch(context, sources);
  const wanted = sources.agent ? `${AGENT_LABELS[sources.agent]} transcript` : 'transcript that Hypha knows';
  let recognised = 0;
  for (const { path, likely } of places) {
    const failedBefore = survey.failed.length;
    const { files, failed } = await context.jobs.run('listFiles', { path });
    const found = await survey.add(files, likely);
    recognised += found;
    survey.failed.push(...failed);
    if (!existsSync(path)) survey.failed.push({ path, message: 'there is no such folder' });
    if (sources.paths.length > 0 && found === 0 && survey.failed.length === failedBefore && !signal?.aborted)
      survey.failed.push({ path, message: `it holds no ${wanted}` });
  }
  if (sources.paths.length > 0 && recognised === 0 && !signal?.aborted) {
    const causes = survey.failed.slice(0, 10).map(({ path, message }) => `${path}: ${message}`);
    throw new HyphaError('invalid_input', `Nothing can be imported. ${causes.join('; ')}.`);
  }
  // A transcript that is named alone brings its subagents' files with it.
  for (const { agent, files } of survey.sessions()) {
    const named = files.filter(({ path, partial }) => !partial && sources.paths.includes(path));
    await survey.add(
      named.flatMap(({ path }) => AGENTS[agent].transcript.companions(path)),
      agent,
    );
  }
  const folders = [...new Set(places.map(({ path }) => path))];
  const { failed } = survey;
  return {
    sessions: placeSessions(projects, survey.sessions()),
    folders,
    memoryToolSessions: survey.memoryToolSessions(),
    unknownFiles: survey.unknownFiles(),
    failed,
  };
}

/** The history that was found, by project, most recent first. Sessions that the user has kept out are not shown. */
export function summarise(
  { gate }: CaptureContext,
  { miner }: HistoryParts,
  findings: Findings,
): Output<'import_preview'> {
  const shown = findings.sessions.filter(({ sessionId, project }) => project.excluded || !gate.whyNotIn({ sessionId }));
  const projects = [...Map.groupBy(shown, ({ project }) => project.root).values()].map((all): FoundProject => {
    // A rule may exclude one subfolder, and leave the rest of its project in.
    const included = all.filter(({ project }) => !project.excluded);
    const sessions = included.length > 0 ? included : all;
    const { root, name, exists, excluded } = (sessions[0] as PlacedSession).project;
    const latest = sessions.reduce(
      (time, each) => Math.max(time, each.sharesFile ? Date.parse(each.startedAt) : each.modifiedMs),
      0,
    );
    return {
      root,
      name,
      exists,
      excluded,
      left_out: gate.whyNotIn({ root }) === 'left_out',
      agents: [...new Set(sessions.map(({ agent }) => agent))],
      sessions: sessions.length,
      new_sessions: sessions.filter((session) => miner.hasNews({ ...session, source: 'imported' })).length,
      bytes: sessions.reduce((total, { bytes }) => total + bytes, 0),
      last_at: toIso(latest),
    };
  });
  projects.sort((a, b) => b.last_at.localeCompare(a.last_at));
  const { folders, memoryToolSessions, unknownFiles } = findings;
  return { projects, folders, memory_tool_sessions: memoryToolSessions, unknown_files: unknownFiles };
}
