import { isAbsolute, relative, resolve, sep } from 'node:path';
import { RecentMap } from '../../../base/recent-map.ts';
import type { Gate } from '../../privacy/gate.ts';
import type { Db } from '../../store/db/database.ts';
import { type SessionFolders, sessionHead } from '../../store/memory/digests.ts';
import { type BusySession, busySessions, callSummary, shellCalls } from '../../store/memory/threads.ts';
import { CHECK_KINDS, type Check, checksIn } from '../digest/checks.ts';

/** The commands with which a project is built, tested and linted, as its latest sessions ran them. */
export interface CommandBook {
  sessionsToRead(grove: Db, projectId: string): BusySession[];
  /** Reads a session ahead of need, so that a hook finds little left to read. */
  learn(grove: Db, session: BusySession): void;
  /** One line, or null when none is known. */
  describe(grove: Db, projectId: string): string | null;
}

interface Run extends Check {
  /** The command as it would be run from the project's root. */
  line: string;
  callId: number;
}

interface Habit {
  run: Run;
  /** How many sessions ran just this, and how many ran its stem with any arguments. */
  uses: number;
  stemUses: number;
}

// Enough to tell a habit from a one-off, and few enough that a change of tools soon shows.
const SESSIONS_READ = 40;
const SESSIONS_KEPT = 25 * SESSIONS_READ;
const MOST_OF_A_KIND = 3;
// In characters. Past this, each kind keeps only its commonest command.
const LONGEST_LINE = 450;
// A further command is named if it has this share of the uses of the commonest command of its kind.
const LEAST_SHARE = 1 / 3;
// With fewer sessions than this, one use is all the evidence that there can be.
const SESSIONS_FOR_A_HABIT = 4;

/** Null for a command that was run outside the project. */
function fromRoot({ command, folder }: Check, { root, worktree, cwd }: SessionFolders): string | null {
  const base = worktree ?? root;
  const below = relative(base, resolve(cwd ?? base, folder ?? '.')).replaceAll(sep, '/');
  if (below.startsWith('..') || isAbsolute(below) || /[\s$~]/.test(below)) return null;
  const line = command.replaceAll(base + sep, below ? base + sep : './');
  return below ? `cd ${below} && ${line}` : line;
}

function runsIn(grove: Db, sessionId: string): Run[] {
  const session = sessionHead(grove, sessionId);
  const runs = new Map<string, Run>();
  for (const { id, summary, success } of shellCalls(grove, sessionId)) {
    for (const check of success === 0 ? [] : checksIn(summary)) {
      const line = session && fromRoot(check, session);
      if (line) runs.set(line, { ...check, line, callId: id });
    }
  }
  return [...runs.values()];
}

/** For each stem its commonest spelling, the most used first. `sessions` holds the runs of each. */
function habits(sessions: Run[][]): Habit[] {
  const usesOf = (stem: string): number => sessions.filter((runs) => runs.some((run) => run.stem === stem)).length;
  const spellings = [...Map.groupBy(sessions.flat(), (run) => run.line).values()].map((runs) => {
    const run = runs[0] as Run;
    return { run, uses: runs.length, stemUses: usesOf(run.stem) };
  });
  spellings.sort((a, b) => b.uses - a.uses || b.stemUses - a.stemUses || a.run.line.length - b.run.line.length);
  return [...Map.groupBy(spellings, ({ run }) => run.stem).values()].flatMap((ofStem) => ofStem.slice(0, 1));
}

function lineOf(kinds: Run[][]): string {
  return kinds.map((runs) => `${runs[0]?.kind}: ${runs.map(({ line }) => `\`${line}\``).join(', ')}`).join(' | ');
}

export function createCommandBook(gate: Gate): CommandBook {
  const known = new RecentMap<string, { revision: string; runs: Run[] }>(SESSIONS_KEPT);

  function runsOf(grove: Db, { id, revision }: BusySession): Run[] {
    const entry = known.get(id);
    if (entry?.revision === revision) return entry.runs;
    const runs = runsIn(grove, id);
    known.set(id, { revision, runs });
    return runs;
  }

  function sessionsToRead(grove: Db, projectId: string): BusySession[] {
    return busySessions(grove, projectId, SESSIONS_READ).filter(
      ({ id }) => gate.whyNotOut({ sessionId: id }) !== 'excluded',
    );
  }

  function describe(grove: Db, projectId: string): string | null {
    const sessions = sessionsToRead(grove, projectId)
      .map((session) => runsOf(grove, session))
      .filter((runs) => runs.length > 0);
    const leastUses = sessions.length < SESSIONS_FOR_A_HABIT ? 1 : 2;
    // A purge may have taken the words out of the call since it was read.
    const isStored = ({ callId, command }: Run): boolean =>
      checksIn(callSummary(grove, callId) ?? '').some((check) => check.command === command);
    const found = habits(sessions).filter(({ run, stemUses }) => stemUses >= leastUses && isStored(run));
    const usual = CHECK_KINDS.map((kind) => {
      const ofKind = found.filter(({ run }) => run.kind === kind).slice(0, MOST_OF_A_KIND);
      const least = Math.max(leastUses, (ofKind[0]?.uses ?? 0) * LEAST_SHARE);
      return ofKind.filter(({ uses }, index) => index === 0 || uses >= least).map(({ run }) => run);
    }).filter((runs) => runs.length > 0);
    const whole = lineOf(usual);
    return (whole.length > LONGEST_LINE ? lineOf(usual.map((runs) => runs.slice(0, 1))) : whole) || null;
  }

  return { sessionsToRead, learn: runsOf, describe };
}
