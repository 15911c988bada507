import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { toSchema } from '../../scripts/reference/schemas.ts';
import { contentsOf, lossesIn } from '../support/releases/databases.ts';
import { thisSurface } from '../support/releases/releases.ts';
import { schemaBreaks } from '../support/releases/schema-breaks.ts';
import { documentedTables, migrationHash } from '../support/releases/surface.ts';
import { namedInUpgradeSteps, surfaceBreaks } from '../support/releases/surface-breaks.ts';

const [text, int] = [z.string(), z.int()];
const tagged = (kind: string, fields = {}) => z.object({ kind: z.literal(kind), ...fields });

test.each([
  ['input', z.object({ a: text }), z.object({}), ['x.a is gone']],
  ['input', z.object({}), z.object({ a: text }), ['x.a is now required']],
  ['input', z.array(text), z.array(int), ['x[] is no longer string']],
  ['input', text.nullable(), text, ['x is no longer null']],
  ['input', z.enum(['a', 'b']), z.enum(['a']), ['x lost the value b']],
  ['input', text, z.enum(['a']), ['x now takes only some values']],
  ['input', int.max(9), int.min(1).max(8), ['x has a stricter minimum', 'x has a stricter maximum']],
  ['input', text, text.regex(/a/), ['x has a stricter pattern']],
  ['input', z.boolean().default(false), z.boolean().default(true), ['x has another default']],
  ['input', z.record(text, text), z.record(text, int), ['x.* is no longer string']],
  ['input', z.object({ a: int.max(1) }), z.object({ a: z.number().optional(), b: text.default('') }), []],
  ['input', z.enum(['a']), z.union([z.enum(['a', 'b']), int]), []],
  ['output', z.array(z.object({ a: text })), z.array(z.object({ b: text })), ['x[].a is gone']],
  ['output', z.object({ a: text }), z.object({ a: text.optional() }), ['x.a may now be absent']],
  ['output', text, text.nullable(), ['x may now be null']],
  ['output', int, text, ['x is no longer integer', 'x may now be string']],
  ['output', z.union([tagged('a'), tagged('b')]), z.union([tagged('a'), tagged('c')]), ['x.kind lost the value b']],
  ['output', tagged('a').nullable(), z.union([tagged('a', { more: text }), tagged('b')]), []],
])('%s schemas, case %#', (side, old, now, breaks) => {
  expect(schemaBreaks('x', toSchema(old, side), toSchema(now, side), side)).toEqual(breaks);
});

describe('the real surface', () => {
  const surface = thisSurface();
  const changed = (path: string, value: unknown) => {
    const copy = structuredClone(surface);
    const keys = path.split('.');
    const parent = keys.slice(0, -1).reduce((part, key) => part[key], copy);
    if (value === undefined) delete parent[keys.at(-1)];
    else parent[keys.at(-1)] = value;
    return copy;
  };

  test.each([
    ['operations.status', undefined, 'operation status is gone', 'status'],
    ['operations.search.callers', ['admin'], 'operation search is closed to agent', 'search'],
    ['operations.search.access', 'write', 'operation search now writes', 'search'],
    [
      'operations.file_outline.tool',
      'outline',
      'operation file_outline is no longer the task tool file_outline',
      'file_outline',
    ],
    ['operations.search.input.properties.limit', undefined, 'operation search input.limit is gone', 'search.limit'],
    ['operations.status.output.properties.pid', undefined, 'operation status output.pid is gone', 'status.pid'],
    ['commands.alerts ack', undefined, 'hypha alerts ack is gone', 'hypha alerts ack'],
    ['commands.connect.flags.-y', undefined, 'hypha connect -y is gone', 'hypha connect -y'],
    [
      'commands.connect.flags.--dry-run.takesValue',
      true,
      'hypha connect --dry-run now takes a value',
      'hypha connect --dry-run',
    ],
    ['commands.search.flags.--limit.required', true, 'hypha search --limit is now required', 'hypha search --limit'],
    ['commands.mcp.flags.--agent.choices', ['codex'], 'hypha mcp --agent has fewer choices', 'hypha mcp --agent'],
    ['commands.connect.arguments.0.variadic', false, 'hypha connect takes fewer arguments', 'hypha connect'],
    ['commands.connect.arguments.0.required', true, 'hypha connect needs another argument', 'hypha connect'],
    ['tools.remember', undefined, 'MCP tool remember is gone', 'remember'],
    ['tools.search.properties.file', undefined, 'MCP tool search.file is gone', 'search.file'],
    ['settings.server.properties.port', undefined, 'setting server.port is gone', 'server.port'],
    ['tables.spores', undefined, 'table spores is gone', 'spores'],
    ['tables.sessions.title', undefined, 'table sessions column title is gone', 'sessions.title'],
    ['tables.activities.success', 'TEXT', 'table activities column success is no longer INTEGER', 'activities.success'],
  ])('a change to %s is caught, unless an upgrade step names it', (path, value, found, name) => {
    expect(surfaceBreaks(surface, changed(path, value))).toEqual([found]);
    expect(surfaceBreaks(surface, changed(path, value), [name])).toEqual([]);
  });

  test.each([
    ['commands.connect.flags.-y', ['hypha connect', '-y', 'hypha connect --dry-run']],
    ['operations.search.input.properties.limit', ['search', 'limit']],
    ['settings.server.properties.port', ['server', 'port']],
    ['tables.sessions.title', ['sessions', 'title']],
    ['commands.alerts ack', ['hypha alerts']],
  ])('the loss of %s is not excused by a name that is only near it', (path, names) => {
    expect(surfaceBreaks(surface, changed(path, undefined), names)).toHaveLength(1);
  });

  test('nothing excuses an edited migration', () => {
    const edited = changed('migrations.grove.1', 'another');
    expect(surfaceBreaks(surface, edited, ['grove', 'migration grove 2'])).toEqual([
      'migration grove 2 was edited or removed',
    ]);
  });

  test.each([
    ['operations.bash', undefined],
    ['operations.bash.tool', 'shell'],
    ['operations.vault_create_spore.input', { type: 'string' }],
  ])('%s, which only tasks call, is free to change', (path, value) => {
    expect(surfaceBreaks(surface, changed(path, value))).toEqual([]);
  });

  test.each([
    'operations.status',
    'commands.stop',
    'commands.search.flags.--limit',
    'tools.remember',
    'settings.server.properties.port',
    'tables.sessions.title',
  ])('adding %s passes', (path) => {
    expect(surfaceBreaks(changed(path, undefined), surface)).toEqual([]);
  });

  test('adding a migration passes', () => {
    expect(surfaceBreaks(changed('migrations.state', surface.migrations.state.slice(0, -1)), surface)).toEqual([]);
  });
});

