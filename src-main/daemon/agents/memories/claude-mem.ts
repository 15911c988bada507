// claude-mem's observations and session summaries. Not every change of its schema has a number, so columns decide.
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { orNothing, readJsonObject } from '../../../base/files.ts';
import { type Environment, expandHome, userHome } from '../../../base/paths.ts';
import { type Fields, fieldsOf, isoTime, listOf, parseOrKeep, textOf, timeOf } from '../values.ts';
import { type FoundMemory, type MemoryFormat, type StoreContents, unknownVersion } from './found-memory.ts';
import { type ToolDatabase, withToolDatabase } from './queries.ts';

const LAST_KNOWN_VERSION = 49;

// Its observer records nearly every tool call. Only these kinds tell what the code and its history do not.
const NOTABLE_TYPES = new Map<unknown, FoundMemory['type']>([
  ['decision', 'decision'],
  ['bugfix', 'fix'],
  ['security_alert', 'gotcha'],
  ['security_note', 'gotcha'],
]);

const SUMMARY_PARTS = { investigated: 'Investigated', learned: 'Learned', completed: 'Completed', notes: 'Notes' };

export const claudeMem: MemoryFormat = {
  stores: (env) =>
    claudeMemFolders(env)
      .map((folder) => ({ path: join(folder, 'claude-mem.db') }))
      .filter(({ path }) => existsSync(path)),
  read: ({ path }) => withToolDatabase(path, (database) => readDatabase(database, path)),
};

/** Where it keeps its data: the folder that its variable or its settings name, and the usual one. */
function claudeMemFolders(env: Environment): string[] {
  const usual = join(userHome(env), '.claude-mem');
  const settings = fieldsOf(orNothing(() => readJsonObject(join(usual, 'settings.json'))));
  const moved = [env, settings, fieldsOf(settings.env)].flatMap((values) => textOf(values.CLAUDE_MEM_DATA_DIR) ?? []);
  return [...new Set([...moved.map((folder) => resolve(expandHome(folder, userHome(env)))), usual])];
}

function readDatabase(database: ToolDatabase, path: string): StoreContents {
  const columns = database.columns('observations');
  if (!['id', 'type', 'project'].every((name) => columns.has(name)) || !(columns.has('text') || columns.has('title'))) {
    throw unknownVersion('its table of observations is missing, or has other columns');
  }
  const agentSessions = new Map<unknown, string | undefined>();
  for (const row of database.rows('sdk_sessions')) {
    if (observerOf(row)) agentSessions.set(observerOf(row), textOf(row.content_session_id ?? row.claude_session_id));
  }
  const modifiedAt = statSync(path).mtime.toISOString();
  const contents: StoreContents = { memories: [], sensitive: 0, problems: newerVersion(database, path) };

  function add(table: string, row: Fields, parts: unknown[], type: FoundMemory['type'] | undefined): void {
    const text = [...new Set(parts.flatMap((part) => textOf(part)?.trim() || []))].join('\n');
    if (text === '' || row.deleted_at) return;
    contents.memories.push({
      // A database that is made anew counts from 1 again.
      key: `${table}:${row.id}:${row.created_at_epoch ?? ''}`,
      text,
      type: type ?? 'discovery',
      at: timeOf(row.created_at) ?? isoTime(row.created_at_epoch) ?? modifiedAt,
      files: [...new Set([row.files_modified, row.files_edited, row.files_read].flatMap(textsOf))],
      personal: false,
      routine: type === undefined,
      sessionId: agentSessions.get(observerOf(row)),
      // A worktree is named `parent/worktree`.
      projectName: textOf(row.merged_into_project ?? row.project)?.split('/')[0],
      path,
    });
  }

  const sensitiveSessions = new Set<unknown>();
  for (const row of database.rows('observations')) {
    if (row.type === 'sensitive') {
      contents.sensitive++;
      sensitiveSessions.add(observerOf(row));
      continue;
    }
    const facts = textsOf(row.facts).map((fact) => `- ${fact}`);
    add('observation', row, [row.title, row.subtitle, row.narrative, row.text, ...facts], NOTABLE_TYPES.get(row.type));
  }
  for (const row of database.rows('session_summaries')) {
    const parts = Object.entries(SUMMARY_PARTS).map(([name, label]) => textOf(row[name]) && `${label}: ${row[name]}`);
    // A summary may repeat what a sensitive observation of its session says.
    if (sensitiveSessions.has(observerOf(row))) contents.sensitive++;
    else add('summary', row, [row.request, ...parts], undefined);
  }
  return contents;
}

/** The id of the observer's own session, by either of the column's names. */
function observerOf(row: Fields): unknown {
  return row.memory_session_id ?? row.sdk_session_id;
}

/** A column that holds a JSON list, or one plain text. */
function textsOf(column: unknown): string[] {
  const value = parseOrKeep(column);
  return (typeof value === 'string' ? [value] : listOf(value)).flatMap((item) => textOf(item) ?? []);
}

function newerVersion(database: ToolDatabase, path: string): StoreContents['problems'] {
  const version = Math.max(0, ...Array.from(database.rows('schema_versions'), (row) => Number(row.version) || 0));
  if (version <= LAST_KNOWN_VERSION) return [];
  const message = `Its schema is version ${version}, and the newest that Hypha knows is ${LAST_KNOWN_VERSION}. Hypha read the columns that it knows, and changed nothing.`;
  return [{ path, message }];
}
