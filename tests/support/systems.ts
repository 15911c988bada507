import type { TestContext } from 'vitest';

const POSIX: NodeJS.Platform[] = ['linux', 'darwin'];
const LINUX: NodeJS.Platform[] = ['linux'];

/** What a test may need of the system, and the systems that have it. */
const FEATURES = {
  'a POSIX shell': POSIX,
  'POSIX signals': POSIX,
  'POSIX file modes': POSIX,
  'POSIX file locks': POSIX,
  'named pipes': POSIX,
  '/proc': LINUX,
  '/dev/full': LINUX,
  inotify: LINUX,
  "Ollama's Linux build": LINUX,
  "util-linux's script": LINUX,
  'a Linux desktop': LINUX,
  'names that are not UTF-8': LINUX,
  'certificates in a file': LINUX,
  'a PostgreSQL server': LINUX,
};

let running: Pick<TestContext, 'skip'> | undefined;

/** Tells `needs` which test it speaks for. */
export function enterTest(context: typeof running): void {
  running = context;
}

/** Skips the running test, with the reason, on a system that lacks this. A test or any helper of it may call it. */
export function needs(feature: keyof typeof FEATURES): void {
  if (!FEATURES[feature].includes(process.platform))
    running?.skip(`It needs ${feature}, which ${process.platform} lacks.`);
}
