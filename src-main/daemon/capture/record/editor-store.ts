// An editor may hold a session twice, in a transcript and in its own store, under ids that have nothing in common.
// A turn that both have is the transcript's, whichever is read first, and the store gives the rest.
import { EDITOR_KEY_PREFIX } from '../../agents/facts.ts';
import type { CleanFact, CleanPrompt } from '../../privacy/clean-facts.ts';
import { activityByKey } from '../../store/capture/activities.ts';
import { batchByKey } from '../../store/capture/batches.ts';
import * as editorRows from '../../store/capture/editor-rows.ts';
import type { Recording } from './recording.ts';

type Session = Pick<Recording, 'grove' | 'sessionId'>;

/** The transcript's turns that the store's have not matched yet, by fingerprint. It lasts for one reading of the store. */
export type UnmatchedTurns = Map<string, { started_at: string }[]>;

export const isFromEditor = (fact: CleanFact): boolean =>
  'key' in fact && fact.key?.startsWith(EDITOR_KEY_PREFIX) === true;

export function transcriptTurns({ grove, sessionId }: Session): UnmatchedTurns {
  const turns = editorRows.listTranscriptTurns(grove, { sessionId, prefix: EDITOR_KEY_PREFIX });
  return Map.groupBy(turns, ({ fingerprint }) => fingerprint);
}

/** The store's facts without the prompts that the transcript gave. Their calls and answers then find no turn. */
export function withoutTranscriptTurns(session: Session, facts: CleanFact[], unmatched: UnmatchedTurns): CleanFact[] {
  const prompts = facts.filter((fact): fact is CleanPrompt => fact.kind === 'prompt' && !hasTurn(session, fact.key));
  const own = new Set<CleanFact>();
  for (const [fingerprint, alike] of Map.groupBy(prompts, (prompt) => prompt.fingerprint)) {
    // The same words may have been typed before the transcript began or after it stopped, so time decides.
    for (const turn of unmatched.get(fingerprint)?.splice(0, alike.length) ?? [])
      alike.splice(nearestTo(turn.started_at, alike), 1);
    for (const prompt of alike) own.add(prompt);
  }
  return facts.flatMap((fact): CleanFact[] => {
    if (fact.kind !== 'prompt' || hasTurn(session, fact.key)) return [fact];
    // A turn that stands between this one and the store's last was not taken back: it is the transcript's.
    return own.has(fact) ? [{ ...fact, follows: undefined }] : [];
  });
}

/** The index of the prompt that is nearest in time, or of the first if any has no time. */
function nearestTo(time: string, prompts: CleanPrompt[]): number {
  const gaps = prompts.map(({ at = '' }) => Math.abs(Date.parse(at) - Date.parse(time)));
  return Math.max(0, gaps.indexOf(Math.min(...gaps)));
}

/** Gives the transcript's keys to the rows that the store gave first, so that recording `facts` finds them. */
export function takeOverFromEditor(session: Session, facts: CleanFact[]): void {
  const { grove, sessionId } = session;
  const rows = { sessionId, prefix: EDITOR_KEY_PREFIX };
  if (!editorRows.hasEditorRows(grove, rows)) return;
  for (const fact of facts) {
    if ((fact.kind !== 'prompt' && fact.kind !== 'call') || !fact.key) continue;
    const { key } = fact;
    if (fact.kind === 'prompt' && !hasTurn(session, key))
      editorRows.rekeyEditorTurn(grove, { ...rows, key, fingerprint: fact.fingerprint, at: fact.at ?? null });
    if (fact.kind === 'call' && !activityByKey(grove, sessionId, 'call_key', key)) {
      const { action, summary, promptKey = null, subagentId = null } = fact;
      editorRows.rekeyEditorCall(grove, { ...rows, key, action, summary, promptKey, subagentId });
    }
  }
}

function hasTurn({ grove, sessionId }: Session, key: string = ''): boolean {
  return batchByKey(grove, sessionId, 'transcript_key', key) !== undefined;
}
