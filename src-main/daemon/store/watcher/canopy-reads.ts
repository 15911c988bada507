import type { CanopyEntry, CanopyImport, CanopySymbol } from '../../../../src-shared/operations/canopy.ts';
import type { Db } from '../db/database.ts';
import { DESCRIPTION, IN_TREE, type Tree } from './canopy.ts';
import { prefixRange } from './import-links.ts';

export interface EntryFilter {
  prefix?: string;
  path?: string[];
  contains?: string;
  language?: string;
  undescribed?: boolean;
  omit?: string[];
}

export interface Page {
  limit: number;
  offset: number;
}

const ENTRY_COLUMNS = `path, content_hash, size, language, unparsed, indexed_at, ${DESCRIPTION} AS description,
  (SELECT count(*) FROM canopy_symbols WHERE entry_id = id) AS symbol_count`;

function countOf(db: Db, from: string, params: object): number {
  return db.get<{ total: number }>(`SELECT count(*) AS total ${from}`, params)?.total ?? 0;
}

export function listEntries(
  db: Db,
  tree: Tree,
  { prefix, path, contains, language, undescribed, omit }: EntryFilter,
  page: Page,
): { entries: CanopyEntry[]; total: number } {
  const conditions = [
    IN_TREE,
    prefix && 'path >= @from AND path < @to',
    path && 'path IN (SELECT value FROM json_each(@paths))',
    contains && 'instr(lower(path), lower(@contains))',
    language && 'language = lower(@language)',
    undescribed && `unparsed IS NULL AND size > 0 AND ${DESCRIPTION} IS NULL`,
    omit && 'path NOT IN (SELECT value FROM json_each(@omitted))',
  ];
  const from = `FROM canopy_entries WHERE ${conditions.filter(Boolean).join(' AND ')}`;
  const lists = { paths: JSON.stringify(path), omitted: JSON.stringify(omit) };
  const params = { ...tree, ...page, ...prefixRange(prefix ?? ''), ...lists, contains, language };
  const order = undescribed ? 'indexed_at DESC, path' : 'path';
  return {
    entries: db.all(`SELECT ${ENTRY_COLUMNS} ${from} ORDER BY ${order} LIMIT @limit OFFSET @offset`, params),
    total: countOf(db, from, params),
  };
}

export function readOutline(
  db: Db,
  entryId: number,
): CanopyEntry & { symbols: CanopySymbol[]; imports: CanopyImport[] } {
  return {
    ...(db.get(`SELECT ${ENTRY_COLUMNS} FROM canopy_entries WHERE id = ?`, entryId) as CanopyEntry),
    symbols: db.all(
      'SELECT name, kind, parent, line, end_line FROM canopy_symbols WHERE entry_id = ? ORDER BY position',
      entryId,
    ),
    imports: db.all(
      'SELECT specifier, target FROM canopy_imports WHERE entry_id = ? ORDER BY specifier, target',
      entryId,
    ),
  };
}

export function listImporters(db: Db, tree: Tree, target: string, page: Page): { importers: string[]; total: number } {
  const from = `FROM (SELECT DISTINCT path FROM canopy_imports CROSS JOIN canopy_entries ON id = entry_id
    WHERE target = @target AND ${IN_TREE})`;
  const params = { ...tree, ...page, target };
  const rows = db.all<{ path: string }>(`SELECT path ${from} ORDER BY path LIMIT @limit OFFSET @offset`, params);
  return { importers: rows.map((row) => row.path), total: countOf(db, from, params) };
}

/** The indexed text file at `path`, or those below it. The empty path is the root. */
export function textFilesAt(db: Db, tree: Tree, path: string, limit: number): string[] {
  const select = `SELECT path FROM canopy_entries WHERE ${IN_TREE} AND coalesce(unparsed, '') NOT IN ('binary', 'huge')`;
  return db
    .all<{ path: string }>(
      `${select} AND path = @path UNION ALL ${select} AND path >= @from AND path < @to ORDER BY path LIMIT @limit`,
      { ...tree, ...prefixRange(path && `${path}/`), path, limit },
    )
    .map((row) => row.path);
}
