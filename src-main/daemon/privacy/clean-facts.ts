import { hash } from 'node:crypto';
import { LIMITS } from '../../../src-shared/limits.ts';
import type { Agent, CallDescription } from '../agents/agent.ts';
import type { CallFact, CallResult, Fact, PromptFact, ResultFact } from '../agents/facts.ts';
import { isMachineText, isUserReply } from '../agents/typed-text.ts';
import { mayHoldRecalled, withoutRecalled } from './recalled-block.ts';
import { redact, redactSecrets, redactTyped, redactValue } from './redaction/redact.ts';

/** A fact that is fit to store: free of what Hypha injected, redacted, cut to size, and described. */
export type CleanFact = CleanPrompt | CleanCall | CleanResultFact | Exclude<Fact, PromptFact | CallFact | ResultFact>;

export interface CleanPrompt extends Omit<PromptFact, 'sentAs'> {
  fingerprint: string;
}

export interface CleanCall extends Omit<CallFact, 'input' | 'result'>, CallDescription {
  /** JSON. */
  input: string;
  truncated: boolean;
  fingerprint: string;
  result?: CleanResult;
}

export interface CleanResult extends CallResult {
  truncated: boolean;
}

export interface CleanResultFact extends ResultFact {
  result: CleanResult;
}

export const LONGEST_SUMMARY = 500;

interface Cut {
  text: string;
  truncated: boolean;
}

const CUT_MARK = /\n\[truncated by Hypha: (\d+) characters cut\]\n/;

export const cutMark = (characters: number): string => `\n[truncated by Hypha: ${characters} characters cut]\n`;

/** Keeps the start and the end, where a failure is usually reported. */
export function cut(text: string, limit: number): Cut {
  if (text.length <= limit) return { text, truncated: false };
  const head = Math.floor(limit * 0.75);
  // The middle may hold the mark of an earlier cut, made as a long line was read.
  const [earlier = '', count = 0] = CUT_MARK.exec(text.slice(head, head - limit)) ?? [];
  const mark = cutMark(text.length - limit - earlier.length + Number(count));
  return { text: (text.slice(0, head) + mark + text.slice(head - limit)).toWellFormed(), truncated: true };
}

/** Redacts before it cuts, because half a secret matches no pattern. */
export function cleanMessage(text: string, redactText: typeof redact = redactTyped): string {
  return cut(redactText(withoutRecalled(text)), LIMITS.message.most).text;
}

export function fingerprintOf(text: string): string {
  return hash('sha256', text.trim(), 'base64url').slice(0, 16);
}

export const fingerprintOfCall = (tool: string, summary: string): string => fingerprintOf(`${tool}\n${summary}`);

/** A call's input, and all of it as JSON. */
interface Input {
  input: unknown;
  whole: string;
}

function cleanInput(raw: unknown): Input {
  const input = redactValue(raw);
  const whole = JSON.stringify(input ?? null);
  if (!mayHoldRecalled(whole)) return { input, whole };
  const stripped: unknown = JSON.parse(whole, (_key, value: unknown) =>
    typeof value === 'string' ? withoutRecalled(value) : value,
  );
  return { input: stripped, whole: JSON.stringify(stripped) };
}

/** Stays valid JSON, and keeps its shape unless the shape itself is too big. */
function inputJson({ input, whole }: Input): Cut {
  if (whole.length <= LIMITS.toolText.most) return { text: whole, truncated: false };
  const text = JSON.stringify(input, (_key, value: unknown) =>
    typeof value === 'string' ? cut(value, LIMITS.toolText.most).text : value,
  );
  if (text.length <= LIMITS.toolInput.most) return { text, truncated: text !== whole };
  return { text: JSON.stringify(cut(text, LIMITS.toolInput.most).text), truncated: true };
}

/** A private tag in a tool's output is only text, unless the output is the user's reply to a question or a call. */
function cleanResult(agent: Agent, result: CallResult): CleanResult {
  const output = withoutRecalled(result.output);
  const typed = isUserReply(output) || agent.outcomeOf({ ...result, name: '', input: null }).correction !== undefined;
  const { text, truncated } = cut(typed ? redactTyped(output) : redactSecrets(output), LIMITS.toolText.most);
  return { ...result, output: text, truncated };
}

function cleanPrompt({ sentAs, ...fact }: PromptFact): CleanPrompt {
  const clean = (words: string): string => cleanMessage(words, isMachineText(words) ? redact : redactTyped);
  const text = clean(fact.text);
  const origin = isMachineText(text) ? 'system' : fact.origin;
  return { ...fact, text, origin, fingerprint: fingerprintOf(sentAs ? clean(sentAs) : text) };
}

function cleanCall(agent: Agent, fact: CallFact): CleanCall {
  const cleaned = cleanInput(fact.input);
  const description = agent.describeCall(fact.name, cleaned.input);
  const { text, truncated } = inputJson(cleaned);
  return {
    ...fact,
    ...description,
    summary: description.summary.slice(0, LONGEST_SUMMARY).toWellFormed(),
    input: text,
    truncated,
    fingerprint: fingerprintOfCall(fact.name, description.summary),
    result: fact.result && cleanResult(agent, fact.result),
  };
}

/** A message that holds nothing but what Hypha injected is nobody's prompt or answer. */
export function isEcho(fact: Fact): boolean {
  if (fact.kind !== 'prompt' && fact.kind !== 'answer') return false;
  if (fact.kind === 'prompt' && fact.attachments?.length) return false;
  return mayHoldRecalled(fact.text) && withoutRecalled(fact.text) === '';
}

export function cleanFact(agent: Agent, fact: Fact): CleanFact {
  switch (fact.kind) {
    case 'prompt':
      return cleanPrompt(fact);
    case 'call':
      return cleanCall(agent, fact);
    case 'result':
      return { ...fact, result: cleanResult(agent, fact.result) };
    case 'answer':
      return { ...fact, text: cleanMessage(fact.text, redact) };
    case 'remark':
      return { ...fact, text: cleanMessage(fact.text, fact.remark === 'compaction' ? redact : redactTyped) };
    case 'title':
      return { ...fact, text: cleanMessage(fact.text) };
    case 'rewind':
      return fact;
  }
}
