// OpenCode's or Kilo's own database. It is opened read-only, and may be written to meanwhile.
import { openForeignDatabase } from '../foreign-database.ts';

interface OpencodeSession {
  id: string;
  directory: string;
  time_created: number;
}

type SessionRecord = OpencodeSession & { tokens_output?: number; title?: string; revert?: string | null };

/** `data` and `parts` are JSON, as OpenCode stored it. */
type OpencodeRecord = { session: SessionRecord } | { id: string; data: string; parts: string[] };

export function hasKiloTables(file: string): boolean {
  const db = openForeignDatabase(file);
  try {
    return db.prepare(`SELECT 1 FROM sqlite_master WHERE name GLOB 'kilo_*'`).get() !== undefined;
  } finally {
    db.close();
  }
}

/** The sessions that are no subagent's. Null when the database is another program's. */
export function opencodeSessions(file: string): (OpencodeSession & { revision: string })[] | null {
  const db = openForeignDatabase(file);
  try {
    const tables = db.prepare(`SELECT 1 FROM sqlite_master WHERE name IN ('session', 'message', 'part')`).all();
    if (tables.length < 3) return null;
    // Parts are most of the file, so they are only counted, by their index. A message changes as each step ends.
    return db
      .prepare<[], OpencodeSession & { revision: string }>(
        `WITH RECURSIVE family (root, id, updated) AS (
           SELECT id, id, time_updated FROM session
           WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)
           UNION
           SELECT root, child.id, child.time_updated FROM session child JOIN family ON child.parent_id = family.id
         )
         SELECT session.id, directory, time_created,
           printf('%d:%d:%d', max(updated),
             max((SELECT max(time_updated) FROM message WHERE session_id = family.id)),
             sum((SELECT count(*) FROM part WHERE session_id = family.id))) AS revision
         FROM family JOIN session ON session.id = family.root
         GROUP BY session.id ORDER BY time_created, session.id`,
      )
      .all();
  } finally {
    db.close();
  }
}

/** A fork starts with its parent's title and count of tokens. */
function withoutInherited(fork: SessionRecord): SessionRecord {
  return { ...fork, tokens_output: 0, title: /\(fork #\d+\)$/.test(fork.title ?? '') ? undefined : fork.title };
}

/**
 * A session followed by its messages, and then each of its subagents' sessions likewise. What a fork has copied is
 * left to the session that it came from, while that is in the database.
 */
export function* opencodeRecords(file: string, sessionId: string): Generator<OpencodeRecord> {
  const db = openForeignDatabase(file);
  try {
    // One snapshot, which closing ends.
    db.exec('BEGIN');
    const family = db.prepare<[string, string], OpencodeSession>(
      `WITH RECURSIVE family (id) AS (
         SELECT ? UNION SELECT child.id FROM session child JOIN family ON child.parent_id = family.id
       )
       SELECT * FROM session WHERE id IN family ORDER BY id <> ?, time_created, id`,
    );
    const messages = db.prepare<[string], { id: string; time_created: number }>(
      'SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id',
    );
    const original = db.prepare<{ at: number }>(
      `SELECT 1 FROM message
       WHERE session_id IN (SELECT id FROM session WHERE time_created <= @at) AND time_created = @at`,
    );
    const data = db.prepare<[string], string>('SELECT data FROM message WHERE id = ?').pluck();
    const parts = db.prepare<[string], string>('SELECT data FROM part WHERE message_id = ? ORDER BY id').pluck();

    for (const session of family.all(sessionId, sessionId)) {
      const all = messages.all(session.id);
      // A fork's copies have new ids, and keep their times.
      const at = all[0]?.time_created ?? Infinity;
      const isFork = at < session.time_created && original.get({ at }) !== undefined;
      yield { session: isFork ? withoutInherited(session) : session };
      for (const { id } of all.filter(({ time_created }) => !isFork || time_created >= session.time_created))
        yield { id, data: data.get(id) ?? '', parts: parts.all(id) };
    }
  } finally {
    db.close();
  }
}