describe('upgrade steps', () => {
  const changelog = [
    '# Changelog',
    '## Unreleased',
    '### Upgrading',
    '- Drop `hypha connect\n  -y` from scripts.',
    '### What you gain',
    '- A faster `search`.',
    '## 0.2.0 (2027-03-01)',
    '### Upgrading',
    '- `server.port` and `status.pid` are gone.',
    '## 0.1.0',
    '### Upgrading',
    '- Run `hypha stop`.',
  ].join('\n\n');

  test('count only under "Upgrading", in a later release', () => {
    expect(namedInUpgradeSteps(changelog, '0.1.0')).toEqual(['hypha connect -y', 'server.port', 'status.pid']);
    expect(namedInUpgradeSteps(changelog, '0.2.0')).toEqual(['hypha connect -y']);
  });

  test('cannot be read for a release that the changelog lacks', () => {
    expect(() => namedInUpgradeSteps(changelog, '0.1')).toThrow('The changelog has no heading "## 0.1".');
  });
});

test('a documented column counts only if the database has it', () => {
  const manual = '| Table | Documented columns |\n|---|---|\n| `spores` | `id`, `colour` |\n';
  expect(documentedTables(manual)).toEqual({ spores: { id: 'INTEGER' } });
});

test("a migration's comments and layout may change, and nothing else", () => {
  const released = migrationHash("INSERT INTO t VALUES ('a -- b');");
  expect(migrationHash("-- It's a note\nINSERT INTO t\n  VALUES('a -- b');")).toBe(released);
  expect(migrationHash("INSERT INTO t VALUES ('a -- c');")).not.toBe(released);
});

test.each([
  ['ALTER TABLE notes ADD COLUMN more TEXT; INSERT INTO notes (id) VALUES (3); CREATE TABLE new (id)', []],
  ['DROP TABLE notes', ['notes is gone']],
  ['DELETE FROM notes WHERE id = 2', ['notes has lost rows or values']],
  ["UPDATE notes SET text = ''", ['notes has lost rows or values']],
  ['ALTER TABLE notes DROP COLUMN text', ['notes has lost rows or values']],
  [
    'PRAGMA foreign_keys = OFF; CREATE TABLE tags (id REFERENCES notes); INSERT INTO tags VALUES (9)',
    ['tags refers to a missing row'],
  ],
])('after the migration %s', (migration, losses) => {
  const db = new Sqlite(':memory:');
  db.exec("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT); INSERT INTO notes VALUES (1, 'a'), (2, NULL)");
  const before = contentsOf(db);
  expect(lossesIn(db.exec(migration), before)).toEqual(losses);
});

test.each([
  ['search_documents', []],
  ['canopy_symbols', []],
  ['spore_vectors', []],
  ['commit_files', []],
  ['canopy_descriptions', ['canopy_descriptions is gone']],
  ['spores', ['spores is gone']],
])('dropping %s is a loss only if it is not derived', (table, losses) => {
  const db = new Sqlite(':memory:').exec(`CREATE TABLE ${table} (id); INSERT INTO ${table} VALUES (1)`);
  const before = contentsOf(db);
  expect(lossesIn(db.exec(`DROP TABLE ${table}`), before)).toEqual(losses);
});
