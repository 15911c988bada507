import { basename, isAbsolute } from 'node:path';
import { INSIGHT_KINDS } from '../../../../src-shared/operations/insights.ts';
import type { Injection } from '../../../../src-shared/operations/recall.ts';
import { SECOND, toIso } from '../../../base/clock.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { liveHalf } from '../../agents/agents.ts';
import type { CleanEvent } from '../../capture/hooks/parse-event.ts';
import type { CleanCall, CleanFact, CleanPrompt } from '../../privacy/clean-facts.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import { batchesOfTurn, lastBatch, lastBatchLike } from '../../store/capture/batches.ts';
import type { SessionRow } from '../../store/capture/sessions.ts';
import { type SessionHead, sessionHead } from '../../store/memory/digests.ts';
import {
  type ItemRow,
  lastBriefing,
  type Occasion,
  type SporeNote,
  toldItems,
  wasDeliveryAnswered,
  wasPromptAnswered,
} from '../../store/memory/injections.ts';
import { askedTurns } from '../../store/memory/threads.ts';
import { keptEditsNaming } from '../../store/memory/touches.ts';
import type { Grove } from '../../store/store.ts';
import { hintsTold, markHintTold } from '../../store/watcher/insights.ts';
import { recallable } from '../../watcher/anchors/freshness.ts';
import { risksOf } from '../../watcher/insights/risks.ts';
import { viewOf } from '../../watcher/insights/view.ts';
import type { MemoryContext } from '../context.ts';
import { pathNamer } from '../digest/path-names.ts';
import type { Groundwork, Recall } from '../recall/recall.ts';
import { fixesForFailure } from '../spores/matching-fixes.ts';
import { audienceAt, type Briefer, treeAt } from './briefing.ts';
import { reportPins } from './briefing-jobs.ts';
import { type Code, sporesAboutCode } from './code-spores.ts';
import { collisionsOn } from './collisions.ts';
import { type Block, type Hint, NO_SOURCE, type Note, sporeNote } from './notes.ts';
import { filesTouchedBy } from './touched-files.ts';

/** What the session has yet to hear about the files of an edit. The watcher has not seen the edit itself. */
function riskHints(context: MemoryContext, grove: Grove, session: SessionHead, paths: string[]): Hint[] {
  const { hints: switches } = context.config.current().watcher;
  const kinds = INSIGHT_KINDS.filter((kind) => switches[kind]);
  const view = kinds.length > 0 && viewOf(context, grove, treeAt(grove, session));
  if (!view) return [];

  const nameOf = pathNamer(session);
  const changedToo = (other: string): boolean =>
    keptEditsNaming(grove, session.id, basename(other))
      .flatMap(pathsOfCall)
      .some((spelling) => nameOf(spelling) === other);
  return paths.flatMap((path) => {
    const told = hintsTold(grove, session.id, path);
    const untold = kinds.filter((kind) => !told.includes(kind));
    return risksOf(view, { path, changedToo }, untold).map(({ kind, message, suggested_action, evidence }) => ({
      ...NO_SOURCE,
      at: toIso(view.now),
      label: 'about your edit',
      text: `${message} ${suggested_action}`,
      reason: evidence.join('; '),
      onTold: () => markHintTold(grove, session.id, path, kind),
    }));
  });
}

export interface HookScope {
  grove: Grove;
  session: SessionRow;
  event: CleanEvent;
  deliveryId: string | null;
  groundwork: Groundwork;
}

interface Moment {
  kind: Exclude<Injection['kind'], 'rule'>;
  occasion: Occasion;
  batchId: number | null;
  /** Called in the transaction that records the reply, with how many of the notes it had room for. */
  onTold?(count: number): void;
}

/**
 * What an event calls for, looked up only if its kind is switched on: notes, given what the same reply already holds,
 * or a briefing, which shares out its own budget.
 */
export type Offer = Moment & ({ notes(alongside: ItemRow[]): Note[] } | { block(budget: number): Block });

type Continuation = CleanEvent['continuation'];

// A start has no id. One that comes again this soon, with no turn between, is a second hook for the same event.
const SAME_START_MS = 10 * SECOND;
// Far more sessions than anyone resumes without typing a prompt.
const REMEMBERED_STARTS = 200;
// Subagents are short-lived, so what they have been told is kept in memory only.
const REMEMBERED_SUBAGENT_SPORES = 1000;
// Spares most commands that worked the cost of a signature.
const SOUNDS_LIKE_FAILURE =
  /err|fail|exception|fatal|panic|cannot|can't|could not|unable|not found|no such|denied|refused|undefined|missing|invalid|expected|assert/i;

