// Passes OpenCode's or Kilo's prompts, tool calls and answers to Hypha, and what Hypha recalls to the model.
// It stops a call that one of the user's rules blocks.
// `hypha connect` writes this file; edits are lost.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { AGENT, askHypha, withinDeadline } from './plugin-runtime.js';

// The tools that can trigger a rule. Only Kilo has `background_process`.
const GUARDED_TOOLS = new Set(['bash', 'background_process', 'edit', 'multiedit', 'write', 'patch', 'apply_patch']);

/** @returns {string | undefined} */
function findDatabase() {
  const folder = join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), AGENT);
  const file = resolve(folder, process.env[`${AGENT.toUpperCase()}_DB`] || `${AGENT}.db`);
  return existsSync(file) ? file : undefined;
}

/**
 * OpenCode takes every export for a plugin, so this is the only one.
 * @param {{ directory: string, client?: object }} context
 * @returns {Promise<Record<string, Function>>}
 */
export async function Hypha({ directory, client }) {
  /** Each session's parent, which is undefined for all but a subagent's. */
  const parents = new Map();
  /** The running turn of each root session: `{ id, answer, summaryID }`. */
  const turns = new Map();
  const running = new Set();

  async function rootOf(id) {
    // A resumed session was created before this process began.
    if (!parents.has(id)) parents.set(id, (await client?.session.get({ path: { id } }).catch(report))?.data?.parentID);
    return parents.get(id) ? rootOf(parents.get(id)) : id;
  }

  /** Resolves to Hypha's reply: `{ additionalContext?, refusal? }`. */
  async function send(event, sessionID, payload) {
    const rootSessionID = await rootOf(sessionID);
    const turnID = turns.get(rootSessionID)?.id;
    const place = { sessionID, rootSessionID, turnID, directory, database: findDatabase() };
    return askHypha(event, { ...payload, event, ...place });
  }

  async function report(error) {
    try {
      await client.app.log({ body: { service: 'hypha', level: 'warn', message: `Hypha's plugin: ${error}` } });
    } catch {
      // There is nowhere else to say it: the terminal belongs to OpenCode's interface.
    }
  }

  async function onPrompt({ sessionID }, { message, parts }) {
    const typed = parts
      .filter((part) => part.type === 'file' || !(part.synthetic || part.ignored))
      .map(({ type, text, filename, command, description }) => ({ type, text, filename, command, description }));
    if (typed.length === 0) return;
    // A subagent's message begins no turn, but is where it can be told the pins.
    if ((await rootOf(sessionID)) === sessionID) turns.set(sessionID, { id: message.id });
    const { additionalContext: text } = await send('chat-message', sessionID, {
      output: { message: { id: message.id }, parts: typed },
    });
    // Parts are kept in the order of their ids.
    const id = `${parts.at(-1).id}hypha`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true });
  }

  async function refusalOf({ tool, sessionID, callID }, { args }) {
    if (!GUARDED_TOOLS.has(tool)) return undefined;
    return (await send('tool-execute-before', sessionID, { input: { tool, callID, args } })).refusal;
  }

  /** Throwing is how a plugin stops a call, so only a refusal may throw. */
  async function onToolComing(call, details) {
    const refusal = await withinDeadline(refusalOf(call, details).catch(report));
    if (refusal) throw new Error(refusal);
  }

  async function onToolDone({ tool, sessionID, callID, args }, result) {
    // An MCP tool's result has blocks in place of text.
    const output = result?.output ?? result?.content?.flatMap((block) => block.text ?? []).join('\n');
    const { additionalContext: text } = await send('tool-execute-after', sessionID, {
      input: { tool, callID, args },
      output: { output, isError: result?.isError, metadata: { exit: result?.metadata?.exit } },
    });
    if (!text) return;
    if (typeof result.output === 'string') result.output += `\n\n${text}`;
    else result.content.push({ type: 'text', text });
  }

  /** `tool.execute.after` is not called for a tool that throws. */
  async function onPart({ type, tool, sessionID, callID, state }) {
    if (type !== 'tool' || state.status !== 'error') return;
    const { status, input, error } = state;
    await send('message-part-updated', sessionID, { part: { type, tool, callID, state: { status, input, error } } });
  }

  function onText({ sessionID, messageID }, { text }) {
    const turn = turns.get(sessionID);
    if (turn && messageID !== turn.summaryID && text.trim()) turn.answer = text;
  }

  function onMessage({ id, sessionID, summary }) {
    const turn = turns.get(sessionID);
    if (turn && summary === true) turn.summaryID = id;
  }

  async function onIdle(sessionID) {
    const turn = turns.get(sessionID);
    if ((await rootOf(sessionID)) === sessionID) await send('session-idle', sessionID, { answer: turn?.answer });
    if (turns.get(sessionID) === turn) turns.delete(sessionID);
  }

  async function onEvent({ event: { type, properties } }) {
    if (type === 'session.created' || type === 'session.updated') {
      parents.set(properties.info.id, properties.info.parentID);
    }
    if (type === 'message.updated') onMessage(properties.info);
    if (type === 'message.part.updated') await onPart(properties.part);
    if (type === 'session.compacted') await send('session-compacted', properties.sessionID, {});
    if (type === 'session.idle') await onIdle(properties.sessionID);
  }

  /** A handler that throws would fail the user's run. */
  function guarded(handler) {
    return async (...args) => {
      const work = (async () => handler(...args))()
        .catch(report)
        .finally(() => running.delete(work));
      running.add(work);
      await withinDeadline(work);
    };
  }

  return {
    'chat.message': guarded(onPrompt),
    'tool.execute.before': onToolComing,
    'tool.execute.after': guarded(onToolDone),
    'experimental.text.complete': guarded(onText),
    event: guarded(onEvent),
    // OpenCode does not wait for `event`.
    dispose: () => withinDeadline(Promise.all(running)),
  };
}
