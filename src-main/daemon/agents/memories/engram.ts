// engram's observations. Its schema has no version number, so columns decide.
import { existsSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { expandHome, userHome } from '../../../base/paths.ts';
import { textOf, timeOf } from '../values.ts';
import { type FoundMemory, type MemoryFormat, unknownVersion } from './found-memory.ts';
import { type ToolDatabase, withToolDatabase } from './queries.ts';

const TYPES = new Map<unknown, FoundMemory['type']>([
  ['decision', 'decision'],
  ['architecture', 'decision'],
  ['bugfix', 'fix'],
  ['pattern', 'wisdom'],
  ['learning', 'wisdom'],
]);

const WHERE = /^\*\*Where(?::\*\*|\*\*:)(.{0,2000})/im;
/** A word with a slash or an extension, without a line number after it. */
const PATH = /^([^:]*(?:\/[^:]*[^:.]|\.[A-Za-z]\w*))(?::[\d-]+)?\.?$/;

export const engram: MemoryFormat = {
  stores(env) {
    const folders = [env.ENGRAM_DATA_DIR || [], '~/.engram'].flat();
    return [...new Set(folders.map((folder) => resolve(expandHome(folder, userHome(env)), 'engram.db')))]
      .filter((path) => existsSync(path))
      .map((path) => ({ path }));
  },
  read: ({ path }) => ({
    memories: withToolDatabase(path, (database) => readObservations(database, path)),
    sensitive: 0,
    problems: [],
  }),
};

function readObservations(database: ToolDatabase, path: string): FoundMemory[] {
  const columns = database.columns('observations');
  if (!['id', 'title', 'content'].every((name) => columns.has(name))) {
    throw unknownVersion('its table of observations is missing, or has other columns');
  }
  const sessions = new Map(
    Array.from(database.rows('sessions'), ({ id, project, directory }) => [id, { project, directory }]),
  );
  const modifiedAt = statSync(path).mtime.toISOString();
  const memories: FoundMemory[] = [];
  for (const row of database.rows('observations')) {
    const text = [row.title, row.content].flatMap((part) => textOf(part)?.trim() || []).join('\n');
    if (row.deleted_at || text === '') continue;
    const session = sessions.get(row.session_id);
    const projectName = textOf(row.project) ?? textOf(session?.project);
    // An agent can save a note about one project while it works in another.
    const directory =
      (textOf(session?.project) ?? projectName) === projectName ? textOf(session?.directory) : undefined;
    memories.push({
      // A database that is made anew counts from 1 again.
      key: `${row.id}:${row.created_at ?? ''}`,
      text,
      type: TYPES.get(row.type) ?? 'discovery',
      at: utcTime(row.updated_at) ?? utcTime(row.created_at) ?? modifiedAt,
      files: filesIn(text),
      personal: row.scope === 'personal',
      routine: row.type === 'session_summary',
      folder: directory && isAbsolute(directory) ? directory : undefined,
      projectName,
      path,
    });
  }
  return memories;
}

/** Its times are in UTC, and do not say so. */
function utcTime(value: unknown): string | undefined {
  return timeOf(textOf(value)?.replace(/^(\d{4}-\d\d-\d\d)[ T]([\d:.]+)$/, '$1T$2Z'));
}

function filesIn(text: string): string[] {
  const words = WHERE.exec(text)?.[1]?.split(/[\s,;`()]+/) ?? [];
  return words.flatMap((word) => PATH.exec(word)?.[1] ?? []);
}
