import type { AgentName } from '../../../src-shared/agents.ts';
import type { AgentStatus } from '../../../src-shared/operations/agents.ts';
import type { Action } from '../../../src-shared/operations/sessions.ts';
import type { Environment } from '../../base/paths.ts';
import type { Fact } from './facts.ts';
import type { Installer } from './installer.ts';
import type { MemoryFormat } from './memories/found-memory.ts';
import type { Fields } from './values.ts';

/** All that Hypha knows about one coding client: how to read its history and, if it has hooks, its live half. */
export interface Agent {
  name: AgentName;
  transcript: TranscriptFormat;
  /** Never throws, whatever the input. */
  describeCall(name: string, input: unknown): CallDescription;
  /** The change that a call makes, as lines that start with "+", "-", " " or "@@". Never throws. */
  diffOf(name: string, input: unknown): string | null;
  /** Whether a call was stopped, and what was said through it. Never throws. */
  outcomeOf(call: StoredCall): CallOutcome;
  /** The program and arguments that carry a session on, for a client that has them. */
  resumeCommand?(sessionId: string): string[];
  /**
   * Where it puts worktrees, as regular expressions in which NAME is one folder. The group `root` captures the
   * repository's path, or `name` its name.
   */
  worktreeLayouts?: string[];
  /** For a client that keeps memories of its own. */
  memories?: MemoryFormat;
  live?: LiveHalf;
}

/** What it takes to connect an agent, hear its hooks and answer them. */
export interface LiveHalf {
  /** Whether a tool call has the same id in hooks and transcript. If not, the nth like call pairs with the nth. */
  sharesCallIds: boolean;
  /** Whether a payload bears this client's own marks. Some clients run hooks from another's settings. */
  claims?(payload: unknown): boolean;
  /**
   * `event` is the hook's argument, for payloads that do not name their event.
   * Throws a HyphaError that names the cause when not even a session can be told.
   */
  readHook(payload: unknown, event: string | null): HookEvent;
  injection: InjectionFormat;
  guard: GuardFormat;
  installer: Installer;
  sample: ProbeSample;
  /** The user can turn transcripts off, and the hooks then name none. */
  optionalTranscript?: true;
  /** The variable that it inherits when another of its sessions starts it, and that stops it writing a transcript. */
  childVariable?: string;
}

/** One prompt, as the agent sends it to a hook and writes it to a transcript. The doctor's test event is made of it. */
interface ProbeSample {
  event: string;
  payload(prompt: { id: string; cwd: string; text: string }): Fields;
  rows(prompt: { id: string; text: string }): Fields[];
  shell: HookShell;
  /** For an agent that is hooked by a plugin and not by commands: the launcher that the plugin's text names. */
  launcherIn?(plugin: string): string | undefined;
}

/** What the agent runs a hook's line in. */
export interface HookShell {
  /** `user` is the one that SHELL names. */
  posix: 'sh' | 'bash' | 'user';
  /** `pwsh` is PowerShell 7 where it is installed, and else Windows PowerShell. */
  windows: 'pwsh' | 'powershell' | 'cmd';
  /** The payload is not on stdin, but in a here-document after the line or, on Windows, piped from a file. */
  feedsPayload?: true;
}

export interface HookEvent {
  /** The agent's own name for the event. */
  name: string;
  /**
   * `subagent` is the start of one, `stop` the end of a turn and `end` of the session. Known events that tell nothing
   * new are `other`.
   */
  type: 'start' | 'subagent' | 'prompt' | 'tool' | 'stop' | 'end' | 'other';
  sessionId: string;
  cwd?: string;
  transcriptPath?: string;
  /** Set on a start that carries an earlier conversation on. */
  continuation?: 'resume' | 'compaction';
  /** Set on a subagent's start. */
  subagentId?: string;
  facts: Fact[];
  /** Set when the session is clear but the event is unknown or malformed. Names the cause; quotes no content. */
  problem?: string;
}

/** How text reaches the agent's model. */
export interface InjectionFormat {
  /** The events whose reply the model sees, by the agent's own names. */
  events: string[];
  /** A client that cannot be told at a start gets its briefing with the next prompt. */
  briefsAt: 'start' | 'prompt';
  /** What the hook prints. Only keys that the client knows: some discard a reply that has any other. */
  reply(text: string, event: string): object;
}

