import type { Origin, RemarkKind } from '../../../src-shared/operations/sessions.ts';

/**
 * What happened in a session, apart from any agent's wire format. Hooks and transcripts both yield facts, and
 * the ids below are what makes the two sightings one row. Text is raw: capture redacts and cuts it.
 */
export type Fact = PromptFact | CallFact | ResultFact | AnswerFact | RemarkFact | RewindFact | TitleFact;

interface Timed {
  /** ISO 8601 in UTC, from the transcript's row. A hook's facts leave it out and take the delivery's time. */
  at?: string;
  /** Transcripts only: where its rows were written, if not where the session began. Set by the reader. */
  folders?: string[];
}

interface InTurn {
  /** The agent's id for the turn, only where its hooks and its transcript give the same one. */
  turnId?: string;
  /** Transcripts only: the `key` of the prompt that this follows, where that prompt is in the same file. */
  promptKey?: string;
}

export interface PromptFact extends Timed {
  kind: 'prompt';
  /** An id that only this source knows. A transcript must give one that stays the same when it is read again. */
  key?: string;
  turnId?: string;
  /** What was typed, spelled the same by hook and transcript: a slash command is `/name args`. */
  text: string;
  /** The words that hooks and the transcript give for it, where they differ from `text`. Prompts pair by these. */
  sentAs?: string;
  origin: Origin;
  /** Its `key` is unique across sessions, and a fork copies it. Only the first session to hold it keeps the turn. */
  copiedByForks?: boolean;
  /** When it was typed, if it then waited in a queue. */
  typedAt?: string;
  /** Typed while the turn before was still running. */
  midTurn?: boolean;
  /**
   * For a transcript from which a rewind erases turns: the `key` of the prompt before this one, or null for the first.
   * Stored turns between the two were taken back.
   */
  follows?: string | null;
  /** For a transcript that says of each turn whether it stands, and may change its mind. */
  rewound?: boolean;
  attachments?: InlineAttachment[];
}

export interface InlineAttachment {
  mediaType: string;
  /** The string as it stands in the row. */
  base64: string;
  /** Where the string is in the transcript, when it was too long to hold. Set by the reader, never by a parser. */
  range?: ByteRange;
}

export interface ByteRange {
  start: number;
  /** Exclusive. */
  end: number;
}

export interface CallFact extends Timed, InTurn {
  kind: 'call';
  /** The call's id. A transcript must give one. It pairs with the other source only if the agent `sharesCallIds`. */
  key?: string;
  subagentId?: string;
  name: string;
  input: unknown;
  /** A transcript may give it later, as a fact of its own. */
  result?: CallResult;
  /** Transcripts only: the time of the result's own row, which may fall in a pause that the call does not. */
  resultAt?: string;
}

export interface CallResult {
  /** Null when the source cannot tell. */
  success: boolean | null;
  /** Readable text, with no image data. */
  output: string;
}

export interface ResultFact extends Timed {
  kind: 'result';
  /** The `key` of its call. */
  key: string;
  result: CallResult;
}

/** The main agent's latest text in a turn. A later one replaces it, unless both ended the turn. */
export interface AnswerFact extends Timed, InTurn {
  kind: 'answer';
  text: string;
  /** Transcripts only: the turn ended here. Until then a stop hook's text is preferred. */
  final?: boolean;
  /** Final only because nothing follows it yet. If the turn goes on, the same text comes again as not final. */
  presumed?: boolean;
  /** Stop hooks only: any answer that the turn already has is an earlier ending of the same turn. */
  further?: boolean;
}

/** Something said in a turn that no call carries, such as a compaction's summary. */
export interface RemarkFact extends Timed, InTurn {
  kind: 'remark';
  /** Stays the same when it is seen again. */
  key: string;
  remark: RemarkKind;
  text: string;
}

/** A fact about the session as a whole, which has no time, turn or key. */
type Unplaced = Partial<Record<'key' | keyof Timed | keyof InTurn, undefined>>;

/** The user took turns back. */
export interface RewindFact extends Unplaced {
  kind: 'rewind';
  promptKeys: string[];
}

/** What the agent, or the user through it, calls the session. A later one replaces it. */
export interface TitleFact extends Unplaced {
  kind: 'title';
  text: string;
}

/** How the key of a prompt with no id starts. Such a key holds a position, which a rewrite of the transcript shifts. */
export const POSITIONAL_KEY_PREFIXES = ['offset:', 'queued:', 'prompt:'];

/** How the keys from an editor's own store start. A transcript may hold the same turns under other keys. */
export const EDITOR_KEY_PREFIX = 'editor:';
