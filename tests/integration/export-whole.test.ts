import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { SHOP_MAP } from '../support/blocks.ts';
import { counted, type Machine, machine } from '../support/exchange.ts';
import { pastSession } from '../support/history.ts';
import { jsonLines, writeFile } from '../support/home.ts';
import { watchedProject } from '../support/watch.ts';

// A new table or column must be named here. `same` comes back as it was, which the second test checks. `relinked` is
// carried by reference or by position. `local` belongs to one machine. docs/data.md tells users the same.
const CARRIED: Record<string, { same: string; relinked?: string; local?: string }> = {
  projects: { same: 'root name', relinked: 'id', local: 'unredacted' },
  sessions: {
    same: 'id agent title summary notice cwd worktree branch started_at last_event_at ended_at machine teammate',
    relinked: 'project_id',
    local: `status source transcript_path buffer_offset buffer_identity named unmended unmined unsifted open_to_tasks
      unredacted sift_from agent_title reset_hashes end_hook_at`,
  },
  prompt_batches: {
    same: `session_id prompt_number origin started_at mid_turn turn_id hook_key transcript_key transcript_position
      fingerprint response_source user_prompt response rewound`,
    relinked: 'id',
    local: 'status',
  },
  activities: {
    same: `session_id call_key tool_name action summary file_path success subagent_id started_at turn_id hook_key
      fingerprint mined result_mined truncated input output output_pruned refused file_paths`,
    relinked: 'id prompt_batch_id',
  },
  remarks: { same: 'session_id kind key at text', relinked: 'id prompt_batch_id activity_id' },
  attachments: { same: 'file_name media_type bytes', relinked: 'id prompt_batch_id' },
  spores: {
    same: `uid type status author pinned pinned_by_user error_signature created_at updated_at content trigger_command
      trigger_file blocks last_fired_at imported_from imported_path imported_line routine teammate stay text_stamp
      pin_stamp`,
    relinked: 'id project_id superseded_by successor_uid twin',
    local: 'judged error_key loaded_by loaded_in',
  },
  spore_files: { same: 'path', relinked: 'spore_id' },
  spore_sources: { same: 'session_id', relinked: 'id spore_id prompt_batch_id' },
  spore_anchors: { same: 'named shapes parts sketch', relinked: 'id spore_id' },
  anchor_places: { same: 'position path name parent likeness', relinked: 'anchor_id' },
  spore_revisions: { same: 'editor edited_at author type files content lost', relinked: 'id spore_id' },
  spore_proposals: {
    same: 'session_id action author created_at unpin type files symbols content',
    relinked: 'id spore_id',
  },
  spore_verdicts: { same: 'fingerprint', relinked: 'spore_id' },
  overturned_turns: { same: '', relinked: 'prompt_batch_id spore_id' },
  fix_calls: { same: '', relinked: 'activity_id' },
  forgotten_texts: { same: 'hash', relinked: 'project_id' },
  tombstones: { same: 'kind id', relinked: 'project_id', local: 'deleted_at purged' },
  forgotten_turns: { same: '', relinked: 'prompt_batch_id' },
  distilled_batches: { same: 'task', relinked: 'prompt_batch_id stamp', local: 'run_id given_stamp strikes' },
  skills: {
    same: 'name status description body concern verified_at created_at teammate stamp',
    relinked: 'id project_id spore_ids',
    local: 'predecessors',
  },
  block_maps: {
    same: 'state curated ever_curated stamp',
    relinked: 'id project_id',
    local: 'store_version reconciled_at lease_holder lease_expires_at',
  },
  blocks: { same: 'position name purpose members requires boundary_version paths_hash', relinked: 'id map_id' },
  block_receipts: {
    same: 'check_name content_hash boundary_version source evidence recorded_at',
    relinked: 'block_id',
  },
};
const DERIVED = `search_profiles search_unprofiled
  search_progress search_queue search_shelves search_documents canopy_entries
  search_embedding_sources search_embedding_texts search_embedding_counts passage_vectors session_vectors spore_vectors
  canopy_trees canopy_backlog canopy_symbols canopy_imports canopy_import_keys canopy_declarations canopy_descriptions
  distilled_sessions settled_trees anchor_changes insight_trees commits commit_files recent_changes failure_lines`;
