// The outgoing stream. In a linked grove, TEMP triggers note each change in that change's own transaction. A grove
// that does not sync has no triggers.
import type { SyncChoices } from '../../../../src-shared/operations/sync.ts';
import type { Clock } from '../../../base/clock.ts';
import type { Db } from '../db/database.ts';

/** What the triggers of one grove consult. It outlasts the grove's connection. */
export interface Recorder {
  /** Whether the grove is linked, so that what it holds may have left. */
  isOn: boolean;
  silenced: number;
  /** Called inside the transaction of a change, so they must not use the database. */
  listeners: Set<() => void>;
}

export const createRecorder = (): Recorder => ({ isOn: false, silenced: 0, listeners: new Set() });

interface Recorded extends Db {
  recorder: Recorder;
}

export interface Recording extends SyncChoices {
  link: string;
  machine: string;
}

/** A tombstone's `part` is its kind. A session's `all` stands for all its parts. */
export interface Change {
  kind: 'spore' | 'skill' | 'blocks' | 'session' | 'tombstone';
  id: string;
  turn: number;
  part: string;
  row_id: number;
  version: number;
}

const NEXT = '(SELECT max(coalesce(max(position), 0), 0) + 1 FROM sync_outgoing)';
// Deletions go ahead of any backlog.
const FIRST = '0';

interface Noting {
  turn?: string;
  part?: string;
  row?: string;
  from?: string;
}

/** SQL that notes a change. A session's parts keep their place, so they go before the spores that cite them. */
function note(kind: Change['kind'], id: string, { turn = '0', part = "''", row = '0', from }: Noting = {}): string {
  const position = kind === 'tombstone' ? FIRST : NEXT;
  return `INSERT INTO sync_outgoing (kind, id, turn, part, row_id, position)
    SELECT '${kind}', ${id}, ${turn}, ${part}, ${row}, ${position} ${from ? `FROM ${from}` : 'WHERE TRUE'}
    ON CONFLICT DO UPDATE SET version = version + 1,
      position = ${kind === 'session' ? 'coalesce(position, excluded.position)' : 'excluded.position'};`;
}

const noteSpores = (where: string): string => note('spore', 'uid', { from: `spores WHERE ${where}` });
const noteSkills = (where: string): string => note('skill', 'CAST(id AS TEXT)', { from: `skills WHERE ${where}` });
const noteSessions = (where: string): string =>
  note('session', 'id', { part: "'all'", from: `sessions WHERE ${where}` });
const noteTombstones = (where: string): string =>
  note('tombstone', 'id', {
    part: 'kind',
    from: `tombstones WHERE kind IN ('spore', 'skill', 'session', 'blocks') AND ${where}`,
  });

const noteTurns = (where: string): string =>
  note('session', 'session_id', {
    turn: 'prompt_number',
    part: "'turn'",
    row: 'id',
    from: `prompt_batches WHERE ${where}`,
  });
const noteCalls = (where: string): string =>
  note('session', 'session_id', {
    turn: 'coalesce((SELECT prompt_number FROM prompt_batches WHERE id = prompt_batch_id), 0)',
    part: "'call'",
    row: 'id',
    from: `activities WHERE ${where}`,
  });
const noteAttachments = (where: string): string =>
  note('session', 'session_id', {
    turn: 'prompt_number',
    part: "'attachment'",
    row: 'attachments.id',
    from: `attachments JOIN prompt_batches ON prompt_batches.id = prompt_batch_id WHERE ${where}`,
  });
const noteHead = (id: string): string => note('session', id, { part: "'head'" });

type Trigger = [event: string, body: string, when?: string];

function onChangeOf(table: string, names: string, body: string, when = 'TRUE'): Trigger {
  const columns = names.split(/\s+/);
  const values = (row: string): string => `(${columns.map((column) => `${row}.${column}`).join(', ')})`;
  return [`UPDATE OF ${columns.join(', ')} ON ${table}`, body, `${values('old')} IS NOT ${values('new')} AND ${when}`];
}

