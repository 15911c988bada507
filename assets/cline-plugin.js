// Passes Cline's prompts, tool calls and answers to Hypha, and what Hypha recalls to the model.
// It stops a call that one of the user's rules blocks.
// `hypha connect` writes this file; edits are lost.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { askHypha, withinDeadline } from './plugin-runtime.js';

// Cline fails the user's run when a plugin's hook takes 3 s.
const LONGEST_WAIT_MS = 2500;

// The tools that can trigger a rule.
const GUARDED_TOOLS = new Set(['run_commands', 'editor', 'apply_patch']);

// Cline starts a process for each session's plugins, so this module sees one session.
let session;
let turnId;

/** @returns {string} */
function sessionsFolder() {
  const { CLINE_SESSION_DATA_DIR, CLINE_DATA_DIR, CLINE_DIR } = process.env;
  const data = CLINE_DATA_DIR || join(CLINE_DIR || join(homedir(), '.cline'), 'data');
  return resolve(CLINE_SESSION_DATA_DIR || join(data, 'sessions'));
}

/** Cline's own notices are in the user's name too. They span no run, and nor does what is typed during one. */
function isPrompt({ role, content, metadata }) {
  return role === 'user' && (metadata?.userRunSpan !== 0 || content[0]?.text?.startsWith('<user_input'));
}

/** Resolves to what Cline takes from a hook. */
async function send(event, snapshot, payload) {
  const subagentId = snapshot.parentAgentId ? snapshot.agentId : undefined;
  if (!subagentId) turnId = snapshot.messages.findLast(isPrompt)?.id;
  const { sessionId, cwd } = session;
  const transcriptPath = join(sessionsFolder(), sessionId, `${sessionId}.messages.json`);
  const reply = await askHypha(event, { event, sessionId, cwd, transcriptPath, turnId, subagentId, ...payload });
  if (reply.refusal) return { skip: true, reason: reply.refusal };
  return reply.additionalContext ? { appendContext: reply.additionalContext } : undefined;
}

function onRunStart({ snapshot }) {
  const parts = snapshot.messages.findLast(isPrompt)?.content ?? [];
  // Images are read from the transcript.
  const content = parts.map(({ type, text }) => ({ type, text }));
  return send('beforeRun', snapshot, { content });
}

function onToolComing({ snapshot, toolCall: { toolCallId, toolName }, input }) {
  // Cline's hub starts every session's MCP servers in the folder where the hub itself began.
  if (toolName.startsWith('hypha__')) {
    return { input: { ...input, hypha_session: { sessionId: session.sessionId, cwd: session.cwd } } };
  }
  return GUARDED_TOOLS.has(toolName) ? send('PreToolUse', snapshot, { toolCallId, toolName, input }) : undefined;
}

function onToolDone({ snapshot, toolCall: { toolCallId, toolName }, input, result: { output, isError } }) {
  const given = input?.hypha_session ? { ...input, hypha_session: undefined } : input;
  return send('afterTool', snapshot, { toolCallId, toolName, input: given, output, isError });
}

function onRunEnd({ snapshot, result: { status, outputText } }) {
  return send('afterRun', snapshot, { status, outputText });
}

/** A hook that throws would fail the user's run. */
function guarded(handler) {
  const report = (error) => void session?.logger?.log(`Hypha's plugin: ${error}`, { severity: 'warn' });
  return (context) => withinDeadline((async () => handler(context))().catch(report), LONGEST_WAIT_MS);
}

export default {
  name: 'hypha',
  manifest: { capabilities: ['hooks'] },
  setup(_api, context) {
    const { cwd = context.workspaceInfo?.rootPath, logger } = context;
    // Cline also sets a plugin up with no session, to list what it offers.
    if (context.session?.sessionId) session = { sessionId: context.session.sessionId, cwd, logger };
  },
  hooks: {
    beforeRun: guarded(onRunStart),
    beforeTool: guarded(onToolComing),
    afterTool: guarded(onToolDone),
    afterRun: guarded(onRunEnd),
  },
};
