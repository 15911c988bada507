// The older extension's tasks, turned into the messages of today's store. Its model may write a call as XML in its
// text, the result comes back as text, and whatever the user says after the first prompt is inside such a result.
import { basename, dirname, join } from 'node:path';
import { readJsonObject } from '../../../base/files.ts';
import type { FoundSession } from '../agent.ts';
import { readableOutput } from '../readable-output.ts';
import { type Fields, fieldsOf, isFields, isoTime, listOf, parseOrKeep, textOf } from '../values.ts';
import { blocksOf, textIn } from './messages.ts';
import { ANSWER_TOOLS, OLDER_TOOLS } from './tools.ts';

const CALL_OPENING = new RegExp(`<(${[...OLDER_TOOLS.keys(), ...ANSWER_TOOLS.keys()].join('|')})>`);
const RESULT_HEADER = /^\[(\w+)(?: .*?)?\] Result:(?:\n|$)/s;
const FAILURE = /^(?:The tool execution failed|The user denied this|Command (?:failed with|execution blocked))/;
const WORKING_FOLDER = /^# Current Working Directory \((?!Primary: )(.+)\) Files$/m;
const TYPED_TAGS = ['task', 'user_message', 'feedback'];

export function taskSession(path: string, messages: unknown[]): FoundSession {
  const id = basename(dirname(path));
  const details = blocksOf(fieldsOf(messages[0]).content).filter(isEnvironment);
  // The list of tasks is read only when it must be, because it grows with every task.
  const cwd = WORKING_FOLDER.exec(textIn(details))?.[1] ?? listedFolder(path, id);
  return { id, cwd, startedAt: isoTime(fieldsOf(messages[0]).ts ?? Number(id)) };
}

function listedFolder(path: string, id: string): string | undefined {
  const tasks = listOf(readJsonObject(join(path, '../../../state/taskHistory.json'))).map(fieldsOf);
  return textOf(tasks.find((task) => task.id === id)?.cwdOnTaskInitialization);
}

export function* taskMessages(path: string, messages: unknown[]): Generator<unknown> {
  const times = messages.every((message) => fieldsOf(message).ts) ? undefined : shownTimes(path);
  let ts: unknown = Number(basename(dirname(path)));
  let calls: Fields[] = [];
  for (const [index, message] of messages.entries()) {
    const { role, content, ts: stored } = fieldsOf(message);
    ts = stored ?? times?.get(index - 1) ?? ts;
    const isReadable = typeof content === 'string' || Array.isArray(content);
    if (isReadable && role === 'assistant') {
      const blocks = blocksOf(content).flatMap((block, at) => withCalls(block, `${index}:${at}`));
      calls = blocks.filter(({ type }) => type === 'tool_use');
      yield { role, ts, content: blocks.map(asDirectCall) };
    } else if (isReadable && role === 'user') {
      yield* userMessages(blocksOf(content), calls).map((made) => ({ role, ts, ...made }));
      calls = [];
    } else yield message;
  }
}

/** For each message's index, when the panel last showed something before the next message was added. */
function shownTimes(path: string): Map<unknown, unknown> {
  const shown = listOf(readJsonObject(join(dirname(path), 'ui_messages.json'))).map(fieldsOf);
  return new Map(shown.map(({ conversationHistoryIndex, ts }) => [conversationHistoryIndex, ts]));
}

function isEnvironment({ text }: Fields): boolean {
  return textOf(text)?.startsWith('<environment_details>') ?? false;
}

/** What is between the first opening tag and the next closing one, or the last, and what follows that. */
function element(text: string, tag: string, closesLast: boolean = false): { inside: string; after: string } | null {
  const start = text.indexOf(`<${tag}>`);
  const end = closesLast ? text.lastIndexOf(`</${tag}>`) : text.indexOf(`</${tag}>`, start);
  if (start < 0 || end < start) return null;
  return { inside: text.slice(start + tag.length + 2, end).trim(), after: text.slice(end + tag.length + 3) };
}

