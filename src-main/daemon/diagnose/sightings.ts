import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentName, agentName } from '../../../src-shared/agents.ts';
import { DAY } from '../../base/clock.ts';
import { listFolder, orNothing, readJsonObject } from '../../base/files.ts';
import { isSafeName, type Paths } from '../../base/paths.ts';
import { AGENTS } from '../agents/agents.ts';
import { knownFolders, siblingFolders } from '../capture/history/folders.ts';
import { identifyFiles, listFiles } from '../capture/history/scan.ts';
import { BUFFER_EXTENSION, bufferFile, readBuffer } from '../capture/hooks/buffer.ts';
import { parseEvent } from '../capture/hooks/parse-event.ts';
import { openSpool, parseSpoolName, type SpoolFile } from '../capture/hooks/spool.ts';
import { guessOrigin } from '../capture/payload-origin.ts';
import { markOf } from '../capture/transcripts/file-mark.ts';
import { findSession, inspectIfSound, latestSessions } from '../store/capture/inspect.ts';
import type { SessionSource } from '../store/capture/sessions.ts';
import type { Surroundings } from './examination.ts';

/** What one source (a database, a buffer, the spool or a transcript) says of a session. */
export interface Sighting {
  id: string;
  agent: AgentName;
  folder: string | null;
  transcriptPath: string | null;
  /** Its latest sign of life. */
  at: number;
  startedAt?: number;
  /** Set only once the session has a row. */
  title?: string | null;
  source?: SessionSource;
}

export type SpooledEvent = SpoolFile & Sighting & { flags: string };

// Agents keep transcripts this long by default. Older files are found only by a session's id.
const RECENT_MS = 30 * DAY;
// Each file costs a read, and whoever asks is looking for something that happened lately.
const MOST_FILES = 200;
// Above this, parsing a payload only to learn its session would make the doctor slow.
const PARSED_BYTES = 500_000;
// Some agents name a file by only this much of the session's id.
const ID_IN_NAME = 8;

/** An event that reached the daemon and was not understood. */
interface SetAsideEvent {
  file: string;
  agent: string;
  at: string;
  cause: string;
  /** Empty when the payload names none. */
  sessionId: string;
  folder: string | null;
}

// A changed format fails on every call, so the newest few tell as much as all.
const MOST_READ = 50;

export function storedSessions(paths: Paths, query: { id: string } | Parameters<typeof latestSessions>[1]): Sighting[] {
  const rows = 'id' in query ? [findSession(paths, query.id) ?? []].flat() : latestSessions(paths, query);
  return rows.map((row) => ({
    id: row.id,
    agent: row.agent,
    folder: row.cwd,
    transcriptPath: row.transcript_path,
    at: Date.parse(row.last_event_at),
    startedAt: Date.parse(row.started_at),
    title: row.title,
    source: row.source,
  }));
}

export function bufferedSession(paths: Paths, id: string): Sighting | null {
  if (!isSafeName(id)) return null;
  const file = bufferFile(paths, id);
  return orNothing(() => {
    const events = readBuffer(file, 0)?.events ?? [];
    if (!events[0]) return null;
    const folder = events.find((event) => event.cwd)?.cwd ?? null;
    const transcriptPath = events.findLast((event) => event.transcriptPath)?.transcriptPath ?? null;
    return { id, agent: events[0].agent, folder, transcriptPath, at: statSync(file).mtimeMs };
  });
}

