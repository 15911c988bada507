import { setImmediate as letOthersRun } from 'node:timers/promises';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { withProject, withProjectIfAny } from '../../projects/project-grove.ts';
import { sessionHead } from '../../store/memory/digests.ts';
import type { Audience, SporeNote, ToldItem } from '../../store/memory/injections.ts';
import * as rows from '../../store/memory/recall.ts';
import type { Grove } from '../../store/store.ts';
import { judge, recallable } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import type { MemoryContext } from '../context.ts';
import { type Note, sporeNote } from '../injection/notes.ts';
import type { WordIndex } from '../search/word-index.ts';
import { fixesQuotedIn } from '../spores/matching-fixes.ts';
import { asPersonal, readPersonal } from '../spores/personal.ts';
import type { Corpora, ProjectCorpus } from './corpora.ts';
import { type Cue, cuesAmong, nameCues, type Word, wordsOf } from './cues.ts';
import type { Closeness, PromptMeaning } from './meanings.ts';
import { type Passage, profileOf } from './profile.ts';
import { namesOf } from './profiler.ts';
import {
  type Ask,
  askOf,
  type Circumstances,
  type Match,
  rankSessions,
  rankSpores,
  type Scan,
  scanSessions,
  scanSpores,
} from './ranking.ts';
import { type Ties, tell } from './session-note.ts';

/** A prompt's words, compared with a project's memory. */
export interface WordScan {
  ask: Ask;
  sessions: Scan<string>;
  spores: Scan<number>;
}

/** What has been worked out about a prompt before its notes are chosen. */
export interface Groundwork {
  words?: WordScan;
  /** Without it, the prompt goes by words alone. */
  meaning?: PromptMeaning | null;
}

interface RecallRequest extends Groundwork {
  grove: Grove;
  /** Where spores are judged and edits are looked for. */
  tree: Tree;
  branch: string | null;
  prompt: string;
  /** Null for a preview. */
  asker: Asker | null;
}

interface Asker {
  sessionId: string;
  audience: Audience;
  /** The prompt's own turn. */
  turnId: number;
  /** What it has been told. An item with no kind is in the same reply. */
  told: (Omit<ToldItem, 'kind'> & Partial<Pick<ToldItem, 'kind'>>)[];
}

export interface Recall {
  /** What bears on a prompt: a fix for an error that it quotes, then spores, then earlier sessions. Writes no record. */
  notesFor(request: RecallRequest): Note[];
  /** The slow part of `notesFor`, for a caller that waits for the prompt's meaning anyway. */
  scanWords(grove: Grove, projectId: string, prompt: string, askerId?: string): WordScan;
  /** Reads the project's vectors from a model, as far as a hook has time for. Returns whether that was all. */
  readVectors(grove: Grove, projectId: string, model: string): boolean;
  /** Reads the project's profiles in the background, so that its next prompt does not wait for them. */
  preload(projectId: string): void;
  /** Resolves once all of a project's memory is at hand, which a hook cannot wait for. */
  prepare(projectId: string, model?: string): Promise<void>;
  close(): void;
}

// Each one takes room in the agent's context, unasked.
const MOST_NOTES = 3;
const MOST_SESSIONS = 2;
// A long session is not told one weaker note after another about the same thing.
const BEST_SESSIONS = 6;
// How much of the asking session is read, in turns, in characters of each text, and in files.
const SO_FAR = { turns: 2, characters: 3000, files: 20 };
// A branch with this many sessions counts for half, since `main` says nothing of what they were about.
const SESSIONS_OF_A_LONG_BRANCH = 10;
// A branch that weighs less is not worth naming as a reason.
const TELLING_BRANCH = 0.3;
// Words or meaning that gave less than this share of a score are not what brought the note.
const TELLING_SHARE = 0.25;

/** Ends "The prompt and this session …". */
function whatTheyShare({ cues, byMeaning }: Pick<Ties, 'cues' | 'byMeaning'>): string {
  if (cues.length === 0) return 'are close in meaning';
  return `both mention ${nameCues(cues)}${byMeaning >= TELLING_SHARE ? ', and are close in meaning' : ''}`;
}

function sessionSoFar({ grove, asker }: RecallRequest): Passage[] {
  if (!asker) return [];
  const turns = rows.keptTurns(grove, asker.sessionId, SO_FAR.turns + 1).filter(({ id }) => id !== asker.turnId);
  const turnIds = turns.map(({ id }) => id);
  const texts = turns.flatMap(({ prompt, answer }) => [prompt, answer].map((text) => text.slice(0, SO_FAR.characters)));
  return [...texts, namesOf(rows.filesOfTurns(grove, turnIds, SO_FAR.files))].map((text) => [text, 1]);
}

