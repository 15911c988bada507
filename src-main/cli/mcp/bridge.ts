import { pipeline } from 'node:stream';
import { INVALID_REQUEST } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { errorMessage, toErrorBody } from '../../../src-shared/errors.ts';
import { overLimit } from '../../../src-shared/limits.ts';
import { SECOND } from '../../base/clock.ts';
import { type Log, openLog } from '../../base/log.ts';
import { isProcessAlive } from '../../base/process-alive.ts';
import { readMeta } from '../../daemon/api/mcp/meta.ts';
import { type CallTool, createMcpServer } from '../../daemon/api/mcp/server.ts';
import { TOOLS, toolError } from '../../daemon/api/mcp/tools.ts';
import type { CliContext } from '../context.ts';
import { printAside } from '../terminal.ts';
import { forward } from './forward.ts';
import { type BridgeFlags, type Identity, identify, identifyCall } from './identity.ts';
import { filterRequests } from './request-filter.ts';

// Stdin closing is the usual sign. This is for a pipe that some other process keeps open.
const PARENT_CHECK_MS = 2 * SECOND;

function relay(context: CliContext, bridge: Identity, log: Log): CallTool {
  const disabled = context.env.HYPHA_DISABLE === '1';
  return async ({ name, arguments: given, _meta }, signal) => {
    const writes = TOOLS.get(name)?.operation.access === 'write';
    if (disabled && writes) return toolError('Nothing was changed, because this session runs with HYPHA_DISABLE=1.');
    const { identity, input } = identifyCall(bridge, given);
    const started = context.clock.now();
    try {
      const call = { name, arguments: input, _meta };
      return await forward(context, { call, identity, repeatable: !writes, signal });
    } catch (error) {
      const { code, message } = toErrorBody(error).error;
      const { sessionId = identity.sessionId, callId } = readMeta(_meta);
      const fields = { tool: name, agent: identity.agent, session_id: sessionId, call_id: callId, code, message };
      log.warn(signal.aborted ? 'bridge.cancelled' : 'bridge.failed', { ...fields, ms: context.clock.now() - started });
      return toolError(message);
    }
  };
}

function whenOrphaned(leave: () => void): void {
  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid !== parent || !isProcessAlive(parent)) leave();
  }, PARENT_CHECK_MS).unref();
}

/** MCP on stdin and stdout, for as long as the agent lives. Only a tool call needs the daemon. */
export function runBridge(context: CliContext, flags: BridgeFlags): void {
  const { paths, clock, env, install } = context;
  const log = openLog(paths.bridgeLog, clock, (error) =>
    printAside(`${paths.bridgeLog} cannot be written: ${errorMessage(error)}`),
  );
  const callTool = relay(context, identify(env, flags), log);
  const requests = filterRequests((limit, id) => {
    const { code, message } = overLimit(limit, 'The request');
    log.warn('bridge.refused', { agent: flags.agent, code, message });
    if (id === undefined) return;
    // It fails only once the client has gone.
    transport.send({ jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message } }).catch(() => {});
  });
  const transport = new StdioServerTransport(requests);
  // Whichever side ends, with an error or without, ends the other.
  pipeline(process.stdin, requests, () => {});
  const served = serveStdio(() => createMcpServer(install.version, callTool), {
    transport,
    // The message can quote what the client sent.
    onerror: ({ name }) => log.warn('bridge.protocol', { agent: flags.agent, error: name }),
  });
  whenOrphaned(() => void served.close().finally(() => process.stdin.destroy()));
}
