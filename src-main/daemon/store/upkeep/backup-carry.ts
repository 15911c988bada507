import type { Db } from '../db/database.ts';
import { addEntry } from '../db/journal.ts';
import { addTombstones, listTombstones } from '../db/tombstones.ts';
import { isTextForgotten } from '../memory/forgotten.ts';
import { type StoredSpore, sporeById } from '../memory/spores.ts';
import { forgetUnlinked } from '../sync/erasures.ts';
import { hasTable } from './backup-check.ts';
import { eraseSpore } from './forgetting.ts';

// What a restore takes from the databases that it replaces. Doing any of it twice changes nothing.

type Row = Record<string, unknown>;

/** Sets of markers, which add up. */
const MARKER_TABLES = ['withheld', 'withheld_turns', 'left_out_projects', 'purged_strings', 'sync_erasures'];

const rowsOf = (db: Db, table: string): Row[] =>
  hasTable(db, table) ? db.all(`SELECT * FROM ${table} ORDER BY 1`) : [];

function insert(db: Db, table: string, rows: Row[]): void {
  const known = db.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', table).map(({ name }) => name);
  for (const row of rows) {
    // The rows may be of another format.
    const columns = known.filter((column) => column in row);
    const values = columns.map((column) => `@${column}`);
    db.run(`INSERT OR REPLACE INTO ${table} (${columns}) VALUES (${values})`, row);
  }
}

const withoutId = ({ id: _, ...row }: Row): Row => row;

/** From state.db or a grove into the restored state.db, which hands them to its groves at the next start. */
export function carryTombstones(live: Db, restored: Db): void {
  addTombstones(restored, listTombstones(live));
}

