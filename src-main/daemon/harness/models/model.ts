import type { Fault } from '../../../base/provider-answer.ts';
import type { Charge } from '../../store/harness/spending.ts';

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  input: Record<string, unknown>;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model sent it: a string where its JSON was cut off or broken. */
  input: unknown;
}

export type Message =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: ToolCall[]; whole?: Reply['whole'] }
  | { role: 'tool'; results: { id: string; name: string; text: string; failed: boolean }[] };

export interface Request {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  /** In place of the provider's `max_output_tokens`. */
  maxOutputTokens?: number;
  /** Told of each entry in Spending that the request makes, and again when the entry is corrected. */
  onCharge?(id: number, charge: Charge): void;
  signal: AbortSignal;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  /** The turn in the wire's own form, with the reasoning that providers demand back. Only that wire reads it. */
  whole?: unknown;
  /** Set where the provider answered, and charged, but gave no result. The budget counts the reply and throws this. */
  failure?: ModelError;
  /** A wire gives 0 where the provider gave no count, and the budget puts in an estimate. */
  inputTokens: number;
  outputTokens: number;
  /** Where the provider says what it charged. */
  costUsd?: number;
}

// Room for a page of spores or a skill, and within what nearly every model can give.
export const DEFAULT_OUTPUT_TOKENS = 8192;

// A notice about a quota or a login comes as plain text, again and again. It is not worth a whole turn budget.
export const MOST_IDLE_TURNS = 3;

/** One stateless request to a provider, with no retry. Rejects with a `ModelError`, unless it was aborted. */
export type Ask = (model: string, request: Request) => Promise<Reply>;

/** One provider's API. Its errors may be of any class and may quote the key, both of which the client mends. */
export interface Wire {
  ask: Ask;
  listModels(signal: AbortSignal): Promise<string[]>;
}

export type FailureKind =
  | 'rate_limit'
  | 'timeout'
  | 'temporary_failure'
  | 'auth_error'
  | 'invalid_input'
  | 'context_overflow'
  | 'circuit_open'
  | 'cap_reached'
  | 'provider_not_allowed';

// The usual figure for English and code. It serves estimates, where no provider has counted yet.
export const CHARACTERS_IN_TOKEN = 4;

const KIND_OF_FAULT: Record<Fault, FailureKind> = {
  account: 'auth_error',
  too_long: 'context_overflow',
  flagged: 'invalid_input',
  loading: 'temporary_failure',
  no_tools: 'invalid_input',
};

export function kindOfRefusal(status: number, fault: Fault | undefined): FailureKind {
  if (fault) return KIND_OF_FAULT[fault];
  if (status === 401 || status === 402 || status === 403) return 'auth_error';
  if (status === 429) return 'rate_limit';
  if (status === 408 || status === 504) return 'timeout';
  return status >= 300 && status < 500 && status !== 409 ? 'invalid_input' : 'temporary_failure';
}

export function isTransient(error: unknown): error is ModelError {
  return error instanceof ModelError && ['rate_limit', 'timeout', 'temporary_failure'].includes(error.kind);
}

/** Its message never holds a key. */
export class ModelError extends Error {
  readonly kind: FailureKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: FailureKind, message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The server is up, and has yet to load its model. */
export class ModelLoading extends ModelError {
  constructor(message: string) {
    super('temporary_failure', message);
  }
}

/** The address or the model is the wrong one, so any other work would be refused too. */
export class WrongModel extends ModelError {
  constructor(message: string) {
    super('invalid_input', message);
  }
}

/** The model, or its server, takes no tools. */
export class LacksTools extends WrongModel {}
