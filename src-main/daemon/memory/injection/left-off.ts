import { isAbsolute } from 'node:path';
import { AGENT_LABELS } from '../../../../src-shared/agents.ts';
import { lastTurns, type Turn } from '../../store/memory/digests.ts';
import { contradictedTurns } from '../../store/memory/spores.ts';
import { type AskedTurn, askedTurns, type ThreadRow } from '../../store/memory/threads.ts';
import type { Grove } from '../../store/store.ts';
import { type Digest, digestOf } from '../digest/digest.ts';
import { firstOf, gist, opening } from '../digest/excerpt.ts';
import { withoutInvented } from '../digest/grounding.ts';
import { commitsOf, openTasks, workTurn } from '../digest/progress.ts';
import type { Note } from './notes.ts';

// How far back the request behind the latest edits is looked for.
const TURNS_CONSIDERED = 20;
const MOST_OWN_TURNS = 3;
const MOST_FILES = 3;
const MOST_TASKS = 3;
// In bytes. The latest session's note and the commands take about half of a briefing.
const LONGEST_PROGRESS = 950;
const LONGEST_EXCHANGE = 450;

type Exchange = Pick<Turn, 'prompt' | 'answer'>;

/** `write` is given a factor for its lengths, which are in characters and so may come to several times the bytes. */
function within(bytes: number, write: (scale: number) => string): string {
  let scale = 1;
  let text = write(scale);
  while (Buffer.byteLength(text) > bytes && scale > 0.2) {
    scale *= 0.8;
    text = write(scale);
  }
  return text;
}

/** Word for word where it fits. */
function brief(text: string, room: number): string {
  return (text.length <= room ? opening : gist)(text, Math.round(room));
}

function exchange(verb: string, { prompt, answer }: Exchange, room: number): string {
  const reply = answer ? `Answer: ${brief(answer, room * 0.62)}` : 'No answer was recorded';
  return `${verb}: ${brief(prompt ?? '', room * 0.38)} | ${reply}`;
}

/** The request behind the latest edits and what came of it, the last turn, and what is open. `turns` are the latest first. */
function describeProgress(grove: Grove, sessionId: string, turns: AskedTurn[], bytes: number): string {
  const { session, firstPrompt, filesChanged, failure } = withoutInvented(grove, digestOf(grove, sessionId) as Digest);
  const contradicted = contradictedTurns(grove, sessionId);
  const [last, work] = [turns[0], workTurn(turns)] as [AskedTurn, AskedTurn];
  // The work of a request often ends under a later notice, such as a subagent's report.
  const [ending] = lastTurns(grove, sessionId, 1).filter(({ origin }) => origin === 'system');
  const told = (turn: AskedTurn): Exchange => {
    const { id, answer } = (turn === last && ending) || turn;
    return { prompt: turn.prompt, answer: contradicted.includes(id) ? '(since superseded)' : answer };
  };
  const summary = contradicted.length === 0 && session.summary && `${session.title}: ${session.summary}`;
  const began = work !== turns.at(-1) && (session.title ?? firstPrompt);
  const tasks = openTasks(grove, sessionId);
  const commit = commitsOf(grove, session).at(-1);
  const elsewhere = commit?.branch && commit.branch !== session.branch ? ` (on ${commit.branch})` : '';
  const files = filesChanged.filter((file) => !isAbsolute(file));

  return within(bytes, (scale) => {
    const line = (text: string, room: number): string => opening(text, Math.round(room * scale));
    const story = summary
      ? [`Summary: ${line(summary, 420)}`, exchange('Asked', told(last), 300 * scale)]
      : [
          began && `Began: ${line(began, 100)}`,
          work === last || work.answer
            ? exchange('Asked', told(work), (work === last ? 600 : 420) * scale)
            : `Asked: ${brief(work.prompt, 200 * scale)}`,
          work !== last && exchange('Last asked', told(last), 300 * scale),
        ];
    const open = tasks.map(({ text }) => line(text, 80));
    const parts = [
      ...story,
      tasks.length > 0 && `Open tasks: ${firstOf(open, MOST_TASKS).join('; ')}`,
      commit && `Last commit: ${line(commit.subject, 80)}${elsewhere}`,
      files.length > 0 && `Changed: ${firstOf(files, Math.ceil(MOST_FILES * scale)).join(', ')}`,
      failure && `Last failed: ${line(failure.summary, 80)}`,
    ];
    return parts.filter(Boolean).join(' | ');
  });
}

const sourceOf = (
  session_id: string,
  { id, prompt_number }: AskedTurn,
): Omit<Note, 'text' | 'reason' | 'at' | 'label'> => ({
  spore_id: null,
  session_id,
  batch_id: id,
  prompt_number,
});

/** Where a finished session left off. The latest one is given more room than one before it. */
export function leftOff(
  grove: Grove,
  { id, agent, machine, last_event_at }: ThreadRow,
  reason: string,
  isLatest: boolean,
): Note[] {
  const turns = askedTurns(grove, id, TURNS_CONSIDERED);
  const work = workTurn(turns);
  if (!work) return [];
  const text = describeProgress(grove, id, turns, isLatest ? LONGEST_PROGRESS : LONGEST_PROGRESS * 0.7);
  const label = isLatest ? `where ${AGENT_LABELS[agent]} left off` : `${AGENT_LABELS[agent]}, before that`;
  return [{ ...sourceOf(id, work), text, reason, at: last_event_at, label, machine }];
}

/** A session's own last turns, the latest first, without the prompt that is being answered. */
export function ownThread(grove: Grove, sessionId: string, reason: string, currentPrompt?: number): Note[] {
  const turns = askedTurns(grove, sessionId, TURNS_CONSIDERED).filter((turn) => turn.prompt_number !== currentPrompt);
  const [last, ...earlier] = turns.slice(0, MOST_OWN_TURNS);
  if (!last) return [];
  const note = (turn: AskedTurn, label: string, text: string): Note => {
    return { ...sourceOf(sessionId, turn), text, reason, at: turn.started_at, label };
  };
  const work = workTurn(turns);
  return [
    note(last, 'where this session stands', describeProgress(grove, sessionId, turns, LONGEST_PROGRESS)),
    ...earlier
      .filter((turn) => turn !== work)
      .map((turn) => {
        const text = within(LONGEST_EXCHANGE, (scale) => exchange('Asked', turn, LONGEST_EXCHANGE * scale));
        return note(turn, 'earlier in this session', text);
      }),
  ];
}
