import { count } from './count.ts';
import { HyphaError } from './errors.ts';

export interface Limit {
  /** What is limited, as the subject of a sentence. */
  input: string;
  most: number;
  /** `byte`, or any noun that can be counted. */
  unit: string;
  /** What becomes of more. */
  past: string;
  remedy: string;
}

const KB = 1024;
const MB = 1024 * KB;

const REFUSED = 'It is refused';
const LOSES_MIDDLE = 'It loses its middle, and is marked';
const SEE_TRANSCRIPT = "The agent's transcript has all of it.";

const limit = (input: string, most: number, unit: string, past: string, remedy: string): Limit => ({
  input,
  most,
  unit,
  past,
  remedy,
});

const CAPTURE = {
  // An event is parsed whole, so this bounds the memory that one can take.
  event: limit(
    "A hook's event",
    64 * MB,
    'byte',
    'Its post is refused, and it is taken from the spool like a long transcript line',
    SEE_TRANSCRIPT,
  ),
  // Ten times what the largest event takes on a slow machine.
  eventTime: limit('The time to read one event', 120, 'second', 'It counts as a failure', 'Report it.'),
  // Once may be bad luck, such as a kill that had another cause.
  eventFailures: limit(
    'An event that fails, or that stops or hangs the daemon',
    2,
    'attempt',
    'It is set aside, with an alert',
    'Report it, with its file in `set-aside/`.',
  ),
  // A coming call is parsed on the thread that answers every hook. No model writes a file of this size in one call.
  checkedCall: limit(
    'A call that is checked against rules',
    16 * MB,
    'byte',
    'It goes ahead unchecked, with an alert',
    'Have the agent write the file in parts.',
  ),
  // What people and models write is kept whole; what tools print is bulky and can be had again.
  message: limit('A prompt or an answer', 1_000_000, 'character', LOSES_MIDDLE, SEE_TRANSCRIPT),
  toolText: limit("A tool's output, or one string of its input", 64_000, 'character', LOSES_MIDDLE, SEE_TRANSCRIPT),
  toolInput: limit("A tool's whole input", 256_000, 'character', LOSES_MIDDLE, SEE_TRANSCRIPT),
  // Far beyond real payloads, and well short of what overflows the stack in a walk or in JSON.stringify.
  nesting: limit(
    'The nesting of JSON or YAML',
    200,
    'level',
    'In what is captured or imported, a mark replaces what lies deeper. A request, a task or an agent’s settings are refused',
    'Make it flatter.',
  ),
  // Each takes tens of bytes once it is parsed, however few it took as text.
  values: limit(
    'The JSON of one event or line',
    1_000_000,
    'value',
    'Its lists and objects end early, with a mark',
    SEE_TRANSCRIPT,
  ),
  // Parsing takes a few times a line's size, so a longer line is shortened as it streams by.
  transcriptLine: limit(
    'A line of a transcript',
    4_000_000,
    'byte',
    'Its longest strings lose their middles, and are marked',
    SEE_TRANSCRIPT,
  ),
  shortenedLine: limit(
    'A line or an event whose strings have been cut',
    16_000_000,
    'byte',
    'Its lists and objects end early, with a mark. What is not JSON is skipped, with an alert',
    SEE_TRANSCRIPT,
  ),
  // It is parsed whole.
  transcriptDocument: limit(
    'A transcript that is one JSON document',
    256 * MB,
    'byte',
    'It is reported as failed',
    'Update the agent: its later versions write lines or a database.',
  ),
  // A few kilobytes can unpack to any size.
  unpackedTranscript: limit(
    'A `.jsonl.zst` transcript, unpacked',
    16 * KB * MB,
    'byte',
    'The rest is not read, and it is reported as failed',
    'Unpack it with `zstd -d`, and import that.',
  ),
  // Held in memory while the file is read. Codex uses 2 MB, and `zstd -19` uses 8.
  compressionWindow: limit(
    "A `.jsonl.zst` transcript's compression window",
    32 * MB,
    'byte',
    'It is reported as failed',
    'Unpack it with `zstd -d`, and import that.',
  ),
};

