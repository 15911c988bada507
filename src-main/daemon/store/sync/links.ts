import type { SyncChoices } from '../../../../src-shared/operations/sync.ts';
import type { Db } from '../db/database.ts';

export interface LinkRow extends SyncChoices {
  id: string;
  grove: string;
  target: string;
}

export function listLinks(state: Db): LinkRow[] {
  return state
    .all<LinkRow>('SELECT * FROM sync_links ORDER BY grove')
    .map((row) => ({ ...row, fixes: Boolean(row.fixes), imported: Boolean(row.imported) }));
}

export function linkOfGrove(state: Db, grove: string): LinkRow | undefined {
  return listLinks(state).find((link) => link.grove === grove);
}

export function saveLink(state: Db, link: LinkRow): void {
  state.run(
    `INSERT OR REPLACE INTO sync_links (id, grove, target, share, fixes, imported)
     VALUES (@id, @grove, @target, @share, @fixes, @imported)`,
    { ...link, fixes: Number(link.fixes), imported: Number(link.imported) },
  );
}

export function removeLink(state: Db, id: string): void {
  state.run('DELETE FROM sync_links WHERE id = ?', id);
}
