import type { Db } from '../../store/database.ts';
import { answeredErrors, fixesFor, hasFixes } from '../../store/fixes.ts';
import type { SporeNote } from '../../store/injections.ts';
import { errorSignature } from './error-signature.ts';

/** The fixes for the error in a failed call's output, the best first. */
export function fixesForFailure(grove: Db, projectId: string, output: string): SporeNote[] {
  const signature = hasFixes(grove, projectId) && errorSignature(output);
  return signature ? fixesFor(grove, projectId, signature) : [];
}

/** The fixes whose error a prompt quotes, the best first. */
export function fixesQuotedIn(grove: Db, projectId: string, prompt: string): SporeNote[] {
  const quoted = answeredErrors(grove, projectId).filter(({ signature, content }) =>
    content.split('\n').some((line) => errorSignature(line) === signature && prompt.includes(line)),
  );
  return [...new Set(quoted.map(({ signature }) => signature))].flatMap((one) => fixesFor(grove, projectId, one));
}
