// The editor's own store of chats, which it keeps whether or not it writes transcripts for hooks.
import { basename, dirname, extname } from 'node:path';
import { fileBytes } from '../../../base/files.ts';
import { DAMAGED_ROW, type FoundSession, type TranscriptParser } from '../agent.ts';
import { EDITOR_KEY_PREFIX, type Fact } from '../facts.ts';
import { type Fields, fieldsOf, isoTime, listOf, textOf } from '../values.ts';
import { callsOf, isInvocation } from './chat-calls.ts';
import { CHAT_FOLDER, readChatFile } from './chat-file.ts';
import { pathOfUri, workspaceOf } from './folders.ts';

// The editor's ResponseModelState: pending and waiting for input; cancelled and failed.
const UNDER_WAY = new Set<unknown>([0, 4]);
const CUT_SHORT = new Set<unknown>([2, 3]);
/** What the editor puts around an edit that it shows. */
const BARE_FENCE = /^\n`{3,}\w*\n$/;

export function identifyChat(path: string): FoundSession[] {
  // The editor leaves a chat's old document behind when it starts a log.
  if (path.endsWith('.json') && fileBytes(`${path}l`) > 0) return [];
  const { chat } = readChatFile(path);
  const requests = listOf(chat.requests).map(fieldsOf);
  if (requests.length === 0) return [];
  const id = textOf(chat.sessionId) ?? basename(path, extname(path));
  const bases = requests.flatMap(({ response }) => listOf(response).map((part) => fieldsOf(part).baseUri));
  const stored = CHAT_FOLDER.test(path) ? workspaceOf(dirname(dirname(path))) : undefined;
  const cwd = stored ?? pathOfUri(bases.find(Boolean))?.replace(/(?<=.)[/\\]$/, '');
  return [{ id, cwd, startedAt: isoTime(requests[0]?.timestamp ?? chat.creationDate) }];
}

/** One for each turn, with its facts, so that a page is measured by what is kept. The title comes last. */
export function* chatRows(path: string): Generator<unknown> {
  const { chat, damagedLines } = readChatFile(path);
  let follows: string | null = null;
  for (const [index, request] of listOf(chat.requests).map(fieldsOf).entries()) {
    const key = `${EDITOR_KEY_PREFIX}${textOf(request.requestId) ?? index}`;
    const facts = turnFacts(request, key, follows);
    if (facts?.length) follows = key;
    yield { facts };
  }
  for (let line = 0; line < damagedLines; line++) yield DAMAGED_ROW;
  const title = textOf(chat.customTitle);
  if (title) yield { facts: [{ kind: 'title', text: title }] };
}

export const CHAT_PARSER: TranscriptParser = {
  read: (row) => (row as { facts: Fact[] | null }).facts,
  // Only a chat that has requests is a session.
  session: () => ({ conversed: true }),
  state: () => null,
};

function turnFacts(request: Fields, key: string, follows: string | null): Fact[] | null {
  const text = fieldsOf(request.message).text ?? request.message;
  if (typeof text !== 'string') return null;
  if (text.trim() === '') return [];
  const at = isoTime(request.timestamp);
  // A button such as "Continue" sends a request of its own.
  const origin = request.confirmation || request.isSystemInitiated ? 'system' : 'human';
  const prompt: Fact = {
    kind: 'prompt',
    key,
    at,
    text,
    sentAs: sentText(text, request),
    origin,
    ...(at && { follows }),
  };
  const { value: state, completedAt } = fieldsOf(request.modelState);
  // The calls' arguments are saved only when the turn ends.
  if (UNDER_WAY.has(state)) return [prompt];

  // A result has no time of its own. With the turn's end for one, a pause that begins mid-turn keeps it out.
  const elapsed = fieldsOf(fieldsOf(request.result).timings).totalElapsed;
  const endedAt = isoTime(completedAt ?? Number(request.timestamp) + Number(elapsed)) ?? at;
  const calls = callsOf(request).map(
    (call, index): Fact => ({
      kind: 'call',
      key: `${key}:${index}`,
      promptKey: key,
      ...call,
      at: call.at ?? at,
      resultAt: endedAt,
    }),
  );
  const passages = passagesOf(request);
  const answer = passages.findLast(Boolean);
  if (!answer) return [prompt, ...calls];
  const final = passages.at(-1) !== '' && !request.isCanceled && !CUT_SHORT.has(state);
  return [prompt, ...calls, { kind: 'answer', promptKey: key, at: endedAt, text: answer, final }];
}

/** The editor takes `@participant` and its `/command` off a prompt before hooks and the transcript see it. */
function sentText(text: string, { message }: Fields): string | undefined {
  const kinds = listOf(fieldsOf(message).parts).map((part) => fieldsOf(part).kind);
  const addressed = kinds.includes('agent') ? text.replace(/^\s*@\S+/, '') : text;
  const sent = kinds.includes('subcommand') ? addressed.replace(/^\s*\/\S+/, '') : addressed;
  return sent === text ? undefined : sent.trim();
}

/** The response's text before, between and after its calls. */
function passagesOf({ response }: Fields): string[] {
  const passages: string[][] = [[]];
  for (const part of listOf(response).map(fieldsOf)) {
    if (isInvocation(part)) passages.push([]);
    else passages.at(-1)?.push(textOfPart(part));
  }
  return passages.map((pieces) => pieces.join('').trim());
}

function textOfPart({ kind, value, content, name, inlineReference: reference }: Fields): string {
  if (kind === 'inlineReference') {
    const { name: symbol, path, uri } = fieldsOf(reference);
    const label = textOf(name ?? symbol) ?? basename(textOf(path ?? fieldsOf(uri).path) ?? '');
    return label && `\`${label}\``;
  }
  const markdown = kind === 'markdownContent' || kind === 'markdownVuln' ? fieldsOf(content).value : !kind && value;
  return textOf(markdown)?.replace(BARE_FENCE, '') ?? '';
}
