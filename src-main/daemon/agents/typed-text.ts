import type { PromptFact } from './facts.ts';

// A second slash makes it a path.
const SLASH_COMMAND = /^(\/[\p{L}\p{N}_:.-]+)(?:\s+(.*))?$/su;

/** What the user typed, with a slash command spelled `/name args`. */
export function typedText(text: string): Pick<PromptFact, 'text' | 'origin'> {
  const [, name, args = ''] = SLASH_COMMAND.exec(text) ?? [];
  return name ? { text: `${name} ${args}`.trim(), origin: 'command' } : { text, origin: 'human' };
}

/** What Claude Code puts in front of an approved plan, which it sends as the first prompt of a fresh context. */
export const PLAN_HANDOVER = /^Implement the following plan:\s*/;

/** The tags and openings with which clients speak in the user's place. Hooks give no other sign of it. */
const MACHINE_TAG =
  /^\s*<(?:[a-z]+[-_]notification|(?:teammate|agent|cross-session)-message|user-prompt-submit-hook|hook_prompt|scheduled-task|tick|heartbeat|goal_context|[a-z]+_internal_context|turn_aborted)[\s>]/;
const MACHINE_OPENING =
  /^\s*(?:Another \w+ session sent a message|Operation stopped by hook:|\w+ hook feedback:\n|Unknown (?:slash command|skill): \S+\s*$|Caveat: The messages below were generated|This session is being continued from a previous conversation|\[SYSTEM NOTIFICATION)/;

export function isMachineText(text: string): boolean {
  return MACHINE_TAG.test(text) || MACHINE_OPENING.test(text);
}

/** How clients open the result of a question or of a rejected plan, or name the field that has the user's answers. */
const USER_REPLY =
  /^(?:(?:The u|U)ser (?:has )?(?:answered|selected|responded|provided the following answers)|Your questions have been|Plan (?:was )?(?:not approved|rejected))|^\s*\{.*"answers":/s;

/** Whether a tool's output may carry words that the user typed. */
export function isUserReply(output: string): boolean {
  return USER_REPLY.test(output);
}
