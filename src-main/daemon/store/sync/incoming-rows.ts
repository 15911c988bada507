// The writes by which a row comes to match what another machine sent.
import type { Exported, ExportedSource } from '../../../../src-shared/export-format.ts';
import type { Db } from '../db/database.ts';

type Spore = Exported<'spore'>;

export function setSporeText(db: Db, id: number, { author, text_stamp, error_signature }: Spore): void {
  db.run(
    `UPDATE spores SET author = @author, text_stamp = @text_stamp,
       error_signature = coalesce(@error_signature, error_signature) WHERE id = @id`,
    { id, author, text_stamp, error_signature },
  );
}

export function setSporePin(db: Db, id: number, pin: Pick<Spore, 'pinned' | 'pinned_by_user' | 'pin_stamp'>): void {
  db.run('UPDATE spores SET pinned = ?, pin_stamp = ? WHERE id = ?', Number(pin.pinned), pin.pin_stamp, id);
  // A statement of its own, because a trigger clears this when the pin goes.
  db.run('UPDATE spores SET pinned_by_user = ? WHERE id = ?', Number(pin.pinned && pin.pinned_by_user), id);
}

export function setSporeStatus(db: Db, id: number, status: Spore['status']): void {
  // Writing the status, even unchanged, has the spore indexed again.
  db.run('UPDATE spores SET status = @status WHERE id = @id AND status != @status', { id, status });
}

export function setTeammate(db: Db, id: number, teammate: string | null): void {
  db.run('UPDATE spores SET teammate = ? WHERE id = ?', teammate, id);
}

/** The uid of a successor that has not arrived. */
export function awaitedSuccessor(db: Db, id: number): string | null {
  return db.get<{ uid: string | null }>('SELECT successor_uid AS uid FROM spores WHERE id = ?', id)?.uid ?? null;
}

export function awaitSuccessor(db: Db, id: number, uid: string): void {
  db.run('UPDATE spores SET superseded_by = NULL, successor_uid = ? WHERE id = ?', uid, id);
}

/** Points the spores that await this uid to its spore, if that is here. */
export function linkAwaiting(db: Db, uid: string): void {
  db.run(
    `UPDATE spores SET superseded_by = successor.id, successor_uid = NULL
     FROM (SELECT id FROM spores WHERE uid = @uid) AS successor WHERE successor_uid = @uid`,
    { uid },
  );
}

/** Of the texts that lost, keeps one revision each, and none for a text that the spore holds otherwise. */
export function dropRepeatedLosses(db: Db, id: number): void {
  db.run(
    `DELETE FROM spore_revisions AS loss WHERE spore_id = @id AND lost
       AND (content = (SELECT content FROM spores WHERE id = @id) OR EXISTS (
         SELECT 1 FROM spore_revisions other WHERE spore_id = @id AND content = loss.content
           AND (NOT lost OR (edited_at, id) < (loss.edited_at, loss.id))))`,
    { id },
  );
}

/** Unlike removing a skill, this does not mark its text as unwanted. */
export function dropSkillRevision(db: Db, id: number): void {
  db.run('DELETE FROM skills WHERE id = ?', id);
}

export function setMapStamp(db: Db, projectId: string, { stamp, ever_curated }: Exported<'blocks'>): void {
  db.run(
    'UPDATE block_maps SET stamp = ?, ever_curated = max(ever_curated, ?) WHERE project_id = ?',
    ...[stamp, Number(ever_curated), projectId],
  );
}

/** Takes the words of a session that ran elsewhere, unless this copy is from later. */
export function followSession(db: Db, session: Exported<'session'>): void {
  db.run(
    `UPDATE sessions SET title = coalesce(@title, title), summary = @summary, notice = @notice,
       ended_at = coalesce(@ended_at, @last_event_at)
     WHERE id = @session AND last_event_at <= @last_event_at`,
    session,
  );
}

/** A teammate may have sent the user's session on before its own machine was heard. */
export function markOwnSession(db: Db, session: Exported<'session'>): void {
  db.run('UPDATE sessions SET machine = @machine, teammate = NULL WHERE id = @session AND teammate NOT NULL', session);
}

/** The spores that supersede one another in a circle through this one. Empty if there is no such circle. */
export function circleThrough(db: Db, id: number): number[] {
  const ids = db
    .all<{ id: number }>(
      `WITH RECURSIVE later (id) AS (SELECT superseded_by FROM spores WHERE id = ? AND NOT twin
         UNION SELECT superseded_by FROM spores JOIN later USING (id) WHERE NOT twin)
       SELECT id FROM later`,
      id,
    )
    .map((row) => row.id);
  return ids.includes(id) ? ids : [];
}

export interface Citation extends ExportedSource {
  spore_id: number;
  overturns: 0 | 1;
}

// A fingerprint is left out, since a guess at the prompt could be confirmed by it.
const asRow = ({ turn, ...citation }: Citation): object => ({
  ...citation,
  turn: JSON.stringify(turn && { ...turn, fingerprint: null }),
});

export function awaitTurn(db: Db, citation: Citation): void {
  db.run('INSERT OR IGNORE INTO sync_awaited_turns VALUES (@session, @spore_id, @turn, @overturns)', asRow(citation));
}

export function awaitedTurns(db: Db, session: string): Citation[] {
  return db
    .all<Omit<Citation, 'turn'> & { turn: string }>('SELECT * FROM sync_awaited_turns WHERE session = ?', session)
    .map((row) => ({ ...row, turn: JSON.parse(row.turn) }));
}

export function stopAwaitingTurn(db: Db, citation: Citation): void {
  db.run(
    'DELETE FROM sync_awaited_turns WHERE (session, spore_id, turn, overturns) = (@session, @spore_id, @turn, @overturns)',
    asRow(citation),
  );
}