const stampSpore = (column: string, id: string): string =>
  `UPDATE spores SET ${column} = sync_stamp(${column}) WHERE id = ${id};`;
const STAMP_SKILL = `UPDATE skills SET stamp = sync_stamp((SELECT max(stamp) FROM skills
  WHERE project_id = new.project_id AND name = new.name)) WHERE id = new.id;`;
const STAMP_MAP = 'UPDATE block_maps SET stamp = sync_stamp(stamp) WHERE id = new.id;';
const NOTE_MAP = note('blocks', 'new.project_id');
const NOTE_TOMBSTONE = noteTombstones('kind = new.kind AND id = new.id');
const NOTE_REMARK = `${noteCalls('id = new.activity_id')}
  ${noteTurns('id = new.prompt_batch_id AND new.activity_id IS NULL')} ${noteHead('new.session_id')}`;

const MEMORY_TRIGGERS: Trigger[] = [
  ['INSERT ON spores', noteSpores('id = new.id')],
  onChangeOf(
    'spores',
    'uid project_id type status twin author pinned pinned_by_user superseded_by error_signature content stay routine',
    noteSpores('id = new.id'),
  ),
  onChangeOf('spores', 'content type author', stampSpore('text_stamp', 'new.id')),
  // Each machine decides by itself which twin to show, so that is no edit.
  onChangeOf('spores', 'status', stampSpore('text_stamp', 'new.id'), 'NOT old.twin AND NOT new.twin'),
  onChangeOf('spores', 'pinned pinned_by_user', stampSpore('pin_stamp', 'new.id'), 'NOT new.twin'),
  onChangeOf('spores', 'stay', noteSkills('new.id IN (SELECT value FROM json_each(spore_ids))')),
  // An edit of the files alone shows only as a revision. One that moves or is imported is not the spore's latest.
  [
    'INSERT ON spore_revisions',
    stampSpore('text_stamp', 'new.spore_id'),
    'NOT new.lost AND new.content = (SELECT content FROM spores WHERE id = new.spore_id AND updated_at <= new.edited_at)',
  ],
  ...['spore_files', 'spore_sources', 'spore_anchors', 'spore_revisions'].map(
    (table): Trigger => [`INSERT ON ${table}`, noteSpores('id = new.spore_id')],
  ),
  onChangeOf('spore_anchors', 'shapes', noteSpores('id = new.spore_id')),
  ['INSERT ON skills', STAMP_SKILL, "new.stamp = ''"],
  onChangeOf('skills', 'status', STAMP_SKILL),
  ['INSERT ON skills', noteSkills('id = new.id')],
  onChangeOf('skills', 'status project_id concern', noteSkills('id = new.id')),
  ['INSERT ON block_maps', NOTE_MAP],
  ['INSERT ON block_maps', STAMP_MAP, "new.stamp = ''"],
  ['UPDATE OF state, curated ON block_maps', STAMP_MAP],
  onChangeOf('block_maps', 'store_version project_id', NOTE_MAP),
  [
    'INSERT ON block_receipts',
    note('blocks', 'project_id', { from: 'block_maps WHERE id = (SELECT map_id FROM blocks WHERE id = new.block_id)' }),
  ],
  ['INSERT ON tombstones', NOTE_TOMBSTONE],
  onChangeOf('tombstones', 'purged', NOTE_TOMBSTONE),
];

