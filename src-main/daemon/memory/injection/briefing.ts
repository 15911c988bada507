import type { PinTally } from '../../../../src-shared/pins.ts';
import { USUAL_BRIEFING_BYTES } from '../../../../src-shared/settings.ts';
import type { Db } from '../../store/db/database.ts';
import { type Audience, recentSpores, toldItems, type Workplace } from '../../store/memory/injections.ts';
import { listSkills } from '../../store/memory/skills.ts';
import { projectRoot } from '../../store/memory/spores.ts';
import { finishedThreads } from '../../store/memory/threads.ts';
import type { Grove } from '../../store/store.ts';
import { recallable } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { MemoryContext } from '../context.ts';
import { recentPersonalSpores } from '../spores/personal.ts';
import { liveSessionNotes } from './collisions.ts';
import type { CommandBook } from './command-book.ts';
import { leftOff, ownThread } from './left-off.ts';
import { type Block, NO_SOURCE, type Note, shorten, sporeNote } from './notes.ts';
import { type PinOptions, writePins } from './pins.ts';

export interface Briefing extends Block {
  pins: PinTally;
}

export interface Continuation {
  sessionId: string;
  after: 'resume' | 'compaction';
  /** The prompt that brings the briefing, which needs no recalling. */
  currentPrompt?: number;
}

/** Each `limit` is in bytes. Only pins take a briefing past its usual size and up to that. */
export interface Briefer {
  forNewSession(grove: Grove, place: Workplace, limit: number): Briefing;
  /** For a session that carries on: where its own work stands, and the notes that it has not been told. */
  forContinuation(grove: Grove, place: Workplace, limit: number, continuation: Continuation): Briefing;
  forSubagent(grove: Grove, place: Workplace, limit: number): Briefing;
}

// A briefing is read at every start, so it stays short. Search and prompts reach the rest.
const MOST_RECENT = 5;
const MOST_SESSIONS = 2;
// In characters. The rest of a spore can be read by its id.
const LONGEST_RECENT = 400;
const LONGEST_ESSENTIAL = 1000;
// In bytes. However many the pins, this much follows them if the limit allows.
const ROOM_AFTER_PINS = 1500;
// How many spores about code that has gone are passed over. The hook has no time for all of a project's.
const MOST_GONE = 100;
// More would not fit in one note with their descriptions, and go by name alone.
const MOST_DESCRIBED_SKILLS = 3;
// Some of the latest sessions may be excluded.
const SESSIONS_CONSIDERED = 10;

function recent(context: MemoryContext, grove: Grove, tree: Tree, audience: Audience): Note[] {
  const found = recallable(grove, tree, recentSpores(grove, tree.projectId, audience, MOST_RECENT + MOST_GONE));
  return [...found.take(MOST_RECENT), ...recentPersonalSpores(context, tree.projectId, audience)].map((spore) =>
    sporeNote({ ...spore, content: shorten(spore.content, LONGEST_RECENT) }, 'Remembered recently'),
  );
}

function skills(grove: Grove, projectId: string): Note[] {
  const approved = listSkills(grove, { project_id: projectId, status: 'approved' });
  const [first] = approved;
  if (!first) return [];
  const named = approved.map(({ name, description }) =>
    approved.length > MOST_DESCRIBED_SKILLS ? name : `${name}: ${shorten(description, 120)}`,
  );
  const label = 'skills that the user approved; read_skill NAME';
  return [{ ...NO_SOURCE, text: named.join(' | '), reason: 'Approved skills', at: first.created_at, label }];
}

export function createBriefer(context: MemoryContext, commandBook: CommandBook): Briefer {
  const { clock, config, gate } = context;

  function howToWork(grove: Grove, projectId: string): Note[] {
    const text = commandBook.describe(grove, projectId);
    const reason = 'The latest sessions ran these without an error';
    const label = 'commands used here';
    const commands: Note[] = text ? [{ ...NO_SOURCE, text, reason, at: '', label, indivisible: true }] : [];
    return [...commands, ...skills(grove, projectId)];
  }

  function neighbours(grove: Grove, place: Workplace): Note[] {
    return config.current().watcher.hints.collisions ? liveSessionNotes({ gate, grove, now: clock.now() }, place) : [];
  }

  /** The pins, then what every briefing needs, then as much of `extras` as the usual size has room for. */
  function compose(
    grove: Grove,
    tree: Tree,
    options: Omit<PinOptions, 'now'>,
    essentials: Note[],
    extras: Note[],
  ): Briefing {
    const { block, pins } = writePins(context, grove, tree, { ...options, now: clock.now() });
    const usual = Math.min(options.limit, USUAL_BRIEFING_BYTES);
    const budget = Math.min(options.limit, Math.max(usual, block.bytes + ROOM_AFTER_PINS));
    for (const note of essentials) block.add(note, budget, LONGEST_ESSENTIAL);
    for (const note of extras) block.addWhole(note, usual);
    return { ...block.finish(), pins };
  }

  return {
    forNewSession(grove, place, limit) {
      const tree = treeAt(grove, place);
      const reason = `One of the last finished sessions ${place.branch ? `on ${place.branch}` : 'in this folder'}`;
      const sessions = finishedThreads(grove, place, SESSIONS_CONSIDERED)
        .filter(({ id }) => gate.whyNotOut({ sessionId: id }) !== 'excluded')
        .slice(0, MOST_SESSIONS)
        .flatMap((thread, index) => leftOff(grove, thread, reason, index === 0));
      const essentials = [...sessions.slice(0, 1), ...howToWork(grove, tree.projectId), ...neighbours(grove, place)];
      return compose(grove, tree, { limit }, essentials, [
        ...recent(context, grove, tree, audienceAt(grove, place)),
        ...sessions.slice(1),
      ]);
    },
    forContinuation(grove, place, limit, { sessionId, after, currentPrompt }) {
      const tree = treeAt(grove, place);
      const thread = ownThread(grove, sessionId, `This session's own thread, after a ${after}`, currentPrompt);
      const told = new Set(toldItems(grove, sessionId).map((item) => item.spore_id));
      const extras = [
        ...neighbours(grove, place),
        ...thread.slice(1),
        ...recent(context, grove, tree, audienceAt(grove, place)).filter((note) => !told.has(note.spore_id)),
      ];
      if (after === 'resume') return compose(grove, tree, { limit, alreadyTold: told }, thread.slice(0, 1), extras);
      // A compaction has thrown the first briefing away, and the pins and commands must outlast that.
      return compose(grove, tree, { limit }, [...thread.slice(0, 1), ...howToWork(grove, tree.projectId)], extras);
    },
    forSubagent: (grove, place, limit) =>
      compose(grove, treeAt(grove, place), { limit, reason: 'Pinned, and told to a subagent' }, [], []),
  };
}

export function audienceAt(grove: Db, { project_id, agent }: Pick<Workplace, 'project_id' | 'agent'>): Audience {
  return { agent: agent ?? null, root: projectRoot(grove, project_id) };
}

/** Where a session's spores are judged. One in a folder without git has no worktree but the project's root. */
export function treeAt(grove: Db, { project_id, worktree }: Pick<Workplace, 'project_id' | 'worktree'>): Tree {
  return { projectId: project_id, worktree: worktree ?? projectRoot(grove, project_id) };
}