export function isTyped(fact: CleanFact): fact is CleanPrompt {
  return fact.kind === 'prompt' && fact.origin === 'human';
}

/** Codex does not say whether a command failed, so there its output has to tell. */
function mayHaveFailed(fact: CleanFact): fact is CleanCall {
  if (fact.kind !== 'call' || !fact.result) return false;
  const { success, output } = fact.result;
  return success === null ? fact.action === 'shell' && SOUNDS_LIKE_FAILURE.test(output) : !success;
}

function touchesFiles(fact: CleanFact): fact is CleanCall {
  return fact.kind === 'call' && filesTouchedBy(fact).length > 0;
}

/** Reads nothing but the event, since every tool call passes here. */
export function mayNeedMemory({ type, facts }: CleanEvent): boolean {
  return (
    type === 'start' ||
    type === 'subagent' ||
    facts.some((fact) => isTyped(fact) || mayHaveFailed(fact) || touchesFiles(fact))
  );
}

function forFailure({ grove, session }: HookScope, call: CleanCall): Offer[] {
  const fixes = fixesForFailure(grove, session.project_id, call.result?.output ?? '');
  const [fix] = fixes.length > 0 ? recallable(grove, treeAt(grove, session), fixes) : [];
  // A fix that was told for a prompt is told again when its error really happens.
  if (!fix || toldItems(grove, session.id).some((told) => told.kind === 'error' && told.spore_id === fix.id)) return [];
  const note = { ...sporeNote(fix, `${call.name} failed with an error that was fixed before`), label: 'earlier fix' };
  return [{ kind: 'error', occasion: 'tool', batchId: lastBatch(grove, session.id)?.id ?? null, notes: () => [note] }];
}

