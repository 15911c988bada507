import { HyphaError } from '../../../src-shared/errors.ts';
import type { Exported } from '../../../src-shared/export-format.ts';
import { parseWithinLimits } from '../../base/json.ts';
import { AGENTS } from '../agents/agents.ts';
import { AUTHORITY } from '../capture/record/facts.ts';
import { interpretCall } from '../capture/record/interpret-call.ts';
import { absorbEarlyAnswers, renumber } from '../capture/record/prompts.ts';
import { retitle } from '../capture/record/titles.ts';
import { saveAttachment } from '../capture/transcripts/attachments.ts';
import { type CleanFact, fingerprintOf } from '../privacy/clean-facts.ts';
import { redact, redactSecrets, redactValue } from '../privacy/redaction/redact.ts';
import { folderHere } from '../projects/locate.ts';
import { activityByKey, callRow, firstUnpaired, pairWithHook } from '../store/capture/activities.ts';
import * as batches from '../store/capture/batches.ts';
import { hasRemark, saveRemark } from '../store/capture/remarks.ts';
import { setTitle } from '../store/capture/sessions.ts';
import { markInFix, markSifted } from '../store/memory/fixes.ts';
import { listPurgedStrings } from '../store/privacy/purges.ts';
import { copyProjectToGrove, routeSession } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';
import { attachmentsOfBatch } from '../store/sync/export-rows.ts';
import * as rows from '../store/sync/import-rows.ts';
import { followSession, markOwnSession } from '../store/sync/incoming-rows.ts';
import { citeAwaited } from './citations.ts';
import { settledProject } from './context.ts';
import { BadLine } from './export-lines.ts';
import { MustWait, originOf } from './incoming/arrival.ts';
import { matchTurn } from './match-turn.ts';
import type { Merging, Outcome } from './merging.ts';

type SessionPart = Exported<'turn' | 'call' | 'remark' | 'attachment' | 'distilled'>;

export interface SessionMerge {
  isNew: boolean;
  /** `kept_out` once the session has been deleted here. */
  merge(part: SessionPart): Outcome;
  /** Runs `work` in one transaction of the session's grove. */
  together(work: () => void): void;
  /** Call it after the session's last part, so that a file which is cut off does not make the session look up to date. */
  close(): Outcome;
}

const UNTOUCHED: SessionMerge = {
  isNew: false,
  merge: () => 'unchanged',
  together: (work) => work(),
  close: () => 'unchanged',
};

const clean = (text: string | null): string | null => text && redact(text);

function cleanInput(json: string | null): string | null {
  try {
    return json && JSON.stringify(redactValue(parseWithinLimits(json)));
  } catch {
    throw new BadLine('In this call, input: it must hold JSON.');
  }
}

