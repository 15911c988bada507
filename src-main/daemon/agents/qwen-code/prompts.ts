import type { PromptFact } from '../facts.ts';
import { promptOf as geminiPromptOf, partsOf, textIn, withoutElement } from '../gemini-cli/parts.ts';

/** What hooks and the client add to a user's message. */
const ADDED_ELEMENTS = ['qwen:user-prompt-submit-context', 'system-reminder'];
const MID_TURN = '[User message received during tool execution]:';

/** What the user typed, from a hook's prompt or a transcript's parts. Null when the client wrote it all. */
export function promptOf(content: unknown): Pick<PromptFact, 'text' | 'origin' | 'attachments' | 'midTurn'> | null {
  const parts = partsOf(content);
  const text = ADDED_ELEMENTS.reduce(withoutElement, textIn(parts)).trim();
  const midTurn = text.startsWith(MID_TURN);
  const attachments = parts.filter((part) => part.inlineData);
  const prompt = geminiPromptOf([midTurn ? text.slice(MID_TURN.length) : text, ...attachments]);
  return prompt && midTurn ? { ...prompt, midTurn } : prompt;
}
