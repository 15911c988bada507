// Twins are spores with one text, learnt on several machines. One is shown and the others are hidden behind it. That is
// worked out from the rows alone and never sent, so every machine arrives at the same, in whatever order edits come.
import type { Db } from '../db/database.ts';

interface Text {
  project_id: string;
  content: string;
}

const WITH_TEXT = 'project_id = @project_id AND content = @content';

/** Makes the hidden spores with this text active, so that a change to one of them leaves the others as they are. */
export function revealTwins(db: Db, { project_id, content }: Text): void {
  db.run(
    `UPDATE spores INDEXED BY spores_by_text SET twin = 0, status = 'active', superseded_by = NULL
     WHERE ${WITH_TEXT} AND twin`,
    { project_id, content },
  );
}

/** Leaves one spore with this text active. One that stays on this machine is nobody's twin. */
export function hideTwins(db: Db, { project_id, content }: Text): void {
  revealTwins(db, { project_id, content });
  const [shown, ...others] = db.all<{ id: number }>(
    `SELECT id FROM spores INDEXED BY spores_by_text WHERE ${WITH_TEXT} AND status = 'active' AND NOT stay
     ORDER BY pinned DESC, author != 'user', author IN ('hypha', 'imported'), created_at, uid`,
    { project_id, content },
  );
  for (const { id } of others) {
    db.run("UPDATE spores SET twin = 1, status = 'superseded', superseded_by = ? WHERE id = ?", shown?.id, id);
  }
}

/** The spores that are hidden behind this one. */
export function twinsOf(db: Db, id: number): (Text & { id: number })[] {
  // A backup is purged in the schema that it was made with.
  if (!db.get("SELECT 1 FROM pragma_table_info('spores') WHERE name = 'twin'")) return [];
  return db.all('SELECT id, project_id, content FROM spores WHERE twin AND superseded_by = ?', id);
}