export function createOffers(context: MemoryContext, recall: Recall, briefer: Briefer): (scope: HookScope) => Offer[] {
  const { clock } = context;
  /** Sessions that have carried on, in a client that cannot be told so before the next prompt. */
  const awaitingPrompt = new RecentMap<string, Continuation>(REMEMBERED_STARTS);

  /** A client may run two hooks for one start, and reports another when a subagent is resumed. */
  const briefedSubagents = new RecentMap<string, true>(REMEMBERED_STARTS);

  const toldToSubagents = new RecentMap<string, true>(REMEMBERED_SUBAGENT_SPORES);

  /** The reply to a subagent's call reaches that subagent alone, which was briefed with the pins and nothing else. */
  function sporeHints(grove: Grove, session: SessionHead, { subagentId }: CleanCall, files: Code[]): Hint[] {
    const keyOf = (sporeId: number | null): string => `${session.id} ${subagentId} ${sporeId}`;
    let told: Set<number | null> | undefined;
    function hasHeard({ id, pinned }: SporeNote): boolean {
      if (subagentId) return pinned === 1 || toldToSubagents.has(keyOf(id));
      told ??= new Set(toldItems(grove, session.id).map((item) => item.spore_id));
      return told.has(id);
    }
    const listener = { sessionId: session.id, audience: audienceAt(grove, session), hasHeard };
    const notes = sporesAboutCode(grove, treeAt(grove, session), listener, files);
    if (!subagentId) return notes;
    return notes.map((note) => ({ ...note, onTold: () => toldToSubagents.set(keyOf(note.spore_id), true) }));
  }

  function forTouch({ grove, session: { id } }: HookScope, call: CleanCall): Offer[] {
    const session = sessionHead(grove, id);
    if (!session) return [];
    const { hints: switches } = context.config.current().watcher;
    const nameOf = pathNamer(session);
    const files = filesTouchedBy(call)
      .map((file) => ({ ...file, path: nameOf(file.spelling) }))
      .filter(({ path }) => !isAbsolute(path));
    const distinct = [...new Map(files.map((file) => [file.path, file])).values()];
    const hints = [
      ...(switches.collisions ? collisionsOn({ gate: context.gate, grove, now: clock.now() }, session, distinct) : []),
      ...(switches.spores ? sporeHints(grove, session, call, files) : []),
      ...(call.action === 'edit'
        ? riskHints(
            context,
            grove,
            session,
            distinct.map(({ path }) => path),
          )
        : []),
    ];
    if (hints.length === 0) return [];
    const onTold = (count: number): void => {
      for (const hint of hints.slice(0, count)) hint.onTold?.();
    };
    const occasion = call.subagentId ? 'subagent' : 'tool';
    return [{ kind: 'hint', occasion, batchId: lastBatch(grove, id)?.id ?? null, notes: () => hints, onTold }];
  }

  function briefing({ grove, session }: HookScope, budget: number, after: Continuation, currentPrompt?: number): Block {
    const { pins, ...block } = after
      ? briefer.forContinuation(grove, session, budget, { sessionId: session.id, after, currentPrompt })
      : briefer.forNewSession(grove, session, budget);
    if (!after) reportPins(context, session.project_id, pins);
    return block;
  }

  function forSubagent({ grove, session, event, deliveryId }: HookScope): Offer[] {
    const key = `${session.id} ${event.subagentId ?? deliveryId}`;
    if (briefedSubagents.has(key)) return [];
    const batchId = lastBatch(grove, session.id)?.id ?? null;
    const block = (budget: number): Block => briefer.forSubagent(grove, session, budget);
    return [{ kind: 'briefing', occasion: 'subagent', batchId, block, onTold: () => briefedSubagents.set(key, true) }];
  }

  function forStart(scope: HookScope): Offer[] {
    const { grove, session, event } = scope;
    const occasion = event.continuation ?? 'start';
    const batchId = lastBatch(grove, session.id)?.id ?? null;
    const last = lastBriefing(grove, session.id);
    const sameStart = last?.occasion === occasion && last.prompt_batch_id === batchId;
    if (last && (occasion === 'start' || (sameStart && clock.now() - Date.parse(last.at) < SAME_START_MS))) return [];
    return [{ kind: 'briefing', occasion, batchId, block: (budget) => briefing(scope, budget, event.continuation) }];
  }

  function relevantNotes(
    { grove, session, groundwork }: HookScope,
    prompt: string,
    turnId: number,
    alongside: ItemRow[],
  ): Note[] {
    const told = [...toldItems(grove, session.id), ...alongside];
    const place = { tree: treeAt(grove, session), branch: session.branch };
    const asker = { sessionId: session.id, audience: audienceAt(grove, session), turnId, told };
    return recall.notesFor({ grove, ...place, ...groundwork, prompt, asker });
  }

  function forPrompt(scope: HookScope, prompt: CleanPrompt): Offer[] {
    const { grove, session, event } = scope;
    const ofTurn = prompt.turnId ? batchesOfTurn(grove, session.id, prompt.turnId) : [];
    const batch =
      ofTurn.findLast((row) => row.fingerprint === prompt.fingerprint) ??
      lastBatchLike(grove, session.id, prompt.fingerprint);
    if (!batch || wasPromptAnswered(grove, batch.id)) return [];

    const moment = { occasion: 'prompt', batchId: batch.id } as const;
    const relevant: Offer = {
      ...moment,
      kind: 'prompt',
      notes: (told) => relevantNotes(scope, prompt.text, batch.id, told),
    };
    if (liveHalf(event.agent).injection.briefsAt === 'start') return [relevant];
    const after = awaitingPrompt.get(session.id);
    awaitingPrompt.set(session.id, undefined);
    if (!after && askedTurns(grove, session.id, 2).length > 1) return [relevant];
    const block = (budget: number): Block => briefing(scope, budget, after, batch.prompt_number);
    return [{ ...moment, kind: 'briefing', block }, relevant];
  }

  return (scope) => {
    const { grove, session, event, deliveryId } = scope;
    const { briefsAt, events } = liveHalf(event.agent).injection;
    if (event.type === 'start' && briefsAt === 'prompt') awaitingPrompt.set(session.id, event.continuation);
    if (!events.includes(event.name)) return [];

    const failure = event.facts.find(mayHaveFailed);
    const touch = event.facts.find(touchesFiles);
    if (failure || touch)
      return [...(failure ? forFailure(scope, failure) : []), ...(touch ? forTouch(scope, touch) : [])];
    if (deliveryId && wasDeliveryAnswered(grove, session.id, deliveryId)) return [];
    if (event.type === 'subagent') return forSubagent(scope);
    const prompt = event.facts.find(isTyped);
    return prompt ? forPrompt(scope, prompt) : forStart(scope);
  };
}