function branchOf({ grove, tree, branch, asker }: RecallRequest, sessions: number): Circumstances['branch'] {
  const found = branch ? rows.sessionsOnBranch(grove, tree.projectId, branch, 10 * SESSIONS_OF_A_LONG_BRANCH) : [];
  const sessionIds = new Set(found.filter((id) => id !== asker?.sessionId));
  const elsewhere = Math.max(0, 1 - sessionIds.size / Math.max(1, sessions));
  return { sessionIds, weight: elsewhere * 0.5 ** (sessionIds.size / SESSIONS_OF_A_LONG_BRANCH) };
}

/** Whether a turn has been told, or its spore has, or a spore shows it to be out of date. */
function isSpent({ grove, tree, asker }: RecallRequest, turnId: number, spores: Set<number>): boolean {
  if (asker?.told.some(({ batch_id }) => batch_id === turnId)) return true;
  return rows
    .sporesOfTurn(grove, turnId)
    .some((id) => id === null || spores.has(id) || judge(grove, tree, id).freshness === 'gone');
}

function sessionNote(
  request: RecallRequest,
  sessionId: string,
  ties: Ties,
  toldSpores: Set<number>,
  isOfBranch: boolean,
): Note[] {
  const { grove, tree, branch } = request;
  const session = sessionHead(grove, sessionId);
  const telling = session && tell(grove, session, ties, { worktree: tree.worktree, branch });
  if (!telling || isSpent(request, telling.episode.id, toldSpores)) return [];
  const { id: batch_id, prompt_number, at } = telling.episode;
  const place = isOfBranch ? ', on the same branch,' : '';
  const reason = `The prompt and this earlier session${place} ${whatTheyShare(ties)}`;
  const source = { spore_id: null, session_id: sessionId, batch_id, prompt_number };
  return [{ ...source, text: telling.text, reason, at, label: 'earlier session', machine: session.machine }];
}

function fixNotes({ grove, tree, prompt }: RecallRequest, told: Set<number>): Note[] {
  const [fix] = recallable(grove, tree, fixesQuotedIn(grove, tree.projectId, prompt));
  if (!fix || told.has(fix.id)) return [];
  return [{ ...sporeNote(fix, 'The prompt quotes the error that this fixed'), label: 'earlier fix' }];
}

function sporeNotes(
  context: MemoryContext,
  { grove, tree, asker }: RecallRequest,
  match: Match<number>,
  cues: () => Cue[],
): Note[] {
  const findIn = (db: Grove): SporeNote | undefined => rows.recallableSpore(db, match.owner, asker?.audience);
  const own = findIn(grove);
  const personal = !own && readPersonal(context, tree.projectId, findIn);
  const found = personal ? [asPersonal(personal)] : recallable(grove, tree, own ? [own] : []);
  return Array.from(found, (spore) => {
    const shared = whatTheyShare({ cues: cues(), byMeaning: match.byMeaning });
    return sporeNote(spore, `The prompt and this ${spore.type.replace('_', '-')} ${shared}`);
  });
}

function isUnpinnedImport(context: MemoryContext, { grove, tree }: RecallRequest, id: number): boolean {
  const isIn = (db: Grove): boolean => rows.isUnpinnedImport(db, id);
  return isIn(grove) || readPersonal(context, tree.projectId, isIn) === true;
}

