import { timeAgo } from '../../../../src-shared/time.ts';
import { recalledBlock } from '../../privacy/recalled-block.ts';
import type { Db } from '../../store/db/database.ts';
import { lastTurns, type Turn, turnById } from '../../store/memory/digests.ts';
import {
  type AskedTurn,
  askedTurns,
  firstAskedPrompt,
  keptRemarks,
  lastEditAt,
  type ThreadRemark,
} from '../../store/memory/threads.ts';
import type { Digest } from './digest.ts';
import { excerpt, firstOf, gist, opening } from './excerpt.ts';
import { type Commit, commitsOf, goalTurn, openTasks, workTurn } from './progress.ts';
import type { Uncommitted } from './uncommitted.ts';

// In characters: about 4,000 tokens. The last turns get what the other parts leave.
const WHOLE = 15_000;
const MOST_FOR_TURNS = 6000;
const LONGEST_GOAL = 1500;
const LONGEST_PLAN = 3500;
const SHORTEST_PLAN = 500;
const LONGEST_LIST = 1000;
const LONGEST_DECISIONS = 2000;
const LONGEST_ITEM = 160;
const LONGEST_DECISION = 400;
// In characters. An excerpt that is shorter than this would say nothing.
const SMALLEST_SHARE = 200;
// Enough to see what was being tried, and how it went.
const LAST_TURNS = 3;
const TURNS_CONSIDERED = 50;
const MOST_FILES = 30;

const DECISION_LABELS: Partial<Record<ThreadRemark['kind'], string>> = {
  correction: 'The user stopped a call',
  decision: 'The user answered',
  rejected_plan: 'The user rejected a plan',
};

/** As many of the last items as fit, one to a line. */
function list(title: string, items: string[], room = LONGEST_LIST): string[] {
  let left = room;
  const from = items.findLastIndex((item) => {
    left -= item.length + 5;
    return left < 0;
  });
  const lines = [...(from < 0 ? [] : [`(${from + 1} earlier)`]), ...items.slice(from + 1)];
  return items.length > 0 ? [`${title}:\n${lines.map((line) => `  * ${line}`).join('\n')}`] : [];
}

const filesLine = (files: string[]): string => opening(firstOf(files, MOST_FILES).join(', '), LONGEST_LIST);

/** A long prompt with a heading, which is how agents start a session on a plan that was made in another. */
const isPlan = (prompt: string): boolean => prompt.length > SHORTEST_PLAN && /^# \S/m.test(prompt.slice(0, 200));

const inBrief = (prompt: string): string => (isPlan(prompt) ? gist : opening)(prompt, LONGEST_DECISION);

/** The latest plan says what to do, and a compaction's summary since then how far it has come. */
function planNotes(remarks: ThreadRemark[], given: Turn | undefined): string[] {
  const approved = remarks.findLast(({ kind }) => kind === 'plan');
  const isGivenLater = given && given.prompt_number > (approved?.prompt_number ?? 0);
  const plan = isGivenLater ? { prompt_number: given.prompt_number, text: given.prompt ?? '' } : approved;
  const summary = remarks.slice(approved ? remarks.indexOf(approved) : 0).findLast(({ kind }) => kind === 'compaction');
  const room = plan && summary ? LONGEST_PLAN / 2 : LONGEST_PLAN;
  const note = (title: string, found?: Omit<ThreadRemark, 'kind'>): string[] =>
    found
      ? [`${title}${found.prompt_number ? ` (turn ${found.prompt_number})` : ''}:\n${excerpt(found.text, room)}`]
      : [];
  return [...note('Plan', plan), ...note("The agent's latest summary", summary)];
}

function decisionNotes(remarks: ThreadRemark[]): string[] {
  const items = remarks.flatMap(({ kind, text }) => {
    const words = kind === 'rejected_plan' ? gist(text, LONGEST_ITEM) : opening(text, LONGEST_DECISION);
    return DECISION_LABELS[kind] ? `${DECISION_LABELS[kind]}: ${words}` : [];
  });
  return list('Decisions and corrections', [...new Set(items)], LONGEST_DECISIONS);
}

/** `isShown` tells a turn whose prompt the handoff gives at length elsewhere. */
function goalNotes(
  grove: Db,
  firstPrompt: string,
  asked: AskedTurn[],
  isShown: (turn: AskedTurn) => boolean,
): string[] {
  const [goal, work] = [goalTurn(asked), workTurn(asked)];
  if (!goal || !work) return ['Goal: no prompt was recorded'];
  const isFirst = ({ prompt }: AskedTurn): boolean => inBrief(prompt) === inBrief(firstPrompt);
  const wording = isShown(goal) ? inBrief(goal.prompt) : excerpt(turnById(grove, goal.id)?.prompt ?? '', LONGEST_GOAL);
  const others = asked.filter((turn) => turn !== goal && turn !== work && !isShown(turn) && !isFirst(turn));
  return [
    ...(isFirst(goal) ? [] : [`Began with: ${inBrief(firstPrompt)}`]),
    ...(work === goal || isFirst(work)
      ? []
      : [`Its latest edits were for turn ${work.prompt_number}: ${inBrief(work.prompt)}`]),
    `Present goal (turn ${goal.prompt_number}):\n${wording}`,
    ...list(
      'Other requests',
      others.reverse().map((turn) => `Turn ${turn.prompt_number}: ${opening(turn.prompt, LONGEST_ITEM)}`),
    ),
  ];
}