/** A text block's prose, and then the calls that it holds as XML. */
function withCalls(block: Fields, place: string): Fields[] {
  if (block.type !== 'text' || typeof block.text !== 'string') return [block];
  const thinking = block.text.trimStart().startsWith('<thinking>') ? element(block.text, 'thinking') : null;
  let rest = thinking?.after ?? block.text;
  const blocks: Fields[] = [{ type: 'text', text: rest.split(CALL_OPENING, 1)[0] }];
  for (;;) {
    const name = CALL_OPENING.exec(rest)?.[1];
    const call = name && element(rest, name);
    if (!call) return blocks;
    blocks.push({ type: 'tool_use', id: `xml:${place}:${blocks.length}`, name, input: parametersIn(call.inside) });
    rest = call.after;
  }
}

function parametersIn(xml: string): Fields {
  const parameters = new Map<string, string>();
  for (let rest = xml; ; ) {
    const name = /<(\w+)>/.exec(rest)?.[1];
    // A file's content may hold its own closing tag.
    const found = name && element(rest, name, name === 'content');
    if (!found) return Object.fromEntries(parameters);
    parameters.set(name, found.inside);
    rest = found.after;
  }
}

/** Names an MCP call as today's Cline does. */
function asDirectCall(block: Fields): Fields {
  const { server_name, tool_name, arguments: input } = fieldsOf(block.input);
  if (block.name !== 'use_mcp_tool' || !textOf(server_name) || !textOf(tool_name)) return block;
  return { ...block, name: `${server_name}__${tool_name}`, input: parseOrKeep(input) };
}

/** A message with the results of `calls`, and then one with what the user said, if anything. */
function userMessages(blocks: Fields[], calls: Fields[]): Fields[] {
  const waiting = new Set(calls);
  const results: Fields[] = [];
  const said: string[] = [];
  const queue = blocks.filter((block) => block.type !== 'image' && !isEnvironment(block)).values();
  for (const block of queue) {
    const whole = block.type === 'tool_result' ? readableOutput(block.content) : textIn([block]);
    const [header = '', name] = RESULT_HEADER.exec(whole) ?? [];
    const isHeaderAlone = block.type === 'text' && header !== '' && header === whole;
    const output = isHeaderAlone ? textIn([fieldsOf(queue.next().value)]) : whole.slice(header.length);
    const call = waiting
      .values()
      .find((each) => (block.tool_use_id ? each.id === block.tool_use_id : each.name === name));
    if (call) waiting.delete(call);
    const isResult = header !== '' || block.type === 'tool_result';
    // A file or a page may hold the same tags, so they count only outside a tool's output.
    if (!isResult || ANSWER_TOOLS.has(call?.name ?? name)) said.push(...typedIn(output));
    else if (call)
      results.push({ type: 'tool_result', tool_use_id: call.id, content: output, is_error: failed(call, output) });
  }
  if (said.length === 0) return [{ content: results }];
  const text = `<user_input>${said.join('\n\n')}</user_input>`;
  const content = [
    { type: 'text', text },
    ...blocks.filter(({ type, source }) => type === 'image' && isFields(source)),
  ];
  return [{ content: results }, { content, ...(results.length > 0 && { metadata: { userRunSpan: 0 } }) }];
}

function typedIn(text: string): string[] {
  const [first] = TYPED_TAGS.filter((tag) => text.includes(`<${tag}>`)).sort(
    (a, b) => text.indexOf(`<${a}>`) - text.indexOf(`<${b}>`),
  );
  const typed = first && element(text, first)?.inside;
  return typed ? [typed] : [];
}

/** Null for a command whose terminal gave no exit code. */
function failed({ name }: Fields, output: string): boolean | null {
  if (FAILURE.test(output)) return true;
  return name === 'execute_command' && !output.startsWith('Command executed successfully') ? null : false;
}
