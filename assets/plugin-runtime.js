// How each of Hypha's plugins reaches the hook. `hypha connect` puts this text in place of the plugin's import of it.
import { spawn } from 'node:child_process';

const LAUNCHER = 'HYPHA_LAUNCHER';
export const AGENT = 'HYPHA_AGENT';

// The hook's own deadline. A slower hook is left to finish while the agent goes on.
const DEADLINE_MS = 1000;

/**
 * @param {string} event Letters, digits, dashes and underscores.
 * @param {object} payload
 * @returns {Promise<{ additionalContext?: string, refusal?: string }>} Hypha's reply.
 */
export async function askHypha(event, payload) {
  const reply = await new Promise((done, fail) => {
    const onWindows = process.platform === 'win32';
    // Detached, so that it outlives an agent that quits right after its answer.
    const options = { stdio: ['pipe', 'pipe', 'ignore'], detached: !onWindows, shell: onWindows, windowsHide: true };
    const hook = spawn(onWindows ? `"${LAUNCHER}.cmd"` : LAUNCHER, [AGENT, event], options);
    let printed = '';
    hook.stdout.setEncoding('utf8').on('data', (text) => {
      printed += text;
    });
    hook.on('error', fail).on('close', () => done(printed));
    hook.stdin.on('error', fail).end(JSON.stringify(payload));
    hook.unref();
  });
  return reply.trim() ? JSON.parse(reply) : {};
}

/**
 * @template T
 * @param {Promise<T>} work
 * @param {number} longestMs For an agent that does not wait as long as the hook may take.
 * @returns {Promise<T | undefined>} Undefined if the work is not done in time.
 */
export function withinDeadline(work, longestMs = DEADLINE_MS) {
  let timer;
  const deadline = new Promise((done) => {
    timer = setTimeout(done, Math.min(DEADLINE_MS, longestMs));
  });
  return Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}
