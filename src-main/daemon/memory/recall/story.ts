import type { Db } from '../../store/db/database.ts';
import * as rows from '../../store/memory/recall.ts';

/** A turn with all that recall reads of it. */
export interface Episode extends rows.RecallableTurn {
  remarks: rows.RecallableRemark[];
  /** The latest first. */
  edits: rows.TurnEdit[];
}

// A session of more than this is known by its latest part. Few are: it is about 25,000 words.
const MOST_CHARACTERS = 150_000;
const MOST_TURNS = 300;
const MOST_EDITS = 500;
// In bytes, which say about as much in any script: "Committed and pushed to main.", and "Done."
const LONGEST_ACKNOWLEDGEMENT = 40;
const LONGEST_YES = 6;

/**
 * A prompt that was never answered or acted on has nothing to pass on. Nor has an order that changed no file and was
 * only acknowledged, such as "run the tests". An answer to a question may be as short as it likes.
 */
export function hasOutcome({ prompt, answer, remarks, edits }: Episode): boolean {
  if (remarks.length > 0 || edits.length > 0) return true;
  return Buffer.byteLength(answer) > (/[?？؟]/.test(prompt) ? LONGEST_YES : LONGEST_ACKNOWLEDGEMENT);
}

/** The turns of a session that were not taken back, the latest first. */
export function storyOf(grove: Db, sessionId: string): Episode[] {
  const turns = rows.keptTurns(grove, sessionId, MOST_TURNS);
  const turnIds = turns.map(({ id }) => id);
  const remarks = Map.groupBy(rows.remarksOfTurns(grove, turnIds), (remark) => remark.prompt_batch_id);
  const edits = Map.groupBy(rows.latestEdits(grove, sessionId, MOST_EDITS), (edit) => edit.prompt_batch_id);
  const story: Episode[] = [];
  let room = MOST_CHARACTERS;
  for (const turn of turns) {
    if (room <= 0) break;
    const episode = { ...turn, remarks: remarks.get(turn.id) ?? [], edits: edits.get(turn.id) ?? [] };
    room -= episode.remarks.reduce((sum, { text }) => sum + text.length, turn.prompt.length + turn.answer.length);
    story.push(episode);
  }
  return story;
}
