import { join } from 'node:path';
import type { FoundSession, TranscriptFormat } from '../agent.ts';
import { historyFolders } from '../discovery.ts';
import { fieldsOf } from '../values.ts';
import { compressedRows, isCompressed } from './compressed.ts';
import { installer } from './installer.ts';
import { createParser } from './parser.ts';
import { headerOf } from './rows.ts';
import { subagentRollouts } from './subagents.ts';

const HISTORY_FOLDER = /^(.*[/\\](?:archived_)?sessions)[/\\](?:\d{4}[/\\]\d\d[/\\]\d\d[/\\])?[^/\\]+$/;
// The oldest layout names its folder in one of its first messages.
const HEAD_ROWS = 10;

export const transcript: TranscriptFormat = {
  version: 2,
  folders: (env) => ['sessions', 'archived_sessions'].flatMap((name) => historyFolders(installer, env, name)),
  folderOf,
  identify: (path, head) => identify(path, isCompressed(path) ? compressedHead(path) : head),
  companions(path) {
    const folder = folderOf(path);
    return subagentRollouts(path, folder && join(folder, '..', 'sessions'));
  },
  rows: (path) => (isCompressed(path) ? compressedRows(path) : null),
  parser: createParser,
};

function folderOf(path: string): string | null {
  return HISTORY_FOLDER.exec(path)?.[1] ?? null;
}

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const header = headerOf(fieldsOf(head[0]));
  if (!header) return null;
  const { id, startedAt, partial, branch, remote } = header;
  if (!id) return [];
  const parser = createParser(path, null, () => null);
  for (const row of head) parser.read(row, 0);
  return [{ id, startedAt, partial, branch, remote, cwd: parser.session().cwd }];
}

function compressedHead(path: string): unknown[] {
  try {
    return compressedRows(path).take(HEAD_ROWS).toArray();
  } catch {
    // With no rows, a file that is damaged or too large is counted as unknown.
    return [];
  }
}