function commitLine({ hash, branch, subject }: Commit, sessionBranch: string | null): string {
  const where = branch && branch !== sessionBranch && `(on ${branch})`;
  return [hash, opening(subject, LONGEST_ITEM), where].filter(Boolean).join(' ');
}

function uncommittedNote(state: Uncommitted, editedSinceCommit: boolean): string {
  if ('changes' in state) return `Uncommitted in ${state.worktree} now: ${filesLine(state.changes) || 'nothing'}`;
  const edits = editedSinceCommit ? ' The session made edits that it did not commit itself.' : '';
  return `Uncommitted: not known, because ${state.unknownBecause}.${edits}`;
}

/** The latest words matter most, so each text may take half of the room that the later ones have left. */
function turnNotes(turns: Turn[], roomForAll: number): string[] {
  const said = turns.flatMap(({ prompt_number, origin, prompt, answer }) => [
    origin === 'system'
      ? { label: `Turn ${prompt_number}, a notice`, text: prompt && opening(prompt, LONGEST_ITEM) }
      : { label: `Turn ${prompt_number}, the user`, text: prompt },
    { label: `Turn ${prompt_number}, the agent`, text: answer ?? '(no answer was recorded)' },
  ]);
  let room = roomForAll;
  const notes: string[] = [];
  for (const { label, text } of said.toReversed()) {
    if (!text) continue;
    const words = excerpt(text, Math.max(SMALLEST_SHARE, room / 2));
    room -= words.length;
    notes.unshift(`${label}:\n${words}`);
  }
  return notes;
}

/** The first line is outside the block, so a session that begins with a pasted handoff still has a title. */
export function handoffText(grove: Db, digest: Digest, uncommitted: Uncommitted | null, now: number): string {
  const { session, filesChanged, failure } = digest;
  const asked = askedTurns(grove, session.id, TURNS_CONSIDERED);
  const planTurn = asked.find(({ prompt }) => isPlan(prompt));
  const given = planTurn && turnById(grove, planTurn.id);
  const latest = lastTurns(grove, session.id, LAST_TURNS).map((turn) =>
    turn.id === given?.id ? { ...turn, prompt: inBrief(turn.prompt ?? '') } : turn,
  );
  const isShown = (turn: AskedTurn): boolean => turn === planTurn || latest.some(({ id }) => id === turn.id);
  const remarks = keptRemarks(grove, session.id);
  const commits = commitsOf(grove, session);
  const editedSinceCommit = (lastEditAt(grove, session.id) ?? '') > (commits.at(-1)?.at ?? '');

  const notes = [
    `Last active ${timeAgo(session.last_event_at, now)}${session.branch ? ` on branch ${session.branch}` : ''}.`,
    ...(session.machine
      ? [
          `It ran on another machine, ${opening(session.machine, LONGEST_ITEM)}, so its edits and commits may not be in this checkout.`,
        ]
      : []),
    ...(session.summary ? [`Summary:\n${excerpt(session.summary, LONGEST_LIST)}`] : []),
    ...goalNotes(grove, firstAskedPrompt(grove, session.id) ?? '', asked, isShown),
    ...planNotes(remarks, given),
    ...decisionNotes(remarks),
    ...list(
      'Open tasks',
      openTasks(grove, session.id).map(
        ({ text, inProgress }) => `${opening(text, LONGEST_ITEM)}${inProgress ? ' (in progress)' : ''}`,
      ),
    ),
    ...list(
      'Commits made',
      commits.map((commit) => commitLine(commit, session.branch)),
    ),
    ...(uncommitted ? [uncommittedNote(uncommitted, editedSinceCommit)] : []),
    `Files changed: ${filesLine(filesChanged) || 'none recorded'}`,
    ...(failure
      ? [
          `Last failure, not seen to pass since: \`${opening(failure.summary, LONGEST_ITEM)}\`\n${excerpt(failure.error, LONGEST_DECISION)}`.trimEnd(),
        ]
      : []),
  ];
  const room = Math.min(MOST_FOR_TURNS, WHOLE - notes.join('\n').length);
  return `Handoff from ${session.agent} session ${session.id}\n${recalledBlock([...notes, ...turnNotes(latest, room)])}`;
}
