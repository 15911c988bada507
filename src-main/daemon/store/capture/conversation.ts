/**
 * SQL: whether a row of `prompt_batches`, called `batch`, is work that a person asked for and did not take back. A
 * command counts if the agent acted on it, so `/fix-issue` does and `/clear` does not.
 */
export const IS_ASKED_TURN = `(NOT batch.rewound AND batch.user_prompt != '' AND (batch.origin = 'human'
  OR batch.origin = 'command' AND (batch.response != '' OR EXISTS (SELECT 1 FROM activities WHERE prompt_batch_id = batch.id))))`;

// Changes when the batch gains a prompt, an answer or a call, and not when it is renumbered or mined again.
export const STAMP = `format('%d %d %d', octet_length(b.user_prompt), octet_length(b.response),
  (SELECT max(id) FROM activities WHERE prompt_batch_id = b.id AND session_id = b.session_id))`;

/** SQL: the column `machine` for showing. Anyone can give their machine any name, so a teammate's says whose it is. */
export const shownMachine = (sessions: string): string =>
  `coalesce(${sessions}.teammate || '''s ', '') || ${sessions}.machine AS machine`;

/** SQL: sync brought the session `s`, and none of it ran here. Its own machine learns from it, so this one does not. */
export const RAN_ELSEWHERE = "(s.machine IS NOT NULL AND s.source = 'imported' AND s.transcript_path IS NULL)";
