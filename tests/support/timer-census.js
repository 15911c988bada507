// Loaded with --import, and so into every thread. On SIGUSR2 each thread appends its live timers to TIMER_CENSUS.
import { createHook } from 'node:async_hooks';
import { appendFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

// 24 days. An HTTP server cannot be without its check for slow clients, so the daemon puts it off this long.
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const timers = new Map();

createHook({
  trackPromises: false,
  init(id, type, _trigger, timer) {
    if (type !== 'Timeout' || timer._idleTimeout === LONGEST_TIMER_MS) return;
    timers.set(id, new Error().stack);
  },
  destroy: (id) => void timers.delete(id),
}).enable();

function report() {
  const census = { main: isMainThread, live: [...timers.values()] };
  appendFileSync(process.env.TIMER_CENSUS, `${JSON.stringify(census)}\n`);
}

Error.stackTraceLimit = 20;
const channel = new BroadcastChannel('timer-census');
channel.onmessage = report;
channel.unref();
if (isMainThread) {
  process.on('SIGUSR2', () => {
    report();
    channel.postMessage(null);
  });
}