/** One step for each table, so that a damaged page in one does not cost the others. */
export const STATE_CARRIERS: Record<string, (live: Db, restored: Db) => void> = {
  // Two markers are lifted as a session goes on, and for a session that it knows the live state has the last word.
  lifted_markers(live, restored) {
    const passing = restored.all<Row>("SELECT * FROM withheld WHERE marker IN ('excluded', 'open-turn')");
    for (const row of passing) {
      if (!live.get('SELECT 1 FROM session_routes WHERE session_id = ?', row.session_id)) continue;
      restored.run('DELETE FROM withheld WHERE session_id = @session_id AND marker = @marker', row);
    }
  },
  ...Object.fromEntries(
    MARKER_TABLES.map((table) => [table, (live: Db, restored: Db) => insert(restored, table, rowsOf(live, table))]),
  ),
  tombstones: carryTombstones,
  // In an older state.db these markers are tombstones, which have been carried as such.
  deletion_markers: (_, restored) => void restored.run("DELETE FROM withheld WHERE marker IN ('deleted', 'purged')"),
  pauses(live, restored) {
    const pauses = rowsOf(live, 'pauses');
    for (const { started_at } of pauses) restored.run('DELETE FROM pauses WHERE started_at = ?', started_at);
    insert(restored, 'pauses', pauses);
  },
  rule_history(live, restored) {
    const eras = rowsOf(live, 'rule_history');
    if (eras[0]) restored.run('DELETE FROM rule_history WHERE since >= ?', eras[0].since);
    insert(restored, 'rule_history', eras.map(withoutId));
  },
  spending(live, restored) {
    const requests = rowsOf(live, 'spending');
    const projects = new Set(rowsOf(restored, 'projects').map(({ id }) => id));
    for (const day of new Set(requests.map(({ day }) => day))) restored.run('DELETE FROM spending WHERE day = ?', day);
    const placed = requests.map((row) => (projects.has(row.project_id) ? row : { ...row, project_id: null }));
    insert(restored, 'spending', placed.map(withoutId));
  },
  groves(live, restored) {
    const sql =
      'INSERT INTO groves (name, providers) VALUES (?, ?) ON CONFLICT DO UPDATE SET providers = excluded.providers';
    for (const { name, providers } of rowsOf(live, 'groves')) if (providers) restored.run(sql, name, providers);
  },
  // What syncs stays as the user last chose, unless this home is new or has lost its state.db.
  sync_links(live, restored) {
    const knows = rowsOf(live, 'unconfirmed_loss').length === 0 && rowsOf(live, 'projects').length > 0;
    if (knows) restored.run('DELETE FROM sync_links');
    const links = rowsOf(live, 'sync_links');
    for (const { grove } of links) restored.run('INSERT OR IGNORE INTO groves (name) VALUES (?)', grove);
    insert(restored, 'sync_links', links);
    forgetUnlinked(restored);
  },
  // The streams are searched again, and each grove is purged again, since the backup may come from elsewhere.
  grove_purges(live, restored) {
    const purges = rowsOf(live, 'grove_purges');
    for (const grove of new Set(purges.map((row) => String(row.grove)))) {
      restored.run('INSERT OR IGNORE INTO groves (name) VALUES (?)', grove);
      restored.run("DELETE FROM journal WHERE kind = 'purge-grove' AND grove = ?", grove);
      addEntry(restored, { kind: 'purge-grove', grove, project_id: null, target: null });
    }
    insert(restored, 'grove_purges', purges);
    restored.run('DELETE FROM sync_searches');
  },
  personal_opt_outs(live, restored) {
    const sql = 'INSERT INTO groves (name, takes_personal) VALUES (?, 0) ON CONFLICT DO UPDATE SET takes_personal = 0';
    for (const { name, takes_personal } of rowsOf(live, 'groves')) if (takes_personal === 0) restored.run(sql, name);
  },
  // The backup's own records match its spores. Later ones keep out what was forgotten or withheld since.
  imported_memories(live, restored) {
    const sql = 'SELECT 1 FROM imported_memories WHERE store = @store AND key = @key';
    insert(
      restored,
      'imported_memories',
      rowsOf(live, 'imported_memories').filter((row) => !restored.get(sql, row)),
    );
  },
  // The user's latest choice holds, unless it was lost with state.db.
  followed_memories(live, restored) {
    if (rowsOf(live, 'unconfirmed_loss').length === 0) restored.run('DELETE FROM followed_memories');
    insert(restored, 'followed_memories', rowsOf(live, 'followed_memories'));
  },
  // A browser that is signed in here stays so, and none from elsewhere gets in.
  browser_tokens(live, restored) {
    restored.run('DELETE FROM browser_tokens');
    insert(restored, 'browser_tokens', rowsOf(live, 'browser_tokens'));
  },
};

/** Texts that were forgotten since the backup stay forgotten, unless the user has written them again. */
export function carryForgotten(live: Db, restored: Db): void {
  const has = (db: Db, table: string, id: unknown): boolean =>
    db.get(`SELECT 1 FROM ${table} WHERE id = ?`, id) !== undefined;
  const texts = rowsOf(live, 'forgotten_texts').filter((row) => has(restored, 'projects', row.project_id));
  const turns = rowsOf(live, 'forgotten_turns').filter((row) => has(restored, 'prompt_batches', row.prompt_batch_id));
  const spores = restored.all<Pick<StoredSpore, 'id' | 'project_id' | 'content'>>(
    "SELECT id, project_id, content FROM spores WHERE type != 'rule' AND project_id IN (SELECT value FROM json_each(?))",
    JSON.stringify([...new Set(texts.map((row) => row.project_id))]),
  );
  // A spore that the backup holds beside the hash of its own text was written again after it was forgotten.
  const candidates = spores.filter((spore) => !has(live, 'spores', spore.id) && !isTextForgotten(restored, spore));
  insert(restored, 'forgotten_texts', texts);
  insert(restored, 'forgotten_turns', turns);
  for (const spore of candidates) {
    if (isTextForgotten(restored, spore)) eraseSpore(restored, sporeById(restored, spore.id) as StoredSpore);
  }
}
