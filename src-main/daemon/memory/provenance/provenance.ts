// Says which turn wrote code. The job thread matches stored edits with git's history, and nothing is kept in between.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Fate, WhyMatch, WritingTurn } from '../../../../src-shared/operations/why.ts';
import { errorCode } from '../../../base/files.ts';
import { branchOf } from '../../projects/checkout.ts';
import { grovesBeingLeft } from '../../store/db/journal.ts';
import { sessionHead, turnById } from '../../store/memory/digests.ts';
import { type CallPlace, planOfTurn, requestBefore } from '../../store/memory/provenance.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import { excerpt, firstOf } from '../digest/excerpt.ts';
import { REWOUND } from '../search/hits.ts';
import { type Credit, type LineRange, linesIn, type Sources } from './authorship.ts';
import { headOfCommit } from './repository.ts';

/** A worktree of a project. */
export interface Place {
  project: ProjectRow;
  worktree: string;
}

export interface Provenance {
  /** `path` is from the worktree's root. */
  ofFile(place: Place, path: string, range: LineRange | undefined, limit: number): Promise<Output<'why'>>;
  /** Null if `name` is not a commit. */
  ofCommit(place: Place, name: string, limit: number): Promise<Output<'why'> | null>;
  stretches(place: Place, path: string): Promise<Output<'file_stretches'>>;
  commitsOf(project: ProjectRow, sessionId: string): Promise<Output<'session_commits'>>;
}

// An answer goes into a model's context. `read_session` has the whole turn.
const LONGEST_PROMPT = 600;
const LONGEST_REASONING = 1200;
const MOST_FILES = 5;
// A shorter prompt, such as "yes, do that", leans on the one before it.
const SHORTEST_REQUEST = 30;

const NOT_CAPTURED = 'A person, a shell command or a session that Hypha does not hold may have written it.';

function noticeOf(fate: Fate, branch: string | null): string | null {
  const target = branch ?? 'the checked-out commit';
  const notices: Partial<Record<Fate, string>> = {
    unmerged: `Its work has not reached ${target}: it is committed only on other branches.`,
    uncommitted: `Its work has not reached ${target}: it is not committed yet.`,
    dropped: `Its work never reached ${target}: no commit or worktree here holds its edits.`,
    unknown: `Hypha cannot tell whether its work reached ${target}.`,
  };
  return notices[fate] ?? null;
}

/** A job's error arrives as plain data. */
function rethrow(error: unknown): never {
  const code = errorCode(error) === 'invalid_input' ? 'invalid_input' : 'unavailable';
  throw new HyphaError(code, errorMessage(error), { cause: error });
}

const turnKey = ({ prompt_batch_id, session_id }: CallPlace): number | string => prompt_batch_id ?? session_id;
const byLines = (a: Credit[], b: Credit[]): number => linesIn(b) - linesIn(a);

