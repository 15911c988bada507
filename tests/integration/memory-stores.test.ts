import { mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { findMemoryStores, readMemoryStore } from '../../src-main/daemon/agents/memories/stores.ts';
import { inHome, jsonLines, writeFile } from '../support/home.ts';
import { writeClaudeMem, writeClaudeMemory, writeDatabase } from '../support/memory-stores.ts';

function readAll(roots: string[] = [], env = {}) {
  const stores = findMemoryStores({ ...process.env, ...env }, roots);
  const contents = stores.map(readMemoryStore);
  const memories = contents.flatMap((each) => each.memories);
  return {
    stores,
    memories,
    texts: memories.map(({ text }) => text),
    keys: memories.map(({ key }) => key),
    problems: contents.flatMap((each) => each.problems),
    sensitive: contents.reduce((sum, each) => sum + each.sensitive, 0),
  };
}

function makeFolder(...segments: string[]) {
  mkdirSync(inHome(...segments), { recursive: true });
  return inHome(...segments);
}

test('empty stores are found, and give no memories and no problems', () => {
  expect(readAll().stores).toEqual([]);
  makeFolder('.claude', 'projects', '-shop', 'memory');
  makeFolder('.codex', 'memories');
  writeFile(inHome('.gemini', 'GEMINI.md'), '');
  expect(readAll()).toMatchObject({
    stores: [{ source: 'claude-code' }, { source: 'gemini-cli' }],
    memories: [],
    problems: [],
  });
});

describe("Claude Code's auto memory", () => {
  const TOPIC = `---
name: real-database
description: Tests: use a real database
metadata:
  type: feedback
  modified: 2026-03-04T10:00:00+01:00
---

Mocks hid a broken migration.
`;

  test('each file is one memory, and the index adds only what it says itself', () => {
    const root = makeFolder('my.shop-v2');
    const folder = writeClaudeMemory(root, {
      'MEMORY.md':
        '# Memory\n- [Real database](testing.md) — no mocks\n- See `me.md` for more\n\n## Build\n- Use pnpm\n  - never npm\n\nTo release:\n1. Tag\n2. Push\n\n```sh\n# no heading\n```\n',
      'testing.md': TOPIC,
      'me.md': '---\ntype: user\n---\nKnows Go well.',
      'plain.md': 'Staging is in Frankfurt.',
      'empty.md': '---\ntype: project\n---\n',
    });
    utimesSync(join(folder, 'plain.md'), new Date('2026-01-02'), new Date('2026-01-02'));

    const { stores, memories, problems } = readAll();
    expect(stores).toEqual([{ source: 'claude-code', path: folder, folder: root, loadedBy: 'claude-code' }]);
    expect(problems).toEqual([]);
    expect(memories).toMatchObject([
      { text: 'Build: Use pnpm\n  - never npm', line: 6, folder: root, personal: false },
      { text: 'Build: To release:\n1. Tag\n2. Push\n\n```sh\n# no heading\n```', line: 9 },
      { key: 'me.md', text: 'Knows Go well.', personal: true, folder: root },
      { key: 'plain.md', at: '2026-01-02T00:00:00.000Z', type: 'discovery', line: 1 },
      {
        key: 'testing.md',
        text: 'Tests: use a real database\n\nMocks hid a broken migration.',
        type: 'wisdom',
        at: '2026-03-04T09:00:00.000Z',
        line: 9,
        written: 'Mocks hid a broken migration.',
      },
    ]);
  });

  test.each([
    ['Windows line ends', Buffer.from(TOPIC.replaceAll('\n', '\r\n'))],
    ['a byte order mark', Buffer.from(`\uFEFF${TOPIC}`)],
    ['UTF-16', Buffer.from(`\uFEFF${TOPIC}`, 'utf16le')],
  ])('a file with %s gives the same memory', (_, bytes) => {
    writeClaudeMemory('/shop', { 'a.md': TOPIC, 'b.md': bytes });
    const [plain, variant] = readAll().memories;
    expect(variant).toEqual({ ...plain, key: 'b.md', path: expect.any(String) });
  });

  test('a file that cannot be read is reported, and the others are read', () => {
    const folder = writeClaudeMemory('/shop', {
      'binary.md': Buffer.from('a\0b'),
      'huge.md': 'x'.repeat(3_000_000),
      'good.md': 'Kept.',
    });
    const { texts, problems } = readAll();
    expect(texts).toEqual(['Kept.']);
    expect(problems).toEqual([
      { path: join(folder, 'binary.md'), message: expect.stringContaining('zero bytes') },
      { path: join(folder, 'huge.md'), message: expect.stringContaining('limit of 2 MB') },
    ]);
  });

  test.each([
    ['wrapped lines', '- One\ntwo\n- Three\n\n  four', ['One\ntwo', 'Three\n\n  four']],
    ['trailing and unbreakable spaces', '-\u00a0One  \n*\tTwo ', ['One', 'Two']],
    ['steps before bullets', '1. One\n\n2. Two\n- Three', ['1. One\n\n2. Two', 'Three']],
    ['a bullet that ends in a colon', '- One:\n- Two', ['One:', 'Two']],
    ['rules and comments', '---\nOne\n\n---\n<!-- a\n- b -->\nTwo', ['One', 'Two']],
    ['code that is never closed', 'One\n~~~\n- Two', ['One\n~~~\n- Two']],
    ['a link after a fact', '- Use pnpm, see [build](build.md)', ['Use pnpm, see [build](build.md)']],
  ])('an index with %s is split into its notes', (_, index, notes) => {
    writeClaudeMemory('/shop', { 'MEMORY.md': index });
    expect(readAll().texts).toEqual(notes);
  });

  test('a file too long for one spore is split, and loses nothing', () => {
    const paragraphs = ['a', 'b', 'c'].map((letter) => letter.repeat(9000));
    writeClaudeMemory('/shop', { 'long.md': paragraphs.join('\n\n') });
    expect(readAll().texts).toEqual(paragraphs);
  });

  test('a repository that is gone is told by a transcript or a known project, and a name is never guessed', () => {
    const folder = writeClaudeMemory('/gone/web-shop', { 'a.md': 'A.' });
    expect(readAll().memories).toMatchObject([{ folder: undefined, projectName: 'gone-web-shop' }]);
    expect(readAll(['/gone/web-shop']).stores[0]?.folder).toBe('/gone/web-shop');
    writeFile(join(dirname(folder), 's.jsonl'), jsonLines({ type: 'summary' }, { cwd: '/gone/web-shop' }));
    expect(readAll().stores[0]?.folder).toBe('/gone/web-shop');
  });

  test('a name that two folders have places nothing', () => {
    makeFolder('web', 'shop');
    writeClaudeMemory(makeFolder('web-shop'), { 'a.md': 'A.' });
    expect(readAll().memories).toMatchObject([{ folder: undefined, personal: false }]);
  });

  test("moved folders and subagents' folders are found", () => {
    const root = makeFolder('shop');
    const moveTo = (path: string) => JSON.stringify({ autoMemoryDirectory: path });
    writeFile(inHome('config', 'settings.json'), moveTo('~/shared'));
    writeFile(inHome('shared', 'MEMORY.md'), '- Shared');
    writeFile(inHome('config', 'agent-memory', 'reviewer', 'MEMORY.md'), '- Everywhere');
    writeFile(join(root, '.claude', 'settings.local.json'), moveTo('~/own'));
    writeFile(inHome('own', 'MEMORY.md'), '- Own');
    writeFile(join(root, '.claude', 'settings.json'), moveTo('~/diary'));
    writeFile(inHome('diary', 'monday.md'), 'No memory');
    writeFile(join(root, '.claude', 'agent-memory-local', 'tester', 'MEMORY.md'), '- Here');

    expect(readAll([root], { CLAUDE_CONFIG_DIR: inHome('config') }).memories).toMatchObject([
      { text: 'Shared', folder: undefined, personal: false },
      { text: 'Everywhere', personal: true },
      { text: 'Own', folder: root },
      { text: 'Here', folder: root, personal: false },
    ]);
  });

  test("the user's subagents stay personal when the home folder is a project", () => {
    writeFile(inHome('.claude', 'agent-memory', 'reviewer', 'MEMORY.md'), '- Everywhere');
    expect(readAll([inHome()]).memories).toMatchObject([{ personal: true }]);
  });
});

describe("Codex's memories", () => {
  const file = () => inHome('.codex', 'memories', 'MEMORY.md');
  const BLOCKS = `# Task Group: Checkout

scope: payments
applies_to: cwd=the shop and its worktrees; reuse_rule=always

## Task 1: Retry, success

### rollout_summary_files

- rollout_summaries/a.md (cwd=/work/shop, rollout_path=/r/a.jsonl, updated_at=2026-02-01T10:00:00+00:00, thread_id=t-1, useful)

### keywords

- retry, stripe

## Task 2: Refunds, success

### rollout_summary_files

- rollout_summaries/b.md (cwd=/work/shop (old), rollout_path=/r/b.jsonl, updated_at=2026-03-01T10:00:00Z, thread_id=t-2)

## User preferences

- Ask before a deploy [Task 1]

## Failures and how to do differently

- Refunds time out -> poll [Task 1][Task 2]

# Task Group: Blog

applies_to: cwd=\`C:\\work\\blog\`; reuse_rule=always

## Reusable knowledge

- Ask before a deploy
`;

  test('each bullet gets the folder, date and session of the latest task that it cites', () => {
    writeFile(file(), BLOCKS);
    expect(readAll().memories).toMatchObject([
      { text: 'Ask before a deploy', type: 'wisdom', folder: '/work/shop', at: '2026-02-01T10:00:00.000Z', line: 24 },
      { text: 'Refunds time out -> poll', type: 'gotcha', folder: '/work/shop (old)', sessionId: 't-2' },
      { text: 'Ask before a deploy', type: 'discovery', folder: 'C:\\work\\blog', sessionId: undefined },
    ]);
  });

  test('keys outlast a rewrite that numbers the tasks anew', () => {
    writeFile(file(), BLOCKS);
    const { keys } = readAll();
    writeFile(file(), `\n\n${BLOCKS.replaceAll('Task 1', 'Task 7')}`);
    expect(readAll().keys).toEqual(keys);
  });

  test.each([
    ['memories/memory_summary.md', 'v3\n', 'it is v3'],
    ['memories/MEMORY.md', '# Topics\n- one\n- two', 'no "# Task Group:" heading'],
    ['memories_v2/memory_summary.md', 'v1\n', 'it is v2'],
  ])('an unknown version in %s is reported', (name, content, sign) => {
    writeFile(file(), BLOCKS);
    writeFile(inHome('.codex', name), content);
    expect(readAll().problems).toMatchObject([{ message: expect.stringContaining(sign) }]);
  });
});

describe("Gemini CLI's memories", () => {
  const file = () => inHome('.gemini', 'GEMINI.md');

  test("the added section is personal memory, and the user's instructions around it are none", () => {
    writeFile(file(), 'Be brief.\n\n## Gemini Added Memories\n- I use fish\n- I like tabs\n\n## Style\n- No emoji\n');
    expect(readAll().memories).toMatchObject([
      { text: 'I use fish', personal: true, line: 4 },
      { text: 'I like tabs', personal: true, line: 5 },
    ]);
  });

  test('the file is read under the name that the settings give, without includes and generated blocks', () => {
    writeFile(inHome('.gemini', 'settings.json'), '// mine\n{"context": {"fileName": ["NOTES.md"]}}');
    writeFile(
      inHome('.gemini', 'NOTES.md'),
      '## Gemini Added Memories\n@./more.md\n\n<claude-mem-context>\n- recent\n</claude-mem-context>\n\n- I use fish\n',
    );
    expect(readAll().memories).toMatchObject([{ text: 'I use fish', line: 8 }]);
  });

  test('a global file without that section is instructions, and no memory', () => {
    writeFile(file(), '# Rules\n\n## Style\n- Be brief');
    expect(readAll().memories).toEqual([]);
  });

  test("a project's folder is placed by its marker, and unapproved patches stay out", () => {
    const project = inHome('.gemini', 'tmp', 'shop');
    writeFile(join(project, '.project_root'), '/work/shop\n');
    writeFile(join(project, 'memory', 'MEMORY.md'), '- Port 4000 is taken');
    writeFile(join(project, 'memory', 'extraction.patch'), '+ Unapproved');
    expect(readAll().memories).toMatchObject([{ text: 'Port 4000 is taken', folder: '/work/shop', personal: false }]);
  });
});

describe("claude-mem's database", () => {
  test('observations and summaries are read, and what is sensitive is only counted', () => {
    writeClaudeMem(
      [
        {
          memory_session_id: 'm1',
          type: 'decision',
          title: 'Chose SQLite',
          narrative: 'One file.',
          facts: '["No server"]',
          files_modified: '["src/db.ts"]',
          files_read: 'not JSON',
          created_at: '2026-02-01T10:00:00.000Z',
        },
        { memory_session_id: 'orphan', project: 'shop/tree', title: 'Read the cart', created_at_epoch: 1.77e12 },
        { memory_session_id: 'm2', type: 'sensitive', title: 'Salaries' },
      ],
      {
        sdk_sessions: [{ memory_session_id: 'm1', content_session_id: 's1' }],
        session_summaries: [
          { id: 1, memory_session_id: 'm1', project: 'shop', request: 'Pick a store', learned: 'WAL helps' },
          { id: 2, memory_session_id: 'm2', project: 'shop', request: 'List salaries' },
        ],
      },
    );
    const { stores, memories, sensitive, problems } = readAll();
    expect(stores[0]?.loadedBy).toBeUndefined();
    expect({ sensitive, problems }).toEqual({ sensitive: 2, problems: [] });
    expect(memories).toMatchObject([
      {
        text: 'Chose SQLite\nOne file.\n- No server',
        type: 'decision',
        routine: false,
        sessionId: 's1',
        files: ['src/db.ts', 'not JSON'],
        at: '2026-02-01T10:00:00.000Z',
      },
      { routine: true, sessionId: undefined, projectName: 'shop', at: '2026-02-02T02:40:00.000Z' },
      { text: 'Pick a store\nLearned: WAL helps', routine: true, sessionId: 's1' },
    ]);
  });

  test('the first schema is read, in the folder that the settings name', () => {
    writeFile(inHome('.claude-mem', 'settings.json'), '{"CLAUDE_MEM_DATA_DIR": "~/moved"}');
    writeDatabase(inHome('moved', 'claude-mem.db'), {
      sdk_sessions: [{ sdk_session_id: 'm', claude_session_id: 's' }],
      observations: [{ id: 1, sdk_session_id: 'm', project: 'shop', type: 'bugfix', text: 'Closed the pool' }],
    });
    expect(readAll().memories).toMatchObject([{ text: 'Closed the pool', type: 'fix', sessionId: 's' }]);
  });

  test('a later schema with the known columns is read, with a message', () => {
    writeClaudeMem([{ title: 'Kept' }], { schema_versions: [{ version: 60 }] });
    expect(readAll()).toMatchObject({
      texts: ['Kept'],
      problems: [{ message: expect.stringContaining('version 60') }],
    });
  });

  test('a closed database with a write-ahead log is read with no file left beside it, and an open one with its log', () => {
    const path = writeClaudeMem([{ title: 'Kept' }]);
    new Sqlite(path).exec('PRAGMA journal_mode = WAL').close();
    const before = readFileSync(path);
    expect(readAll().texts).toEqual(['Kept']);
    expect(readdirSync(dirname(path))).toEqual(['claude-mem.db']);
    expect(readFileSync(path)).toEqual(before);

    const writer = new Sqlite(path).exec(`UPDATE observations SET title = 'Only in the log'`);
    expect(readAll().texts).toEqual(['Only in the log']);
    writer.close();
  });

  test('every page of rows is read while the tool is in the middle of a write', () => {
    const writer = new Sqlite(writeClaudeMem(Array.from({ length: 1200 }, (_, n) => ({ title: `Note ${n}` }))));
    writer.exec('PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; DELETE FROM observations');
    expect(new Set(readAll().keys).size).toBe(1200);
    writer.exec('COMMIT').close();
  });
});

test("engram's observations are placed by their session's folder, and deleted ones stay out", () => {
  const row = { session_id: 's', project: 'shop', scope: 'project', created_at: '2026-02-01 10:00:00' };
  writeDatabase(inHome('data', 'engram.db'), {
    sessions: [{ id: 's', project: 'shop', directory: inHome('shop') }],
    observations: [
      { ...row, id: 1, type: 'bugfix', title: 'Pool', content: '**Where**: `src/db.ts:12`, main.go and so on.' },
      { ...row, id: 2, title: 'Tabs', scope: 'personal', updated_at: '2026-03-01 09:00:00' },
      { ...row, id: 3, title: 'Gone', deleted_at: '2026-03-01 09:00:00' },
      { ...row, id: 4, title: 'Elsewhere', project: 'blog' },
    ],
  });
  expect(readAll([], { ENGRAM_DATA_DIR: inHome('data') }).memories).toMatchObject([
    { type: 'fix', files: ['src/db.ts', 'main.go'], folder: inHome('shop'), at: '2026-02-01T10:00:00.000Z' },
    { text: 'Tabs', personal: true, at: '2026-03-01T09:00:00.000Z' },
    { text: 'Elsewhere', folder: undefined, projectName: 'blog' },
  ]);
});

describe.each(['.claude-mem/claude-mem.db', '.engram/engram.db'])('%s', (name) => {
  test('with other tables gets a message, and is left as it was', () => {
    const path = writeDatabase(inHome(name), { observations: [{ id: 1, body: 'A later format' }] });
    const before = readFileSync(path);
    expect(readAll().problems).toEqual([{ path, message: expect.stringContaining('a version that Hypha does not') }]);
    expect(readFileSync(path)).toEqual(before);
    expect(readdirSync(dirname(path))).toHaveLength(1);
  });

  test('that is no database gets a message', () => {
    writeFile(inHome(name), 'x'.repeat(2000));
    expect(readAll().problems).toMatchObject([{ message: expect.stringContaining('not a database') }]);
  });
});