export function createRecall(context: MemoryContext, index: WordIndex, corpora: Corpora): Recall {
  const { store, gate, log } = context;
  const preloading = new Set<string>();
  let closed = false;

  function corpusOf(grove: Grove, projectId: string): ProjectCorpus {
    const withPersonal = readPersonal(context, projectId, (personal) => {
      index.refresh(personal.name);
      return corpora.of(grove, projectId, personal);
    });
    return withPersonal ?? corpora.of(grove, projectId);
  }

  async function readProfiles(projectId: string): Promise<void> {
    const hasMore = (grove: Grove): boolean => corpusOf(grove, projectId).stamp === null;
    do await letOthersRun();
    while (!closed && withProjectIfAny(store, projectId, hasMore));
  }

  function preload(projectId: string): void {
    if (preloading.has(projectId)) return;
    preloading.add(projectId);
    readProfiles(projectId)
      // The next prompt meets the same failure, and raises the alert.
      .catch((error) => log.warn('recall.preload_failed', { message: errorMessage(error) }))
      .finally(() => preloading.delete(projectId));
  }

  function scanWords(grove: Grove, projectId: string, prompt: string, askerId?: string): WordScan {
    index.refresh(grove.name, askerId);
    const { sessions, spores, stamp } = corpusOf(grove, projectId);
    if (stamp === null) preload(projectId);
    const ask = askOf(prompt);
    return { ask, sessions: scanSessions(sessions, ask), spores: scanSpores(spores, ask) };
  }

  function readVectors(grove: Grove, projectId: string, model: string): boolean {
    const meanings = corpora.meaningsOf(grove, projectId, model);
    return readPersonal(context, projectId, (personal) => meanings.refresh(grove, personal)) ?? meanings.refresh(grove);
  }

  function notesFor(request: RecallRequest): Note[] {
    const { grove, tree, prompt, asker, meaning } = request;
    const { ask, sessions, spores } = request.words ?? scanWords(grove, tree.projectId, prompt, asker?.sessionId);
    const close: Closeness | undefined = meaning
      ? corpora.meaningsOf(grove, tree.projectId, meaning.model).closenessTo(meaning, grove)
      : undefined;
    const tiesOf = (match: Match<string>): Ties => {
      const { owner, byMeaning } = match;
      return { cues: cuesOf(match), byMeaning, closeness: close && byMeaning > 0 ? close.within(owner) : () => 0 };
    };
    let words: Word[] | undefined;
    const cuesOf = (match: Match<unknown>): Cue[] => {
      if (1 - match.byMeaning < TELLING_SHARE) return [];
      words ??= wordsOf(ask.text);
      return cuesAmong(words, match.shares());
    };
    const toldSpores = new Set(asker?.told.flatMap(({ spore_id }) => spore_id ?? []));
    const toldSessions = new Set(
      asker?.told.flatMap(({ kind, session_id }) => (kind === 'prompt' && session_id) || []),
    );

    const fixes = fixNotes(request, toldSpores);
    const unheard = rankSpores(spores, close).filter(
      ({ owner }) => !toldSpores.has(owner) && owner !== fixes[0]?.spore_id,
    );
    const notesOf = (match: Match<number>): Note[] => sporeNotes(context, request, match, () => cuesOf(match));
    const notes = [...fixes];
    // Another tool's hundreds of memories would fill every reply, so all but the best wait for the room that is left.
    const waiting: Match<number>[] = [];
    let hasImported = false;
    for (const match of unheard) {
      if (notes.length >= MOST_NOTES) break;
      const isImported = isUnpinnedImport(context, request, match.owner);
      if (isImported && hasImported) waiting.push(match);
      else {
        const found = notesOf(match);
        notes.push(...found);
        hasImported ||= isImported && found.length > 0;
      }
    }
    for (const { spore_id } of notes) toldSpores.add(spore_id as number);

    const branch = branchOf(request, sessions.members.length);
    const circumstances = { sessionId: asker?.sessionId, soFar: profileOf(sessionSoFar(request)), branch };
    const isOfBranch = (id: string): boolean => branch.weight >= TELLING_BRANCH && branch.sessionIds.has(id);
    const earlier = rankSessions(sessions, close, circumstances)
      .values()
      .filter(({ owner }) => gate.whyNotOut({ sessionId: owner }) !== 'excluded')
      .take(BEST_SESSIONS)
      .filter(({ owner }) => !toldSessions.has(owner))
      .flatMap((match) => sessionNote(request, match.owner, tiesOf(match), toldSpores, isOfBranch(match.owner)))
      .take(Math.min(MOST_SESSIONS, MOST_NOTES - notes.length));
    const sessionNotes = [...earlier];
    const room = MOST_NOTES - notes.length - sessionNotes.length;
    return [...notes, ...waiting.values().flatMap(notesOf).take(room), ...sessionNotes];
  }

  return {
    notesFor,
    scanWords,
    readVectors,
    preload,
    close() {
      closed = true;
    },
    async prepare(projectId, model) {
      await index.catchUp();
      const isAtHand = (grove: Grove): boolean =>
        corpusOf(grove, projectId).stamp !== null && (!model || readVectors(grove, projectId, model));
      while (!withProject(store, projectId, isAtHand)) await letOthersRun();
    },
  };
}