const LOCAL = `transcripts injections injection_items hints_told task_runs agent_runs run_turns run_writes run_items
  item_strikes call_backlog rule_suggestions sync_position sync_streams sync_waiting sync_recording sync_outgoing
  sync_awaited_turns`;

const STATE_CARRIED = {
  groves: 'name providers takes_personal',
  projects: 'id root name grove remote identity first_commit last_commit',
  withheld: 'session_id marker',
  tombstones: 'kind id project_id deleted_at purged',
};
const STATE_LOCAL = `overflows unconfirmed_loss
  session_routes alerts pauses browser_tokens project_aliases journal rule_history history_folders
  followed_agents left_out_projects last_import promptless_transcripts withheld_turns watches watched_trees spending
  task_schedules purged_strings merged_projects former_roots followed_memories imported_memories memory_places
  sync_links grove_purges sync_erasures sync_searches`;

const words = (...texts: (string | undefined)[]) => texts.join(' ').match(/\w+/g) ?? [];

function schemaOf(file: string, uncarried: string[]) {
  const db = new Sqlite(file, { readonly: true });
  const tables = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
  const names = db.prepare(tables).pluck().all() as string[];
  const columns = (name: string) => db.prepare('SELECT name FROM pragma_table_info(?) ORDER BY 1').pluck().all(name);
  const schema = Object.fromEntries(
    names.filter((name) => !uncarried.includes(name)).map((name) => [name, columns(name)]),
  );
  db.close();
  return schema;
}

const sorted = (tables: Record<string, string | Record<string, string>>) =>
  Object.fromEntries(
    Object.entries(tables).map(([name, columns]) => [
      name,
      words(...(typeof columns === 'string' ? [columns] : Object.values(columns))).sort(),
    ]),
  );

test('every table and column is exported, or declared to be derived or local', async () => {
  const { paths, work } = await machine('a');
  await work('s1', '/w/shop', 'One');
  expect(schemaOf(join(paths.groves, 'default/hypha.db'), words(DERIVED, LOCAL))).toEqual(sorted(CARRIED));
  expect(schemaOf(paths.stateDb, words(STATE_LOCAL))).toEqual(sorted(STATE_CARRIED));
});

const IMAGE = Buffer.from('a picture');

async function fullHome() {
  const a = await machine('a');
  const { root } = await watchedProject(a, {
    'src/db/save.ts': 'export function save() { return 1; }\n',
    'src/api/a.ts': '',
  });
  const past = pastSession('past', ['Add a café'], { cwd: root });
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: IMAGE.toString('base64') } };
  const withImage = past.promptRow([{ type: 'text', text: 'See this' }, image], 'seen', {
    timestamp: '2025-03-02T00:00:00.000Z',
  });
  await a.call('import', { paths: [writeFile(past.file, jsonLines(...past.rows, withImage))] });
  await a.work('live', root, 'One', 'Two');

  const old = await a.call('remember', { project: root, text: 'save returns 0', file: ['src/db/save.ts'] });
  const now = await a.call('supersede', { id: old.id, text: 'save returns 1' });
  await a.call('spore_edit', { id: now.id, pinned: true, type: 'gotcha' });
  const wrong = await a.call('remember', { project: root, text: 'Never mind' });
  await a.call('blocks_import', { project: root, map: SHOP_MAP, store_version: 0 } as never);
  await a.call('blocks_receipt', { project: root, name: 'db', check: 'tests', evidence: 'Green', store_version: 1 });
  await a.send({ session_id: 'live', cwd: root, hook_event_name: 'SessionEnd' });

  // What only a model's tasks write.
  const turn = "(SELECT id FROM prompt_batches WHERE user_prompt = 'Two')";
  const at = "'2025-03-03T00:00:00.000Z'";
  for (const statement of [
    "UPDATE sessions SET summary = 'All went well', notice = 'No transcript', open_to_tasks = 1",
    `INSERT INTO spore_sources VALUES (1, ${now.id}, 'live', ${turn}), (2, ${wrong.id}, 'live', ${turn})`,
    `INSERT INTO overturned_turns VALUES (${turn}, ${now.id})`,
    `INSERT INTO remarks VALUES (1, 'live', ${turn}, NULL, 'compaction', 'c1', ${at}, 'So far'),
       (2, 'live', NULL, NULL, 'compaction', 'c0', ${at}, 'Before any prompt')`,
    "UPDATE prompt_batches SET rewound = 1 WHERE user_prompt = 'One'",
    `INSERT INTO spore_proposals VALUES (1, ${now.id}, 'live', 'edit', 'agent', ${at}, 1, NULL, '[]', 'null', 'save returns 2')`,
    `INSERT INTO spore_verdicts VALUES (${now.id}, 'checked')`,
    "INSERT INTO fix_calls SELECT id FROM activities WHERE call_key = 'call-live-One'",
    `INSERT INTO distilled_batches (prompt_batch_id, task, stamp)
       SELECT ${turn}, 'vault-evolve', format('3 9 %d', id) FROM activities WHERE prompt_batch_id = ${turn}`,
    `INSERT INTO skills (id, project_id, name, status, description, body, spore_ids, concern, verified_at, created_at)
       SELECT 1, id, 'saving', 'approved', 'How to save', 'Call save.', '[${now.id}]', 'Old', ${at}, ${at} FROM projects`,
  ]) {
    a.sql(statement);
  }
  await a.call('forget', { id: wrong.id });
  return { a, root };
}