const SESSION_TRIGGERS: Trigger[] = [
  // In a move, pinned spores arrive before the sessions that they cite.
  [
    'INSERT ON sessions',
    noteHead('new.id') + noteSpores('id IN (SELECT spore_id FROM spore_sources WHERE session_id = new.id)'),
  ],
  onChangeOf('sessions', 'project_id', noteSessions('id = new.id')),
  onChangeOf('sessions', 'title summary notice branch started_at last_event_at ended_at', noteHead('new.id')),
  ['INSERT ON prompt_batches', noteTurns('id = new.id')],
  onChangeOf(
    'prompt_batches',
    'origin turn_id hook_key transcript_key user_prompt response response_source rewound',
    noteTurns('id = new.id'),
  ),
  ['INSERT ON forgotten_turns', noteTurns('id = new.prompt_batch_id')],
  ['INSERT ON distilled_batches', noteTurns('id = new.prompt_batch_id'), 'new.stamp IS NOT NULL'],
  onChangeOf('distilled_batches', 'stamp', noteTurns('id = new.prompt_batch_id')),
  ['INSERT ON activities', noteCalls('id = new.id')],
  onChangeOf(
    'activities',
    'prompt_batch_id call_key summary success refused mined result_mined input output',
    noteCalls('id = new.id'),
    'new.output_pruned = old.output_pruned',
  ),
  ['INSERT ON attachments', noteAttachments('attachments.id = new.id')],
  ['INSERT ON remarks', NOTE_REMARK],
  onChangeOf('remarks', 'kind text', NOTE_REMARK),
];

const STAMP_DIGITS = 16;

/** The hybrid clock: later than the subject's last stamp, whatever the time is here. The machine's id breaks ties. */
function stampAfter(last: string, now: number, machine: string): string {
  const time = Math.max(Math.floor(now), (Number.parseInt(last.slice(0, STAMP_DIGITS), 10) || 0) + 1);
  return `${String(time).padStart(STAMP_DIGITS, '0')}-${machine}`;
}

function dropTriggers(grove: Db): void {
  const sql = "SELECT name FROM sqlite_temp_schema WHERE type = 'trigger' AND name GLOB 'sync_*'";
  for (const { name } of grove.all<{ name: string }>(sql)) grove.run(`DROP TRIGGER temp.${name}`);
}

function createTriggers(grove: Recorded, { machine, share }: Recording, clock: Clock): void {
  const { recorder } = grove;
  dropTriggers(grove);
  recorder.isOn = true;
  grove.define('sync_stamp', (last) => stampAfter(String(last), clock.now(), machine));
  grove.define('sync_announce', () => {
    if (recorder.silenced > 0) return 0;
    for (const listener of recorder.listeners) listener();
    return 1;
  });
  const triggers = share === 'sessions' ? [...MEMORY_TRIGGERS, ...SESSION_TRIGGERS] : MEMORY_TRIGGERS;
  for (const [index, [event, body, when = 'TRUE']] of triggers.entries())
    grove.run(`CREATE TEMP TRIGGER sync_${index} AFTER ${event} WHEN ${when} AND sync_announce() BEGIN ${body} END`);
}

function recordingOf(grove: Db): Recording | undefined {
  const row = grove.get<Recording>('SELECT * FROM sync_recording');
  return row && { ...row, fixes: Boolean(row.fixes), imported: Boolean(row.imported) };
}

/** For a grove that has just been opened. A restored one may have been recording for a link that has gone. */
export function resumeRecording(grove: Recorded, linkId: () => string | undefined, clock: Clock): void {
  // The recorder may have served an earlier grove of this name.
  grove.recorder.isOn = false;
  const recording = recordingOf(grove);
  if (!recording) return;
  if (recording.link === linkId()) createTriggers(grove, recording, clock);
  else stopRecording(grove);
}

/** Notes changes from now on, and the past as well if the link is new to the grove or shares more than it did. */
export function startRecording(grove: Recorded, recording: Recording, clock: Clock): void {
  const { link, machine, share, fixes, imported } = recording;
  const before = recordingOf(grove);
  grove.transaction(() => {
    if (before?.link !== link) stopRecording(grove);
    grove.run(
      `INSERT INTO sync_recording (link, machine, share, fixes, imported) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET (machine, share, fixes, imported) = (excluded.machine, excluded.share, excluded.fixes, excluded.imported)`,
      ...[link, machine, share, Number(fixes), Number(imported)],
    );
    if (share === 'memories')
      grove.run("DELETE FROM sync_outgoing WHERE kind = 'session' OR (kind = 'past' AND id = 'sessions')");
    if (before?.link !== link || (share === 'sessions' && before.share !== share)) notePast(grove, recording);
    else if (fixes > before.fixes || imported > before.imported) notePast(grove, { share: 'memories' });
  });
  createTriggers(grove, recording, clock);
}

