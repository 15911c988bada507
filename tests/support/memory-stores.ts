// Made-up stores of other programs' memories, in the scratch home.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { inHome, writeFile } from './home.ts';

type Row = Record<string, string | number | null>;

/** Writes the files of a repository's auto memory, and gives their folder. */
export function writeClaudeMemory(root: string, files: Record<string, string | Buffer>) {
  const folder = inHome('.claude', 'projects', root.replace(/[^a-zA-Z0-9]/g, '-'), 'memory');
  for (const [name, content] of Object.entries(files)) writeFile(`${folder}/${name}`, content);
  return folder;
}

/** Each table gets the columns that its rows have. */
export function writeDatabase(path: string, tables: Record<string, Row[]>) {
  mkdirSync(dirname(path), { recursive: true });
  const db = new Sqlite(path);
  db.transaction(() => {
    for (const [table, rows] of Object.entries(tables)) {
      const columns = [...new Set(rows.flatMap(Object.keys))];
      db.exec(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (${columns})`);
      const insert = db.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => '?')})`);
      for (const row of rows) insert.run(columns.map((name) => row[name] ?? null));
    }
  })();
  db.close();
  return path;
}

export function writeClaudeMem(observations: Row[], tables: Record<string, Row[]> = {}) {
  return writeDatabase(inHome('.claude-mem', 'claude-mem.db'), {
    schema_versions: [{ version: 49 }],
    observations: observations.map((row, index) => ({ id: index + 1, type: 'discovery', project: 'shop', ...row })),
    ...tables,
  });
}
