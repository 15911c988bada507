import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { FoundSession, TranscriptFormat } from '../agent.ts';
import { historyFolders } from '../discovery.ts';
import { fieldsOf, textOf, timeOf } from '../values.ts';
import { installer } from './installer.ts';
import { createParser } from './transcript.ts';

// <home>/.copilot/session-state/<session id>/events.jsonl, or in older versions session-state/<session id>.jsonl.
const HISTORY = 'session-state';
const EVENTS_FILE = 'events.jsonl';
const OWN_EVENT = /^(session\.(start|resume)|user\.message|assistant\.message)$/;
/** What else the client keeps in a session's folder. */
const SIDE_FILE =
  /[/\\]session-state[/\\][^/\\]+[/\\](workspace\.yaml$|plan\.md$|session\.db|vscode\.|inuse\.|(checkpoints|files|research|rewind-[\w-]+)[/\\])/;

export const transcript: TranscriptFormat = {
  version: 2,
  folders: (env) => historyFolders(installer, env, HISTORY),
  folderOf: (path) => [dirname(path), dirname(dirname(path))].find((folder) => basename(folder) === HISTORY) ?? null,
  identify,
  find(sessionId, env) {
    const files = historyFolders(installer, env, HISTORY).map((folder) => join(folder, sessionId, EVENTS_FILE));
    return files.find((file) => existsSync(file)) ?? null;
  },
  // Subagents write to their parent's file.
  companions: () => [],
  parser: createParser,
};

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const events = head.map(fieldsOf).filter(({ type, data }) => data && OWN_EVENT.test(textOf(type) ?? ''));
  if (events.length === 0) return SIDE_FILE.test(path) ? [] : null;
  // VS Code writes rows of the same kinds.
  if (fieldsOf(events[0]?.data).vscodeVersion) return null;
  const parser = createParser(path, null, () => null);
  for (const event of events) parser.read(event, 0);
  const { id = idInName(path), cwd, branch, remote } = parser.session();
  return [{ id, cwd, branch, remote, startedAt: timeOf(events[0]?.timestamp) }];
}

function idInName(path: string): string {
  return basename(path) === EVENTS_FILE ? basename(dirname(path)) : basename(path, '.jsonl');
}