export function stopRecording(grove: Recorded): void {
  dropTriggers(grove);
  grove.recorder.isOn = false;
  grove.run('DELETE FROM sync_recording');
  grove.run('DELETE FROM sync_outgoing');
}

/** Runs `work` without noting or stamping what it changes. */
export function unrecorded<Result>({ recorder }: Recorded, work: () => Result): Result {
  recorder.silenced++;
  try {
    return work();
  } finally {
    recorder.silenced--;
  }
}

/** For a spore that this machine made while it applied another's records. */
export function noteSpore(grove: Db, uid: string): void {
  grove.run(noteSpores('uid = @uid'), { uid });
}

// The tables that grow with use are noted a slice at a time. Meanwhile each has a row of kind `past`, with no
// position, whose `part` is the last key noted.
const LONG_TABLES = {
  sessions: { key: 'id', noteRows: noteSessions },
  spores: { key: 'uid', noteRows: noteSpores },
};
const ROWS_PER_SLICE = 1000;

/** Sessions come first. */
const unnotedPast = (grove: Db): { table: keyof typeof LONG_TABLES; after: string }[] =>
  grove.all(`SELECT id AS "table", part AS after FROM sync_outgoing WHERE kind = 'past' ORDER BY id`);

/** Begins to note all that the grove holds. `noteMorePast` does the work. */
export function notePast(grove: Db, { share }: Pick<SyncChoices, 'share'>): void {
  grove.transaction(() => {
    grove.run(noteTombstones('TRUE'));
    for (const table of share === 'sessions' ? ['sessions', 'spores'] : ['spores']) {
      grove.run("DELETE FROM sync_outgoing WHERE kind = 'past' AND id = ?", table);
      grove.run("INSERT INTO sync_outgoing VALUES ('past', ?, 0, '', 0, NULL, 0)", table);
    }
  });
}

/** Notes one slice, each kind after those that it refers to. False if none was left. */
export function noteMorePast(grove: Db): boolean {
  const [next] = unnotedPast(grove);
  if (!next) return false;
  const { table, after } = next;
  const { key, noteRows } = LONG_TABLES[table];
  const slice = `SELECT ${key} FROM ${table} WHERE ${key} > @after ORDER BY ${key} LIMIT ${ROWS_PER_SLICE}`;
  const last = grove.get<{ last: string | null }>(`SELECT max(${key}) AS last FROM (${slice})`, { after })?.last;
  grove.transaction(() => {
    if (last) {
      grove.run(noteRows(`${key} > @after AND ${key} <= @last`), { after, last });
      grove.run("UPDATE sync_outgoing SET part = ? WHERE kind = 'past' AND id = ?", last, table);
      return;
    }
    grove.run("DELETE FROM sync_outgoing WHERE kind = 'past' AND id = ?", table);
    if (table !== 'spores') return;
    grove.run(noteSkills('TRUE'));
    grove.run(note('blocks', 'project_id', { from: 'block_maps WHERE TRUE' }));
  });
  return true;
}

export function countChanges(grove: Db): number {
  const count = (rows: string, ...params: string[]): number =>
    grove.get<{ n: number }>(`SELECT count(*) AS n FROM ${rows}`, ...params)?.n ?? 0;
  return unnotedPast(grove).reduce(
    (sum, { table, after }) => sum + count(`${table} WHERE ${LONG_TABLES[table].key} > ?`, after),
    count('sync_outgoing WHERE position >= 0'),
  );
}

export function nextChanges(grove: Db, most: number): Change[] {
  return grove.all('SELECT * FROM sync_outgoing WHERE position >= 0 ORDER BY position LIMIT ?', most);
}