/** Stores the session if it is new. One that is known stays in the project that it is in. */
export function openSession(merging: Merging, given: Exported<'session'>): SessionMerge {
  const { store, registry, gate } = merging;
  const { session: sessionId, title, summary, notice, branch, cwd, worktree } = given;
  const { arrival } = merging.choices;
  const session = {
    ...given,
    ...(arrival && originOf(arrival, given)),
    title: clean(title),
    summary: clean(summary),
    notice: clean(notice),
    branch: clean(branch),
    cwd: clean(cwd),
    worktree: clean(worktree),
  };
  const routed = registry.projectOf(sessionId);
  const project = routed ?? settledProject(merging, merging.projectId);
  if (arrival && project.grove !== arrival.grove) {
    throw new MustWait(
      'other_grove',
      `A session is in the grove "${project.grove}" on this machine, which does not sync here.`,
    );
  }
  const stored = store.withGrove(project.grove, (grove) => {
    const found = rows.compareSession(grove, sessionId, session.last_event_at);
    if (!routed)
      routeSession(store.state, sessionId, { project_id: project.id, folder: folderHere(project.root, session) });
    if (found) return found;
    copyProjectToGrove(grove, project);
    rows.insertImportedSession(grove, project.id, session);
    return undefined;
  });
  // No teammate knows more of a session than the machine that captured it.
  if (stored?.captured && arrival && !arrival.sender.isOwnPerson) return UNTOUCHED;
  // Sync sends a session in several pieces, and again when only its words have changed.
  const follows = arrival !== undefined && !stored?.captured && !stored?.ahead;
  const isLater = follows || Boolean(stored?.behind);
  // A pause on this machine says nothing about work that was done on another.
  const ranHere = stored?.captured === 1 || gate.hasTurnedAway(sessionId);
  const allows = (fact: CleanFact): boolean => !ranHere || !gate.whyNotIn({ sessionId, fact, asked: true });

  /** The batch here for each turn number in the file. Null for a turn that is kept out. */
  const batchIds = new Map<number, number | null>();
  const taken = new Set<number>();
  /** The row here for each call key in the file. Null for a call that is kept out. */
  const callIds = new Map<string, number | null>();

  function batchOf(turn: number): number | null {
    const id = batchIds.get(turn);
    if (id === undefined) throw new BadLine(`Its turn, number ${turn}, has not been read.`);
    return id;
  }

  function allowsPrompt({ started_at: at, turn_id, transcript_key, ...turn }: Exported<'turn'>): boolean {
    if ([transcript_key, turn_id].some((key) => key && gate.isTurnWithheld(sessionId, key, at))) return false;
    const { origin, mid_turn: midTurn } = turn;
    const fingerprint = turn.fingerprint ?? '';
    return allows({ kind: 'prompt', text: '', at, origin, midTurn, fingerprint, turnId: turn_id ?? undefined });
  }

  function takePrompt(grove: Grove, batch: batches.BatchIdentity, turn: Exported<'turn'>): boolean {
    const { prompt, fingerprint, origin, started_at } = turn;
    const knowsMore = batch.fingerprint === null || (batch.transcript_key === null && turn.transcript_key !== null);
    if (!knowsMore || prompt === null || !allowsPrompt(turn)) return false;
    const mid_turn = turn.mid_turn ? 1 : 0;
    batches.setPrompt(grove, batch.id, {
      user_prompt: redact(prompt),
      origin,
      started_at,
      mid_turn,
      fingerprint: fingerprint ?? '',
    });
    return true;
  }

  function takeAnswer(grove: Grove, batch: batches.BatchIdentity, turn: Exported<'turn'>): boolean {
    if (turn.answer === null) return false;
    const source = turn.answer_source ?? 'interim';
    const lead = batch.response_source ? AUTHORITY[source] - AUTHORITY[batch.response_source] : 1;
    if (lead < 0 || (lead === 0 && !isLater)) return false;
    const text = redact(turn.answer);
    if (!allows({ kind: 'answer', text, final: true, turnId: turn.turn_id ?? undefined })) return false;
    if (lead === 0 && text === batches.responseOf(grove, batch.id)) return false;
    batches.setResponse(grove, batch.id, text, source);
    return true;
  }

  function mergeTurn(grove: Grove, given: Exported<'turn'>): Outcome {
    const fingerprint = given.prompt === null ? null : (given.fingerprint ?? fingerprintOf(given.prompt));
    const turn = { ...given, fingerprint };
    const known = matchTurn(grove, sessionId, turn, taken);
    if (!known && !allowsPrompt(turn)) {
      batchIds.set(turn.turn, null);
      return 'kept_out';
    }
    const last = batches.lastBatch(grove, sessionId);
    const batch = known ?? batches.appendBatch(grove, sessionId, turn.started_at, turn.turn_id);
    batchIds.set(turn.turn, batch.id);
    taken.add(batch.id);

    const gainsKey = (['hook_key', 'transcript_key'] as const).find(
      (key) => turn[key] && !batch[key] && !batches.batchByKey(grove, sessionId, key, turn[key]),
    );
    if (gainsKey) {
      batches.setBatchKeys(grove, {
        ...batch,
        turn_id: batch.turn_id ?? turn.turn_id,
        hook_key: batch.hook_key ?? turn.hook_key,
        transcript_key: batch.transcript_key ?? turn.transcript_key,
        transcript_position: batch.transcript_position ?? turn.transcript_position,
      });
    }
    const changes = [takePrompt(grove, batch, turn)];
    // No record says that the machine which captured it has merged two turns, so the same is done here.
    const isNewPrompt = follows && turn.prompt !== null && (!known || gainsKey);
    if (isNewPrompt && absorbEarlyAnswers({ grove, sessionId }, { ...batch, turn_id: turn.turn_id }, taken))
      renumber({ grove, sessionId });
    changes.push(takeAnswer(grove, batch, turn));
    if (turn.rewound) changes.push(rows.markTurnRewound(grove, batch.id));
    if (turn.spore_forgotten) rows.markTurnForgotten(grove, batch.id);
    if (known) return changes.includes(true) ? 'updated' : 'unchanged';
    batches.completeBatch(grove, batch.id);
    if (stored && last && turn.started_at < last.started_at) renumber({ grove, sessionId });
    retitle({ grove, sessionId });
    return 'added';
  }

  function matchCall(grove: Grove, call: Exported<'call'>): number | undefined {
    const same =
      activityByKey(grove, sessionId, 'call_key', call.key) ??
      (call.hook_key ? activityByKey(grove, sessionId, 'hook_key', call.hook_key) : undefined);
    if (same || !call.fingerprint || !stored?.captured) return same?.id;
    const twin = firstUnpaired(grove, sessionId, call.fingerprint, call.in_transcript ? 0 : 1);
    if (twin && call.hook_key) pairWithHook(grove, twin.id, call.hook_key);
    return twin?.id;
  }

  function mergeCall(grove: Grove, given: Exported<'call'>): Outcome {
    const batchId = given.turn === null ? null : batchOf(given.turn);
    const { tool: name, action, key, started_at: at } = given;
    const fact = { name, action, at, summary: '', input: '', truncated: false, fingerprint: '' };
    const turnId = given.turn_id ?? undefined;
    const allowed = [key, given.hook_key ?? key].every((key) => allows({ kind: 'call', ...fact, key, turnId }));
    if ((given.turn !== null && batchId === null) || !allowed) {
      callIds.set(key, null);
      return 'kept_out';
    }

    const call = {
      ...given,
      tool: redact(name),
      summary: redact(given.summary),
      file: clean(given.file),
      files: given.files?.map((file) => redact(file)) ?? null,
      input: cleanInput(given.input),
      output: given.output && redactSecrets(given.output),
    };
    const known = matchCall(grove, call);
    const id = known ?? rows.insertImportedCall(grove, batchId, call);
    if (call.in_fix) markInFix(grove, id);
    callIds.set(key, id);
    if (known !== undefined && !rows.advanceCall(grove, id, batchId, call)) return 'unchanged';
    // An older export has no remarks, and does not say which calls were refused.
    interpretCall(grove, AGENTS[session.agent], id);
    return known === undefined ? 'added' : 'updated';
  }

  function mergeRemark(grove: Grove, { turn, call, key: givenKey, kind, at, text }: Exported<'remark'>): Outcome {
    const batchId = turn === null ? null : batchOf(turn);
    const callId = call === null ? null : callIds.get(call);
    if (callId === undefined) throw new BadLine('Its call has not been read.');
    const allowed = allows({ kind: 'remark', key: givenKey, remark: kind, at, text: '' });
    if ((turn !== null && batchId === null) || (call !== null && callId === null) || !allowed) return 'kept_out';
    // A remark's key begins with its call's, and the call may have another key on this machine.
    const key = call && callId ? callRow(grove, callId).call_key + givenKey.slice(call.length) : givenKey;
    if (stored && !isLater && hasRemark(grove, sessionId, key)) return 'unchanged';
    const remark = { prompt_batch_id: batchId, activity_id: callId, key, kind, at, text: redact(text) };
    return saveRemark(grove, sessionId, remark) ? 'updated' : 'unchanged';
  }

  function mergeAttachment(
    grove: Grove,
    batchId: number,
    { media_type: mediaType, base64 }: Exported<'attachment'>,
  ): Outcome {
    try {
      // The file's name comes from its content, never from the export.
      const saved = saveAttachment({
        attachment: { mediaType, base64 },
        transcriptPath: '',
        folder: grove.attachments,
        purged: listPurgedStrings(store.state),
      });
      if (attachmentsOfBatch(grove, batchId).some(({ file_name }) => file_name === saved.fileName)) return 'unchanged';
      batches.addAttachment(grove, batchId, { ...saved, mediaType });
      return 'added';
    } catch (error) {
      throw error instanceof HyphaError && error.code === 'invalid_input' ? new BadLine(error.message) : error;
    }
  }

  function mergePart(grove: Grove, part: SessionPart): Outcome {
    if (part.type === 'turn') return mergeTurn(grove, part);
    if (part.type === 'call') return mergeCall(grove, part);
    if (part.type === 'remark') return mergeRemark(grove, part);
    const batchId = batchOf(part.turn);
    if (batchId === null) return 'kept_out';
    if (part.type === 'attachment') return mergeAttachment(grove, batchId, part);
    for (const task of part.tasks) rows.markDistilled(grove, batchId, task);
    return 'unchanged';
  }

  function close(grove: Grove): Outcome {
    // A title or a summary may repeat a turn that is kept out, so they wait until all turns have been seen.
    const told = [...batchIds.values()].includes(null) ? { ...session, title: null, summary: null } : session;
    if (!stored && told.title) setTitle(grove, sessionId, told.title);
    if (arrival) citeAwaited(grove, sessionId);
    if (follows) followSession(grove, told);
    if (arrival && session.teammate === null) markOwnSession(grove, session);
    if (session.machine && !stored?.captured) markSifted(grove, sessionId);
    return rows.advanceSession(grove, told) && stored ? 'updated' : 'unchanged';
  }

  return {
    isNew: !stored,
    merge: (part) => registry.withSession(sessionId, (grove) => mergePart(grove, part)) ?? 'kept_out',
    together(work) {
      const home = registry.projectOf(sessionId);
      if (home) store.withGrove(home.grove, (grove) => grove.transaction(work));
      else work();
    },
    close: () => registry.withSession(sessionId, close) ?? 'unchanged',
  };
}
