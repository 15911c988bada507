import type { Db } from '../db/database.ts';

/** Where this machine stands in the stream that it writes. `stream` is null until one is begun. */
export interface Position {
  link: string;
  stream: string | null;
  number: number;
  header: Buffer | null;
  unsure_number: number | null;
  unsure_header: Buffer | null;
  greeting: string | null;
  synced_at: string | null;
  resending: string | null;
  checked_to: number;
}

export interface StreamRow {
  stream: string;
  member: string | null;
  head: number;
  heard_at: string | null;
  read_to: number;
  resent_to: number;
  machine_name: string | null;
  person_name: string | null;
}

/** Records `first` to `last` of a stream, which wait for one reason. */
export interface WaitingRun<Reason extends string = string> {
  stream: string;
  first: number;
  last: number;
  reason: Reason;
  since: string;
}

export function forgetStreams(grove: Db): void {
  grove.transaction(() => {
    for (const table of ['sync_position', 'sync_streams', 'sync_waiting']) grove.run(`DELETE FROM ${table}`);
  });
}

/** A grove that was restored may hold the cursors of an earlier link, which are dropped. */
export function positionOf(grove: Db, link: string): Position {
  const position = grove.get<Position>('SELECT * FROM sync_position WHERE link = ?', link);
  if (position) return position;
  grove.transaction(() => {
    forgetStreams(grove);
    grove.run('INSERT INTO sync_position (link) VALUES (?)', link);
  });
  return positionOf(grove, link);
}

export function updatePosition(grove: Db, changes: Partial<Omit<Position, 'link'>>): void {
  const assignments = Object.keys(changes).map((column) => `${column} = @${column}`);
  grove.run(`UPDATE sync_position SET ${assignments}`, changes);
}

export function listStreams(grove: Db): StreamRow[] {
  return grove.all('SELECT * FROM sync_streams ORDER BY heard_at, stream');
}

export function streamRow(grove: Db, stream: string): StreamRow | undefined {
  return grove.get('SELECT * FROM sync_streams WHERE stream = ?', stream);
}

/** A stream that has just forked is read again, since what was read may be the lost branch. */
export function noteHead(
  grove: Db,
  head: { stream: string; member: string | null; number: number; heardAt: string | null; isForked: boolean },
): void {
  const sql = `
    INSERT INTO sync_streams (stream, member, head, heard_at, forked) VALUES (@stream, @member, @number, @heardAt, @forked)
    ON CONFLICT DO UPDATE SET member = @member, head = @number, heard_at = @heardAt, forked = @forked,
      read_to = iif(@forked > forked, 0, read_to)
    WHERE (member, head, heard_at, forked) IS NOT (@member, @number, @heardAt, @forked)`;
  grove.run(sql, { ...head, forked: Number(head.isForked) });
}

export function markRead(grove: Db, stream: string, number: number): void {
  grove.run('UPDATE sync_streams SET read_to = ? WHERE stream = ?', number, stream);
}

export function markResent(grove: Db, stream: string, number: number): void {
  grove.run('UPDATE sync_streams SET resent_to = max(resent_to, ?) WHERE stream = ?', number, stream);
}

/** A record that waited may be applied after a later one, whose names stay. */
export function nameStream(grove: Db, stream: string, number: number, machine: string, person: string | null): void {
  grove.run(
    `UPDATE sync_streams SET machine_name = @machine, person_name = @person, named_by = @number
     WHERE stream = @stream AND named_by < @number`,
    { stream, number, machine, person },
  );
}

export function listWaiting<Reason extends string>(grove: Db): WaitingRun<Reason>[] {
  return grove.all('SELECT * FROM sync_waiting ORDER BY stream, first');
}

function insertRun(grove: Db, run: WaitingRun): void {
  grove.run('INSERT INTO sync_waiting VALUES (@stream, @first, @last, @reason, @since)', run);
}

/** Takes records out of the runs that hold them. */
export function stopWaiting(grove: Db, stream: string, first: number, last: number): void {
  const sql = 'DELETE FROM sync_waiting WHERE stream = ? AND first <= ? AND last >= ? RETURNING *';
  for (const run of grove.all<WaitingRun>(sql, stream, last, first)) {
    if (run.first < first) insertRun(grove, { ...run, last: first - 1 });
    if (run.last > last) insertRun(grove, { ...run, first: last + 1 });
  }
}

/** Joins the run just before, if it has the same reason. Records that already wait for this reason keep their time. */
export function startWaiting(grove: Db, run: WaitingRun): void {
  const same = 'stream = @stream AND reason = @reason';
  if (grove.get(`SELECT 1 FROM sync_waiting WHERE ${same} AND first <= @first AND last >= @last`, run)) return;
  stopWaiting(grove, run.stream, run.first, run.last);
  if (grove.run(`UPDATE sync_waiting SET last = @last WHERE ${same} AND last = @first - 1`, run) === 0) {
    insertRun(grove, run);
  }
}
