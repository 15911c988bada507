import { hash } from 'node:crypto';
import type { Db } from '../db/database.ts';
import type { GrovePurge, PurgedString } from '../privacy/purges.ts';
import { mapOf } from '../watcher/blocks.ts';

/** Returns whether it is new. If so, the grove's streams are searched again from their start. */
export function addGrovePurge(
  state: Db,
  grove: string,
  strings: PurgedString[],
  status: GrovePurge['status'],
): boolean {
  const [first] = strings;
  return first !== undefined && addSearch(state, grove, { id: first.salt, strings, status });
}

/** Has the streams searched for the texts that a deleted session took from the history of spores that remain. */
export function searchForSession(state: Db, grove: string, sessionId: string): void {
  addSearch(state, grove, { id: sessionId, strings: [], status: 'sent' });
}

function addSearch(state: Db, grove: string, { id, strings, status }: GrovePurge): boolean {
  const sql = 'INSERT OR IGNORE INTO grove_purges VALUES (?, ?, ?, ?)';
  if (state.run(sql, grove, id, JSON.stringify(strings), status) === 0) return false;
  state.run('DELETE FROM sync_searches WHERE grove = ?', grove);
  return true;
}

export function markPurgeSent(state: Db, grove: string, id: string): void {
  state.run("UPDATE grove_purges SET status = 'sent' WHERE grove = ? AND id = ? AND status = 'unsent'", grove, id);
}

export function searchedTo(state: Db, grove: string, stream: string): number {
  const sql = 'SELECT number FROM sync_searches WHERE grove = ? AND stream_id = ?';
  return state.get<{ number: number }>(sql, grove, stream)?.number ?? 0;
}

export function markSearched(state: Db, grove: string, stream: string, number: number): void {
  state.run('INSERT OR REPLACE INTO sync_searches VALUES (?, ?, ?)', grove, stream, number);
}

export function isNamed(state: Db, link: string, name: string): boolean {
  return state.get('SELECT 1 FROM sync_erasures WHERE link_id = ? AND id = ?', link, name) !== undefined;
}

export function markErasures(state: Db, link: string, names: string[], status: 'due' | 'done'): void {
  if (names.length === 0) return;
  const sql = 'INSERT OR REPLACE INTO sync_erasures SELECT ?, value, ? FROM json_each(?)';
  state.run(sql, link, Number(status === 'due'), JSON.stringify(names));
}

export function dueErasures(state: Db, link: string, limit: number): string[] {
  const sql = 'SELECT id FROM sync_erasures INDEXED BY sync_erasures_due WHERE link_id = ? AND is_due LIMIT ?';
  return state.all<{ id: string }>(sql, link, limit).map(({ id }) => id);
}

/** Drops what was kept for links that have gone. A grove's purges stay, since they still keep their strings out. */
export function forgetUnlinked(state: Db): void {
  state.run('DELETE FROM sync_erasures WHERE link_id NOT IN (SELECT id FROM sync_links)');
  state.run('DELETE FROM sync_searches WHERE grove NOT IN (SELECT grove FROM sync_links)');
}

export function ranElsewhere(grove: Db, sessionId: string): boolean {
  return grove.get('SELECT 1 FROM sessions WHERE id = ? AND machine IS NOT NULL', sessionId) !== undefined;
}

interface MapVersion {
  stamp: string;
  blocks: { name: string; purpose: string; members: { glob: string }[] }[];
}

/** The same on every machine that has this version of a map. */
export function mapFingerprint({ stamp, blocks }: MapVersion): string {
  const outline = blocks.map(({ name, purpose, members }) => [name, purpose, members.map(({ glob }) => glob)]);
  return hash('sha256', JSON.stringify([stamp, outline]));
}

export function mapWithFingerprint(grove: Db, fingerprint: string): { id: string; project_id: string } | undefined {
  return grove
    .all<{ project_id: string }>('SELECT project_id FROM block_maps')
    .flatMap(({ project_id }) => mapOf(grove, project_id) ?? [])
    .find((map) => mapFingerprint(map) === fingerprint);
}