const REQUESTS = {
  // No operation takes more than a long note.
  request: limit(
    'An HTTP or MCP request',
    8_000_000,
    'byte',
    'It is refused, and the next is answered',
    'Send less in one call.',
  ),
  // Room for a long pasted trace.
  query: limit('A search query', 100_000, 'character', REFUSED, 'Search for the lines that matter.'),
  // A pasted trace is known by its first lines, and each term is a query.
  queryTerms: limit(
    'What is looked up of a query',
    32,
    'term',
    'Later terms are left out',
    'Put the telling words first.',
  ),
  spore: limit('A spore', 20_000, 'character', REFUSED, 'Save it as several.'),
  // A rule is read again and again, so it is a sentence or two.
  rule: limit('A rule', 1000, 'character', REFUSED, 'Shorten it, or make it two.'),
  // Both together leave half of the largest reply for memory.
  projectRules: limit(
    "A project's rules without a trigger",
    3000,
    'byte',
    'One more is refused',
    'Remove one, or give it a trigger.',
  ),
  personalRules: limit(
    'Personal rules without a trigger',
    1500,
    'byte',
    'One more is refused',
    'Remove one, or give it a trigger.',
  ),
  // Each is tried at every call.
  triggeredRules: limit(
    "A project's rules with a trigger, or personal ones",
    500,
    'rule',
    'One more is refused',
    'Remove one first.',
  ),
  // Matching takes the glob's length times the text's.
  glob: limit('A glob in a rule or a block', 500, 'character', REFUSED, 'Use several globs.'),
  // No glob can then exhaust the stack.
  globNesting: limit(
    "The nesting of a glob's groups",
    8,
    'level',
    'Deeper braces are plain characters',
    'Use several globs.',
  ),
  // More blocks than a picture can show, and few enough to match against every file.
  blocks: limit("A project's blocks", 200, 'block', 'More are refused', 'Merge some.'),
  // Long enough to purge a whole private key.
  purgedString: limit('A string to purge', 8192, 'character', REFUSED, 'Purge it in parts.'),
};

const FILES = {
  // Room for the largest event's attachment.
  exportLine: limit(
    'A line of an export',
    128_000_000,
    'byte',
    'It is skipped and reported',
    'Remove the line, or shorten it.',
  ),
  // Room for the longest prompt and answer that capture keeps, in any script.
  exportText: limit(
    'A line of an export that is no attachment',
    8_000_000,
    'byte',
    'Its longest strings lose their middles, and are marked',
    'Keep the export, which has all of it.',
  ),
  // As for a line of an export: room for the largest event's attachment.
  syncRecord: limit(
    'A record of sync, unpacked',
    128_000_000,
    'byte',
    'It is neither sent nor applied, with an alert',
    'Delete the session that holds it.',
  ),
  // Hundreds of times a file with every setting in it.
  config: limit('`config.toml`', MB, 'byte', 'It counts as unreadable, with an alert', 'Remove what is not a setting.'),
  // Claude Code keeps its history of each project in `.claude.json`, which runs to tens of megabytes.
  agentSettings: limit(
    "An agent's settings file",
    128 * MB,
    'byte',
    'It is left as it is, and connecting fails',
    'Remove what the agent does not need from it.',
  ),
  // Parsing holds up the thread that answers hooks, and the longest built-in task is a twentieth of this.
  taskFile: limit('A task file', 256 * KB, 'byte', 'The task is invalid', 'Split it into several tasks.'),
  // About 3,000 keys, since a prompt is one token. Parsing time goes by tokens, far more than by bytes.
  taskTokens: limit("A task's YAML", 20_000, 'token', 'The task is invalid', 'Split it into several tasks.'),
  // Resolving each one searches the whole document.
  taskAliases: limit("A task's YAML aliases", 100, 'reference', 'The task is invalid', 'Write the values out.'),
  // Hundreds of times a real intent, and still nothing for the tray's thread to parse.
  intentFile: limit('An intent file', 64 * KB, 'byte', REFUSED, 'Remove what is not part of the intent.'),
  // Several times the largest that has been reported. Parsing holds up the job thread.
  memoryFile: limit("A file of an agent's own memories", 2 * MB, 'byte', 'It is reported, and not read', 'Split it.'),
  blocksFile: limit('A file of blocks', 1_000_000, 'byte', REFUSED, 'Use globs in place of lists of files.'),
  // Larger source files are generated or minified, and parsing one takes seconds.
  sourceFile: limit(
    'A source file',
    MB,
    'byte',
    'Its changes are followed, but it has no symbols or imports',
    'Split it, if it is not generated.',
  ),
  // Larger files are generated, and matching takes time in proportion to the size.
  tracedFile: limit(
    'A file that `why` traces',
    2 * MB,
    'byte',
    'It is refused, or left out of a commit',
    'Use `git blame`.',
  ),
  // Claude Code skips a larger one too.
  instructionFile: limit('An instruction file', 4 * MB, 'byte', 'The audit skips it, and says so', 'Split it.'),
  // The audit reads the changes of each. This is a few years of a busy team's work.
  auditedCommits: limit(
    'The history that the audit searches',
    5000,
    'commit',
    'What went earlier is not known to have existed, and the audit says so',
    'None is needed.',
  ),
  // Ten times what the largest file that is parsed should take. Recovery from errors can take minutes.
  parseTime: limit(
    'The time to parse a source file',
    5,
    'second',
    'It has no symbols or imports',
    'Mend its syntax errors.',
  ),
  // Each is resolved on the thread that answers hooks. A large package's index has a few hundred.
  imports: limit(
    'What one source file imports',
    2000,
    'name',
    'Later imports are not linked, and the file’s outline says so',
    'Split it, if it is not generated.',
  ),
  // No real import is longer, and the cost of resolving one grows with the square of its segments.
  importPath: limit('The path in one import', 500, 'character', 'It is not linked', 'Import it by a shorter path.'),
  // Each level hashes its members' tokens again, and real code stops well short of this.
  symbolNesting: limit(
    'The nesting of classes and modules',
    8,
    'level',
    'Deeper ones are no symbols of their own',
    'Anchor to the one around them.',
  ),
};

