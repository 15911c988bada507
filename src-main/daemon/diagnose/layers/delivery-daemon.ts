import { text } from 'node:stream/consumers';
import { SECOND } from '../../../base/clock.ts';
import { loopbackOrigin, readDaemonFile } from '../../../base/daemon-file.ts';
import { orNothing, readTextIfExists } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { isProcessAlive } from '../../../base/process-alive.ts';
import { fieldsOf } from '../../agents/values.ts';
import type { Finding } from '../examination.ts';
import { describeMode, permits, shellLine } from './evidence.ts';

// Three times what a hook waits, and short enough that the doctor is quick with a frozen daemon.
const ANSWER_MS = 2 * SECOND;
const KEPT = 'Events wait in the spool meanwhile, and none is lost.';

type Answer = { status: number; body: string } | 'silent' | 'refused' | 'garbled';

/** Not `fetch`, which refuses some ports and may go through a proxy. */
function get(port: number, path: string, token?: string): Promise<Answer> {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const options = { host: '127.0.0.1', port, path, headers, agent: false, signal: AbortSignal.timeout(ANSWER_MS) };
  return new Promise((resolve) => {
    const failed = ({ code }: NodeJS.ErrnoException): void =>
      resolve(options.signal.aborted ? 'silent' : code === 'ECONNREFUSED' ? 'refused' : 'garbled');
    process
      .getBuiltinModule('node:http')
      .get(options, (response) =>
        text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), failed),
      )
      .on('error', failed);
  });
}

/** Whether the daemon would take a hook's post. Neither request counts as activity, so it stays asleep. */
export async function examineDaemon(paths: Paths): Promise<Finding> {
  const file = readDaemonFile(paths);
  const start = `Start Hypha, or run \`hypha serve\`. ${KEPT}`;
  if (!file) {
    const evidence = [`${paths.daemonFile} is missing or damaged`];
    const command = shellLine`ls -l ${paths.daemonFile}`;
    return { status: 'fail', cause: 'daemon_down', summary: 'Hypha is not running.', evidence, command, fix: start };
  }
  const { pid, port } = file;
  const alive = isProcessAlive(pid);
  const answer = await get(port, '/health');
  const shown = {
    evidence: [
      `${paths.daemonFile} names pid ${pid} and port ${port}`,
      `Process ${pid} ${alive ? 'exists' : 'has gone'}`,
    ],
    command: shellLine`ps -o pid,stat,comm -p ${pid}; curl -sS -i --noproxy '*' -m 2 ${`${loopbackOrigin(port)}/health`}`,
  };
  const fail = (cause: string, summary: string, fix: string): Finding => ({
    status: 'fail',
    cause,
    summary,
    fix,
    ...shown,
  });
  const restart = alive ? `Run \`hypha restart\`. ${KEPT}` : start;

  if (answer === 'refused') {
    return alive
      ? fail('stale_port', `Hooks post to port ${port}, where nothing listens.`, restart)
      : fail('daemon_down', 'Hypha is not running: its process ended without cleaning up.', start);
  }
  if (answer === 'silent' && alive) {
    const fix = `Hypha restarts a hung daemon within half a minute. If this lasts, end process ${pid} and start Hypha. ${KEPT}`;
    return fail('daemon_hung', 'The daemon is running, but does not answer.', fix);
  }
  const health = fieldsOf(typeof answer === 'object' && orNothing(() => JSON.parse(answer.body)));
  if (fieldsOf(health.error).code === 'forbidden') {
    return fail(
      'forbidden',
      `Port ${port} refuses requests with HTTP 403.`,
      `Remove whatever forwards that port. ${restart}`,
    );
  }
  if (health.pid !== pid) return fail('port_taken', `Another program holds port ${port}, where hooks post.`, restart);
  // The token goes only to a daemon that has shown itself to be ours.
  return (
    (await tokenFault(paths, port)) ?? {
      status: 'pass',
      summary: 'The daemon answers, and accepts the hook token.',
      ...shown,
    }
  );
}

async function tokenFault(paths: Paths, port: number): Promise<Finding | null> {
  const token =
    permits(paths.hookToken, 'read') && /^[!-~]+/.exec(readTextIfExists(paths.hookToken)?.trim() ?? '')?.[0];
  if (!token) {
    return {
      status: 'fail',
      cause: 'token_missing',
      summary: 'The hook has no token to show: its file is missing, empty or unreadable.',
      evidence: [describeMode(paths.hookToken)],
      command: shellLine`ls -l ${paths.hookToken}`,
      fix: `Delete ${paths.hookToken} if it is there, then run \`hypha restart\`, which writes a new one.`,
    };
  }
  // This route checks the token, then refuses the method: it does nothing.
  const answer = await get(port, '/mcp', token);
  if (typeof answer !== 'object') throw new Error(`The daemon answered once and not again (${answer}).`);
  if (answer.status !== 401 && answer.status !== 403) return null;
  return {
    status: 'fail',
    cause: answer.status === 401 ? 'token_rejected' : 'forbidden',
    summary: `The daemon refuses the hook's token with HTTP ${answer.status}.`,
    evidence: [`${paths.hookToken} is not the token that the daemon read when it started`],
    command: shellLine`sed 's/^/Authorization: Bearer /' ${paths.hookToken} | curl -sS -i --noproxy '*' -m 2 -H @- ${`${loopbackOrigin(port)}/mcp`}`,
    fix: 'Run `hypha restart`, so that the daemon reads the token again.',
  };
}