/** The ids of the sessions whose buffers changed last. */
export function latestBuffers(paths: Paths, limit: number): string[] {
  return (orNothing(() => listFolder(paths.buffers)) ?? [])
    .filter((name) => name.endsWith(BUFFER_EXTENSION))
    .map((name) => ({ name, at: statSync(join(paths.buffers, name), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at)
    .slice(0, limit)
    .map(({ name }) => name.slice(0, -BUFFER_EXTENSION.length));
}

/** Oldest first. `id` is empty for a payload that names no session. */
export function spooledEvents(paths: Paths, sessionId?: string): SpooledEvent[] {
  const spool = openSpool(paths.spool);
  return (orNothing(spool.list) ?? []).flatMap((file) => {
    const { flags, ...named } = parseSpoolName(file.name);
    const body = orNothing(() => spool.read(file.name));
    if (!body || (sessionId && !body.includes(sessionId))) return [];
    const event = body.length > PARSED_BYTES ? undefined : parseEvent({ ...named, body }).event;
    const { sessionId: id, cwd: folder = null } = event ?? guessOrigin(body.toString());
    const agent = event?.agent ?? agentName.safeParse(named.agent).data;
    if (!agent || (sessionId && id !== sessionId)) return [];
    return { ...file, id, agent, folder, transcriptPath: event?.transcriptPath ?? null, at: file.writtenAt, flags };
  });
}

/** The sessions in an agent's recent transcripts; with `id`, that session, however old. */
export function sessionsOnDisk(surroundings: Surroundings, agent: AgentName, id?: string): Sighting[] {
  const since = id ? undefined : surroundings.clock.now() - RECENT_MS;
  const files = historyFolders(surroundings, agent).flatMap((path) => listFiles({ path, since }).files);
  if (!id) return sessionsIn(newest(files), agent);
  const find = (among: string[]): Sighting[] => sessionsIn(newest(among), agent).filter((found) => found.id === id);
  const named = find(files.filter((path) => path.includes(id.slice(0, ID_IN_NAME))));
  return named.length > 0 ? named : find(files);
}

function historyFolders({ paths, env }: Surroundings, agent: AgentName): string[] {
  const known = inspectIfSound(paths.stateDb, (state) => knownFolders({ env, paths, store: { state } }, agent));
  return [...new Set([...(known ?? AGENTS[agent].transcript.folders(env)), ...siblingFolders({ env }, agent)])];
}

function newest(files: string[]): string[] {
  return files
    .map((path) => ({ path, at: orNothing(() => markOf(path))?.modifiedMs ?? 0 }))
    .sort((a, b) => b.at - a.at)
    .slice(0, MOST_FILES)
    .map(({ path }) => path);
}

function sessionsIn(paths: string[], agent: AgentName): Sighting[] {
  return identifyFiles({ paths, likely: agent }).flatMap((file) => {
    if (file.kind !== 'transcript' || file.agent !== agent) return [];
    return file.sessions
      .filter(({ partial }) => !partial)
      .map(({ id, cwd, startedAt: began }) => {
        const startedAt = Date.parse(began ?? '') || file.bornMs;
        // A file that holds many sessions changes with any of them.
        const at = file.sessions.length > 1 ? startedAt : file.modifiedMs;
        return { id, agent, folder: cwd ?? null, transcriptPath: file.path, at, startedAt };
      });
  });
}

/** One for each session, newest first. Where sightings differ, the earlier in the list is believed. */
export function mergeSightings(sightings: Sighting[]): Sighting[] {
  return [...Map.groupBy(sightings, ({ id }) => id).values()]
    .map((same) => same.reduce(fillIn))
    .sort((a, b) => b.at - a.at);
}

function fillIn(known: Sighting, next: Sighting): Sighting {
  return {
    ...next,
    ...known,
    folder: known.folder ?? next.folder,
    transcriptPath: known.transcriptPath ?? next.transcriptPath,
    at: Math.max(known.at, next.at),
  };
}

/** Newest first. */
export function setAsideEvents(paths: Paths): SetAsideEvent[] {
  return listFolder(paths.setAside)
    .map((name) => join(paths.setAside, name))
    .map((file) => ({ file, time: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time)
    .slice(0, MOST_READ)
    .map(({ file }) => {
      const { agent, at, cause, payload } = readJsonObject(file) ?? {};
      const { sessionId, cwd: folder = null } = guessOrigin(String(payload));
      return { file, agent: String(agent), at: String(at), cause: String(cause), sessionId, folder };
    });
}

/** When an agent changes its format, set-aside events are all that its hooks leave of a session. */
export function setAsideSessions(paths: Paths, id?: string): Sighting[] {
  return (orNothing(() => setAsideEvents(paths)) ?? []).flatMap(({ sessionId, folder, at, ...event }) => {
    const agent = agentName.safeParse(event.agent).data;
    if (!agent || !sessionId || (id && id !== sessionId)) return [];
    return { id: sessionId, agent, folder, transcriptPath: null, at: Date.parse(at) || 0 };
  });
}
