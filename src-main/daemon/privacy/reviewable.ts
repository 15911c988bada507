import { HyphaError } from '../../../src-shared/errors.ts';
import { redact } from './redaction/redact.ts';

/** A skill's text. What the user reads must be all that an agent gets: nothing invisible, and nothing that runs by itself. */
export function reviewable(text: string): string {
  const visible = redact(text.replace(/[^\P{Cc}\t\n]|\p{Default_Ignorable_Code_Point}/gu, ''));
  if (/!`|```!/.test(visible)) {
    const cause = 'an agent runs a command that is marked with "!" beside a backtick as it loads the skill';
    throw new HyphaError('invalid_input', `Nothing was drafted: ${cause}. Write it without the mark.`);
  }
  return visible.trim().toWellFormed();
}