/** In the order of the turns. A session that is noted as a whole is first noted part by part, in the same place. */
export function sessionChanges(grove: Db, id: string, most: number): Change[] {
  const ofSession = "kind = 'session' AND id = @id";
  grove.transaction(() => {
    if (!grove.get(`SELECT 1 FROM sync_outgoing WHERE ${ofSession} AND turn = 0 AND part = 'all'`, { id })) return;
    const place = grove.get<object>(`SELECT min(position) AS position FROM sync_outgoing WHERE ${ofSession}`, { id });
    grove.run(`DELETE FROM sync_outgoing WHERE ${ofSession}`, { id });
    grove.run(noteHead('@id'), { id });
    for (const noteParts of [noteTurns, noteCalls, noteAttachments]) grove.run(noteParts('session_id = @id'), { id });
    grove.run(`UPDATE sync_outgoing SET position = @position WHERE ${ofSession}`, { ...place, id });
  });
  const sql = `SELECT * FROM sync_outgoing WHERE ${ofSession} ORDER BY turn, part, row_id LIMIT @most`;
  return grove.all(sql, { id, most });
}

/** Those that have changed again since they were read stay. */
export function removeChanges(grove: Db, changes: Change[]): void {
  const sql = `DELETE FROM sync_outgoing WHERE kind = @kind AND id = @id AND turn = @turn AND part = @part
    AND row_id = @row_id AND version = @version`;
  grove.transaction(() => {
    for (const change of changes) grove.run(sql, change);
  });
}

/** Sets a subject aside until the path rules change, or it does. */
export function park(grove: Db, { kind, id }: Change): void {
  grove.transaction(() => {
    grove.run('DELETE FROM sync_outgoing WHERE kind = ? AND id = ?', kind, id);
    grove.run('INSERT INTO sync_outgoing VALUES (?, ?, 0, ?, 0, NULL, 0)', kind, id, kind === 'session' ? 'all' : '');
  });
}

/** Has what is parked judged again, if the path rules have changed since. */
export function unpark(grove: Db, ruleChanges: number): void {
  if (!grove.get('SELECT 1 FROM sync_recording WHERE rule_changes != ?', ruleChanges)) return;
  grove.transaction(() => {
    for (const kind of ['session', 'spore', 'skill', 'blocks'])
      grove.run(`UPDATE sync_outgoing SET position = ${NEXT} WHERE position IS NULL AND kind = ?`, kind);
    grove.run('UPDATE sync_recording SET rule_changes = ?', ruleChanges);
  });
}

export interface PartPlace {
  batch: number;
  turn: number;
}

const BATCH_OF: Record<string, string> = {
  turn: '?',
  call: '(SELECT prompt_batch_id FROM activities WHERE id = ?)',
  attachment: '(SELECT prompt_batch_id FROM attachments WHERE id = ?)',
};

/** The turn that a part of a session is in, if any. */
export function turnOfPart(grove: Db, { part, row_id }: Change): PartPlace | undefined {
  if (!BATCH_OF[part]) return undefined;
  return grove.get(
    `SELECT id AS batch, prompt_number AS turn FROM prompt_batches WHERE id = ${BATCH_OF[part]}`,
    row_id,
  );
}

export function attachmentById(grove: Db, id: number): { file_name: string; media_type: string } | undefined {
  return grove.get('SELECT file_name, media_type FROM attachments WHERE id = ?', id);
}

/** What decides whether a spore or a rule travels. */
export interface SporeTraits {
  id: number;
  project_id: string;
  type: string;
  status: string;
  author: string;
  stay: 0 | 1;
  sessions: string[];
}

export function sporeTraits(grove: Db, uid: string): SporeTraits | undefined {
  const row = grove.get<Omit<SporeTraits, 'sessions'> & { sessions: string }>(
    `SELECT id, project_id, type, status, author, stay,
       (SELECT json_group_array(DISTINCT session_id) FROM spore_sources WHERE spore_id = spores.id) AS sessions
     FROM spores WHERE uid = ?`,
    uid,
  );
  return row && { ...row, sessions: JSON.parse(row.sessions) };
}

/** With the rules. */
export function sporeUids(grove: Db, projectId: string): string[] {
  return grove.all<{ uid: string }>('SELECT uid FROM spores WHERE project_id = ?', projectId).map(({ uid }) => uid);
}