export function createProvenance({ store, jobs, gate, registry, env, clock }: MemoryContext): Provenance {
  function sources({ project, worktree }: Place): Sources {
    const groves = [project.grove, ...grovesBeingLeft(store.state, project.id)];
    const databases = groves.map((name) => store.withGrove(name, (grove) => grove.file));
    return { databases, projectId: project.id, worktree, env: { ...env }, now: clock.now() };
  }

  /** Null for a session that is excluded, or was deleted while the job ran. */
  function describe({ session_id, prompt_batch_id, at }: CallPlace): WritingTurn | null {
    const project = registry.projectOf(session_id);
    if (!project || gate.whyNotOut({ sessionId: session_id }) === 'excluded') return null;
    return store.withGrove(project.grove, (grove) => {
      const session = sessionHead(grove, session_id);
      if (!session) return null;
      const turn = prompt_batch_id === null ? undefined : turnById(grove, prompt_batch_id);
      const isThin = turn && (turn.origin === 'system' || (turn.prompt ?? '').length < SHORTEST_REQUEST);
      const earlier = isThin ? requestBefore(grove, session_id, turn.prompt_number, SHORTEST_REQUEST) : undefined;
      const reasoning = turn && (turn.answer || planOfTurn(grove, turn.id));
      return {
        session_id,
        prompt_number: turn?.prompt_number ?? null,
        session_title: session.title,
        agent: session.agent,
        machine: session.machine,
        at,
        prompt: turn?.prompt ? excerpt(turn.prompt, LONGEST_PROMPT) : null,
        earlier_prompt: earlier ? excerpt(earlier, LONGEST_PROMPT) : null,
        reasoning: reasoning ? excerpt(reasoning, LONGEST_REASONING) : null,
        warning: turn?.rewound ? REWOUND : null,
      };
    });
  }

  /** The best turn of each session, the session that wrote most first, and then their other turns. */
  function rank(credits: Credit[], limit: number): Pick<Output<'why'>, 'matches' | 'more'> {
    const sessions = [...Map.groupBy(credits, ({ session_id }) => session_id).values()]
      .sort(byLines)
      .map((ofSession) => [...Map.groupBy(ofSession, turnKey).values()].sort(byLines));
    const matches = [
      ...sessions.flatMap((turns) => turns.slice(0, 1)),
      ...sessions.flatMap((turns) => turns.slice(1)).sort(byLines),
    ]
      .values()
      .flatMap((ofTurn): WhyMatch[] => {
        const turn = describe(ofTurn[0] as Credit);
        const files = firstOf([...new Set(ofTurn.map(({ path }) => path))].sort(), MOST_FILES);
        return turn ? [{ ...turn, evidence: 'edit', lines: linesIn(ofTurn), files }] : [];
      })
      .take(limit + 1)
      .toArray();
    return { matches: matches.slice(0, limit), more: matches.length > limit };
  }

  return {
    async ofFile(place, path, range, limit) {
      const { stretches, commit } = await jobs
        .run('findLineWriters', { ...sources(place), path, range })
        .catch(rethrow);
      const credits = stretches.flatMap(({ writer, line, end_line }) =>
        writer ? { ...writer, path, lines: end_line - line + 1 } : [],
      );
      const ranked = rank(credits, limit);
      const what = !range ? 'any line of this file' : range.first === range.last ? 'this line' : 'these lines';
      const notice =
        ranked.matches.length > 0 ? null : `No stored edit can be shown to have written ${what}. ${NOT_CAPTURED}`;
      return { ...ranked, commit: commit && headOfCommit(commit), notice };
    },
    async ofCommit(place, name, limit) {
      const found = await jobs.run('findCommitWriters', { ...sources(place), name }).catch(rethrow);
      if (!found) return null;
      const { matches, more } = rank(
        found.credits.filter(({ path }) => !gate.whyNotOut({ folder: join(place.worktree, path) })),
        limit,
      );
      const committer = found.committer && describe(found.committer);
      if (committer) matches.push({ ...committer, evidence: 'commit', lines: 0, files: [] });
      const notice = matches.length > 0 ? null : `Stored edits explain too little of this commit. ${NOT_CAPTURED}`;
      return { matches, more, commit: headOfCommit(found.commit), notice };
    },
    async stretches(place, path) {
      const found = await jobs.run('findLineWriters', { ...sources(place), path }).catch(rethrow);
      const turns: WritingTurn[] = [];
      const indexes = new Map<number | string, number | null>();
      const stretches: Output<'file_stretches'>['stretches'] = [];
      for (const { writer, line, end_line } of found.stretches) {
        if (writer && !indexes.has(turnKey(writer))) {
          const described = describe(writer);
          indexes.set(turnKey(writer), described && turns.push(described) - 1);
        }
        const [turn, last] = [writer ? (indexes.get(turnKey(writer)) ?? null) : null, stretches.at(-1)];
        if (last?.turn === turn) last.end_line = end_line;
        else stretches.push({ line, end_line, turn });
      }
      return { path, line_count: stretches.at(-1)?.end_line ?? 0, stretches, turns };
    },
    async commitsOf(project, sessionId) {
      const { root } = project;
      const isReadable =
        existsSync(root) && !gate.whyNotOut({ folder: root }) && gate.whyNotOut({ sessionId }) !== 'excluded';
      const { commits, fate } = isReadable
        ? await jobs.run('findSessionWork', { ...sources({ project, worktree: root }), sessionId }).catch(rethrow)
        : { commits: [], fate: 'unknown' as const };
      const branch = branchOf(root);
      return {
        commits: commits.map(({ commit, lines, place, onBranch }) => ({
          ...headOfCommit(commit),
          lines,
          prompt_number: describe(place)?.prompt_number ?? null,
          on_branch: onBranch,
        })),
        branch,
        fate,
        notice: noticeOf(fate, branch),
      };
    },
  };
}