const rowsOf = ({ sql }: Machine, table: string, columns: string) => {
  const list = words(columns).join(', ') || "'row'";
  const parsed = (row: Record<string, unknown>) => ({ ...row, likeness: JSON.parse(String(row.likeness ?? null)) });
  return sql(`SELECT ${list} FROM ${table} ORDER BY ${list}`).map(parsed);
};

test('an empty home takes everything back, and a second import or a round trip changes nothing @slow', async () => {
  const { a, root } = await fullHome();
  const b = await machine('b');
  const file = await a.export();
  const report = await b.import(file, { approve_skills: true });
  expect(report).toMatchObject({ complete: true, bad_lines: 0, failures: [], added: report.read });

  const contents = (home: Machine) =>
    Object.entries(CARRIED).map(([table, { same }]) => [table, rowsOf(home, table, same)]);
  const original = contents(a);
  expect(original.filter(([, rows]) => rows.length === 0)).toEqual([]);
  expect(contents(b)).toEqual(original);
  // Every reference is in the file, so the same file means the same links.
  const records = (text: string) =>
    text
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line));
  expect(records(await b.export())).toEqual(records(file));
  const [name] = b.column('SELECT file_name FROM attachments');
  expect(readFileSync(join(b.paths.groves, 'default/attachments', String(name)))).toEqual(IMAGE);
  expect((await b.call('spores', { project: root })).spores).toMatchObject([
    { pinned: true, anchors: [{ symbol: 'save' }], sources: [{ session_id: 'live', prompt_number: 2 }] },
  ]);
  expect((await b.call('search', { query: 'café', all: true })).hits[0]).toMatchObject({ session_id: 'past' });
  expect(b.sql('SELECT DISTINCT source, open_to_tasks, transcript_path FROM sessions')).toEqual([
    { source: 'imported', open_to_tasks: 0, transcript_path: null },
  ]);

  for (const [home, text] of [
    [b, file],
    [a, await b.export()],
  ] as const) {
    const { added, updated } = await home.import(text);
    expect([counted(added), counted(updated)]).toEqual([{}, {}]);
    expect(contents(home)).toEqual(original);
  }
});

test('an approved skill comes as a draft unless the user says otherwise, and a removed one stays out', async () => {
  const { a } = await fullHome();
  const b = await machine('b');
  const file = await a.export();
  expect((await b.import(file)).notices).toEqual([expect.stringContaining('--approve-skills')]);
  expect(b.column('SELECT status FROM skills')).toEqual(['draft']);
  await b.import(file, { approve_skills: true });
  expect(b.column('SELECT status FROM skills')).toEqual(['approved']);
  await b.call('skill_remove', { id: b.column('SELECT id FROM skills')[0] as number });
  expect(counted((await b.import(file)).kept_out)).toEqual({ skills: 1 });
  expect(b.column('SELECT status FROM skills')).toEqual([]);
});
