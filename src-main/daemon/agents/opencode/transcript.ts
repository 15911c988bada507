import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { readBytes, unlessMissing } from '../../../base/files.ts';
import { type Environment, userHome } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';
import type { FoundSession, TranscriptFormat } from '../agent.ts';
import { fieldsOf, isGarbledPart, isoTime, listOf, textOf } from '../values.ts';
import { documentRows, documentSession, parseFields, subagentDocuments } from './documents.ts';
import { createParser, idFromName } from './parser.ts';
import { hasKiloTables, opencodeRecords, opencodeSessions } from './queries.ts';
import { messageRows, type Row, type Turn, turnsBegunBy } from './rows.ts';

// Enough for the keys that tell a layout, which come first.
const OPENING_BYTES = 2048;
const EXPORT_OPENING = /^\s*\{\s*"info"\s*:\s*\{[\s\S]*"(ses_|projectID")/;
const STORED_KIND = /^(message|part)$/;
/** What else a client keeps in its data folder. */
const BOOKKEEPING =
  /[/\\](?<client>opencode|kilo)[/\\]((mcp-)?auth\.json$|telemetry-id$|[^/\\]+\.db-(wal|shm)$|(bin|log|repos|snapshot|tool-output|worktree)[/\\]|storage[/\\](?!session[/\\]))/;
// A session names the version that wrote it, and Kilo's begin at 7.
const KILO_VERSION = /"version"\s*:\s*"([7-9]|\d{2,})\./;

/** The clients that write this format. */
export type Client = 'opencode' | 'kilo';
type Layout = 'database' | 'document';

export function transcriptOf(client: Client): TranscriptFormat {
  return {
    version: 2,
    folders: (env) => [...new Set([dataHome(client, env), dataHome(client, { ...env, XDG_DATA_HOME: '' })])],
    folderOf: (path) => (basename(dirname(path)) === client ? dirname(path) : null),
    identify: (path, head) => identify(client, path, head),
    companions: (path) => (layoutOf(path) === 'document' ? subagentDocuments(path) : []),
    rows(path, sessionId) {
      const layout = layoutOf(path);
      if (layout === 'database') return databaseRows(path, sessionId);
      return layout === 'document' ? documentRows(path) : null;
    },
    isGarbled: ({ parts }) => listOf(parts).some(isGarbledPart),
    parser: createParser,
  };
}

function dataHome(client: Client, env: Environment): string {
  const moved = env.XDG_DATA_HOME;
  return join(moved && isAbsolute(moved) ? moved : join(userHome(env), '.local', 'share'), client);
}

function identify(client: Client, path: string, head: unknown[]): FoundSession[] | null {
  const part = head.map(fieldsOf).find((row) => textOf(row._role) && textOf(row.type));
  if (part && client === 'opencode') {
    return [{ id: textOf(part.sessionID) ?? idFromName(path), cwd: textOf(part._cwd), startedAt: isoTime(part._ts) }];
  }
  // Its session's file stands for a stored message or part.
  if (STORED_KIND.test(basename(join(path, '../..'))) && isStorage(join(path, '../../..'))) return [];
  const layout = layoutOf(path);
  if (!layout) return BOOKKEEPING.exec(path)?.groups?.client === client ? [] : null;
  if (writerOf(path, layout) !== client) return null;
  return layout === 'database' ? databaseSessions(path) : [documentSession(path)];
}

/** A file in a client's data folder is that client's, whatever wrote its sessions. A copy is told by its content. */
function writerOf(path: string, layout: Layout): Client {
  const folder = basename(join(path, layout === 'database' ? '..' : '../../../..'));
  const isInPlace = layout === 'database' || isStorage(join(path, '../../..'));
  if (isInPlace && (folder === 'opencode' || folder === 'kilo')) return folder;
  const isKilos = layout === 'database' ? hasKiloTables(path) : KILO_VERSION.test(openingOf(path));
  return isKilos ? 'kilo' : 'opencode';
}

function openingOf(path: string): string {
  return unlessMissing(() => decodeText(readBytes(path, OPENING_BYTES))) ?? '';
}

function layoutOf(path: string): Layout | null {
  const opening = openingOf(path);
  if (opening.startsWith('SQLite format 3\0')) return 'database';
  const isStored = basename(join(path, '../..')) === 'session' && opening.includes('"projectID"');
  return isStored || EXPORT_OPENING.test(opening) ? 'document' : null;
}

function isStorage(folder: string): boolean {
  return ['session', 'message'].every((kind) => existsSync(join(folder, kind)));
}

function databaseSessions(path: string): FoundSession[] | null {
  const sessions = opencodeSessions(path)?.map(({ id, directory, time_created, revision }) => {
    return { id, cwd: directory, startedAt: isoTime(time_created), revision };
  });
  return sessions ?? null;
}

function* databaseRows(path: string, sessionId: string): Generator<Row> {
  const turns: Turn[] = [];
  let subagentId: string | undefined;
  for (const record of opencodeRecords(path, sessionId)) {
    if ('session' in record) {
      const { id, directory, tokens_output = 0, title, revert } = record.session;
      subagentId = id === sessionId ? undefined : id;
      // Spent tokens show a conversation even if its messages have moved to another table.
      yield {
        session: {
          id: sessionId,
          subagentId,
          cwd: directory,
          conversed: tokens_output > 0,
          title,
          revert: parseFields(revert ?? '{}'),
        },
      };
    } else {
      const [message, parts] = [{ ...parseFields(record.data), id: record.id }, record.parts.map(parseFields)];
      if (!subagentId) turns.push(...turnsBegunBy(message, parts));
      yield* messageRows(message, parts, subagentId ? turns : []);
    }
  }
}
