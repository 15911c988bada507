// Passes pi's prompts, tool calls and answers to Hypha, and what Hypha recalls to the model.
// It stops a call that one of the user's rules blocks.
// `hypha connect` writes this file; edits are lost.
import { askHypha, withinDeadline } from './plugin-runtime.js';

// The tools that can trigger a rule.
const GUARDED_TOOLS = new Set(['bash', 'powershell', 'edit', 'write']);

/** A message that the model reads and the terminal does not show. */
const aside = (content) => ({ customType: 'hypha', content, display: false });

/** A message's or a result's content, without the data of its images. */
const withoutImages = (content) =>
  Array.isArray(content) ? content.map(({ type, text }) => ({ type, text })) : content;

/**
 * pi calls this again for each session that it opens.
 * @param {import('@earendil-works/pi-coding-agent').ExtensionAPI} pi
 * @returns {void}
 */
export default function hypha(pi) {
  /** The arguments of the calls that are running, by id. The event that ends a call leaves them out. */
  const inputs = new Map();
  /** The next message from the user is the prompt that Hypha has already been sent. */
  let promptSent = false;
  let warned = false;

  /** Resolves to Hypha's reply, or to an empty one if that is late. */
  async function send({ type: event }, { cwd, sessionManager }, details) {
    const place = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile(), cwd };
    return (await withinDeadline(askHypha(event, { event, ...place, ...details }))) ?? {};
  }

  /** The model reads it in its next request. Added to a tool's result, it would be lost where a script made the call. */
  function tell({ additionalContext: text }, options = { triggerTurn: false }) {
    if (text) pi.sendMessage(aside(text), options);
  }

  /** pi blocks a call whose handler throws, so none may. */
  function on(name, handler) {
    pi.on(name, async (event, context) => {
      try {
        return await handler(event, context);
      } catch (error) {
        if (!warned) context.ui.notify(`Hypha's extension failed: ${error}. Run \`hypha doctor\`.`, 'warning');
        warned = true;
      }
    });
  }

  on('session_start', async (event, context) => {
    if (event.reason === 'reload') return;
    const resumed = context.sessionManager.getEntries().some(({ type }) => type === 'message');
    // Held until a prompt, so that opening a session to read it does not change its file.
    tell(await send(event, context, { resumed }), { deliverAs: 'nextTurn' });
  });

  on('session_compact', async (event, context) => tell(await send(event, context)));

  on('before_agent_start', async (event, context) => {
    // A run that another extension starts has no prompt.
    promptSent = event.prompt !== undefined;
    if (!promptSent) return;
    const { additionalContext: text } = await send(event, context, { content: event.prompt });
    return text ? { message: aside(text) } : undefined;
  });

  // A prompt that is typed while the agent works joins that run, and shows only here.
  on('message_start', async (event, context) => {
    if (event.message.role !== 'user') return;
    if (promptSent) promptSent = false;
    else await send(event, context, { content: withoutImages(event.message.content) });
  });

  on('tool_execution_start', ({ toolCallId, args }) => void inputs.set(toolCallId, args));

  on('tool_call', async (event, context) => {
    const { toolName, toolCallId, input } = event;
    if (!GUARDED_TOOLS.has(toolName)) return;
    const reply = await send(event, context, { toolName, toolCallId, input });
    return reply.refusal ? { block: true, reason: reply.refusal } : tell(reply);
  });

  // Unlike `tool_result`, this also comes for a call that was blocked or malformed.
  on('tool_execution_end', async (event, context) => {
    const { toolName, toolCallId, result, isError } = event;
    const input = inputs.get(toolCallId);
    inputs.delete(toolCallId);
    tell(await send(event, context, { toolName, toolCallId, input, isError, content: withoutImages(result?.content) }));
  });

  on('agent_end', async (event, context) => {
    const { content, stopReason } = event.messages.findLast(({ role }) => role === 'assistant') ?? {};
    await send(event, context, { content: withoutImages(content), stopReason });
  });

  on('session_shutdown', async (event, context) => {
    if (event.reason !== 'reload') await send(event, context);
  });
}
