import type { Db } from '../db/database.ts';

export function saveBrowserToken(db: Db, hash: string, now: string, expiresAt: string): void {
  db.run('DELETE FROM browser_tokens WHERE expires_at <= ?', now);
  db.run('INSERT INTO browser_tokens VALUES (?, ?)', hash, expiresAt);
}

export function isBrowserToken(db: Db, hash: string, now: string): boolean {
  return db.get('SELECT 1 FROM browser_tokens WHERE hash = ? AND expires_at > ?', hash, now) !== undefined;
}