/** How rules reach a call before it runs. No reply approves one: that would skip the client's own permission prompt. */
export interface GuardFormat {
  /** The pre-tool event, by the agent's own name. */
  event: string;
  /** For a client that reports no start after a compaction: the event that announces one. */
  compactionEvent?: string;
  /** No hook tells of a compaction, so only the transcript does. */
  compactsSilently?: true;
  /** Null when the payload names no tool. */
  readCall(payload: Fields): ComingCall | null;
  /** What the hook prints to refuse the call. */
  refuse(reason: string): object;
  /** A client that takes no context before a call is reminded by the hook that follows it. */
  reminds: AgentStatus['reminds'];
}

export interface ComingCall {
  name: string;
  input: unknown;
  /** The same for two hooks that a client runs for one call. */
  key?: string;
  subagentId?: string;
}

export interface CallDescription {
  action: Action;
  /** The command, path or pattern that tells this call from others of its tool. */
  summary: string;
  filePath?: string;
  /** Set only when the call touches several files: all of them, `filePath` first. */
  filePaths?: string[];
}

/** A call as it is kept: redacted, and cut to size. */
export interface StoredCall {
  name: string;
  input: unknown;
  /** Empty while there is no result. */
  output: string;
  success: boolean | null;
}

export interface CallOutcome {
  /** The user, a rule or a sandbox stopped the call. */
  refused?: boolean;
  /** What the user typed on refusing it, with none of the client's words. */
  correction?: string;
  /** The agent's questions with the user's answers. */
  decision?: string;
  /** The plan that the call put to the user. */
  plan?: string;
}

export interface TranscriptFormat {
  /** Raise it when the parser learns something: transcripts read by an older version are then read again. */
  version: number;
  /** Where the agent keeps its history for this environment, whether the folders exist or not. */
  folders(env: Environment): string[];
  /** The history folder that holds a transcript which a hook has named, so that other homes are learnt. */
  folderOf(path: string): string | null;
  /**
   * What a file holds, judged by its content, since it may have been copied anywhere. `head` is its first JSON lines,
   * and empty when it has none. Null: not this agent's. Empty: this agent's, but no session of its own.
   */
  identify(path: string, head: unknown[]): FoundSession[] | null;
  /** For an agent whose hooks seldom name the transcript: the session's file, if it is there. */
  find?(sessionId: string, env: Environment): string | null;
  /** Further files of the session whose main transcript is at `path`, such as its subagents'. */
  companions(path: string): string[];
  /**
   * For a layout that is not appended JSON lines, such as one JSON document or a database: all the session's rows,
   * in order. They are read from the start after each change, with their index for an offset. Null for JSON lines.
   * The first `skip` are thrown away, so a layout whose rows are dear to load may give null for each of those.
   */
  rows?(path: string, sessionId: string, skip?: number): Iterable<unknown> | null;
  /** Whether a row of a known kind holds a part that cannot be read. The rest is read, and the row counts as unknown. */
  isGarbled?(row: Fields): boolean;
  /** `saved` is what `state()` gave at the offset where reading resumes, or null at the start. */
  parser(path: string, saved: unknown, rowAt: RowAt): TranscriptParser;
}

/** Stands among a layout's `rows` for one that cannot be read. */
export const DAMAGED_ROW = Object.freeze({});

export interface FoundSession extends TranscriptSession {
  /** A subagent's file gives its parent's id. A file with no id in it gives one made from its name. */
  id: string;
  /** The file holds only a subagent's part of the session. */
  partial?: boolean;
  startedAt?: string;
  /** In a file that holds many sessions: changes when this one does. */
  revision?: string;
  /** It has no `cwd` yet, but its next rows may give one. Following waits, since the folder may be excluded. */
  folderToCome?: boolean;
}

/** Reads an earlier row again, so that a parser's state can hold an offset in place of text. */
export type RowAt = (offset: number) => unknown;

export interface TranscriptParser {
  /** One JSON line, which starts at byte `offset`. Null for a kind of row that it does not know. Never throws. */
  read(row: unknown, offset: number): Fact[] | null;
  /** What follows from there being no more rows. More may be written, and read, later. */
  end?(): Fact[];
  /** What the rows so far say about their session. */
  session(): TranscriptSession;
  /** Where the agent was working at the latest row, for a format that records a change of folder. */
  folder?(): string | undefined;
  /** Small, JSON, and free of captured text, because it is stored unredacted. */
  state(): unknown;
}

export interface TranscriptSession {
  id?: string;
  /** Where the session began. */
  cwd?: string;
  branch?: string;
  /** The git remote's URL, where the agent records it. */
  remote?: string;
  /** The rows so far hold a model's reply, so a session with no prompt means that the format has changed. */
  conversed?: boolean;
}