const MODELS = {
  // Several times the longest list of models, or page of embeddings.
  providerAnswer: limit("A provider's answer", 32 * MB, 'character', 'The call fails', "Check the provider's URL."),
  claudeOutput: limit(
    'What the `claude` program prints for one call',
    16 * MB,
    'byte',
    'The call fails',
    'Ask for less in one phase.',
  ),
};

const RATES = {
  // An agent whose format changed fails on every call; the latest of these show why as well as all of them would.
  setAside: limit(
    'Events that are set aside',
    1000,
    'file',
    'The oldest are deleted',
    'Look for an update, and empty `set-aside/`.',
  ),
  // Each takes many times its size in memory.
  largeEvents: limit('Large events that are read at once', 1, 'event', 'The others wait their turn', 'None is needed.'),
  burst: limit(
    'Changes to one tree in one burst',
    20_000,
    'path',
    'The whole tree is checked instead',
    'Add generated folders to `.gitignore`.',
  ),
  // An agent that keeps rewording its request must not bury the user.
  proposals: limit(
    "Agents' waiting proposals for one spore",
    10,
    'proposal',
    'One more is refused',
    'Accept or dismiss those that wait.',
  ),
  // Far more than a day's work saves, so only a loop gets there.
  agentWrites: limit(
    'What one agent session saves or changes in an hour',
    2000,
    'call',
    'More are refused until the hour is over. Reading goes on',
    'Stop the loop, and tell the user. Many notes at once go in through `hypha import`.',
  ),
  // As many as a person will read through.
  suggestions: limit(
    "A project's waiting rule suggestions",
    10,
    'suggestion',
    'The weaker ones are not shown yet',
    'Approve or dismiss those that wait.',
  ),
  // The rest of the list is always left to the user's own words.
  agentSuggestions: limit(
    "A project's waiting rule suggestions from agents",
    3,
    'suggestion',
    'One more is refused',
    'Approve or dismiss those that wait.',
  ),
  // About as long as a notification stays on screen, so that they do not stack up.
  notificationPause: limit(
    'The pause after a notification',
    10,
    'second',
    'Alerts that came meanwhile are announced together',
    'None is needed.',
  ),
};

/** The limits under the headings of their page in the reference. */
export const LIMIT_GROUPS: Record<string, Record<string, Limit>> = {
  Capture: CAPTURE,
  Requests: REQUESTS,
  Files: FILES,
  Models: MODELS,
  Rates: RATES,
};

/** The limit of every input. Checks read it from here. */
export const LIMITS = { ...CAPTURE, ...REQUESTS, ...FILES, ...MODELS, ...RATES };

/** "64 MB", "1,000 characters". */
export function amountOf({ most, unit }: Limit): string {
  if (unit !== 'byte' || most < 10_000) return count(most, unit);
  const step = most % 1000 === 0 ? 1000 : KB;
  const power = [3, 2].find((each) => most >= step ** each) ?? 1;
  return `${most / step ** power} ${['kB', 'MB', 'GB'][power - 1]}`;
}

/** The refusal that names a limit and its remedy. */
export function overLimit(passed: Limit, subject: string = passed.input): HyphaError {
  return new HyphaError('too_large', `${subject} is over the limit of ${amountOf(passed)}. ${passed.remedy}`);
}
