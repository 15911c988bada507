/** Gives this thread's spare heap back to the system. V8 waits for more allocation, so an idle thread never does. */
export async function collectGarbage(): Promise<void> {
  // A session within the process, which opens no port.
  const session = new (await import('node:inspector/promises')).Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage').finally(() => setImmediate(() => session.disconnect()));
}
