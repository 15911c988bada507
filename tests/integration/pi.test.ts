import { appendFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { pi } from '../../src-main/daemon/agents/pi/index.ts';
import { scratchConnector } from '../support/connector.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { column, inHome, jsonLines, makeRepository, queryGrove, storedPrompts, writeFile } from '../support/home.ts';
import { pager } from '../support/recordings.ts';

const START = Date.parse('2026-03-02T10:00:00Z');
const timeAt = (seconds: number) => new Date(START + seconds * 1000).toISOString();

/** Writes rows as pi does: each a second after the last, and its child unless `parentId` says otherwise. */
function session(id = 's1', cwd = inHome('shop')) {
  const file = inHome('.pi/agent/sessions/--shop--', `2026-03-02T10-00-00-000Z_${id}.jsonl`);
  const rows: Record<string, unknown>[] = [{ type: 'session', version: 3, id, timestamp: timeAt(0), cwd }];
  writeFile(file, jsonLines(...rows));
  function add(fields: object) {
    const parentId = rows.length > 1 ? rows.at(-1)?.id : null;
    const row = { type: 'message', id: `r${rows.length}`, parentId, timestamp: timeAt(rows.length), ...fields };
    rows.push(row);
    appendFileSync(file, jsonLines(row));
    return row.id;
  }
  const reply = (stopReason: string, ...content: object[]) =>
    add({ message: { role: 'assistant', stopReason, content } });
  return {
    file,
    rows,
    add,
    reply,
    call: (id: string, stopReason = 'toolUse') =>
      reply(stopReason, { type: 'toolCall', id, name: 'bash', arguments: { command: 'make' } }),
    /** Gives the id of the turn's last row. */
    turn(content: string, fields = {}) {
      add({ message: { role: 'user', content }, ...fields });
      return reply('stop', { type: 'text', text: `Done: ${content}` });
    },
    facts: () => pager(pi, { path: file, rows })(Infinity).facts,
  };
}

describe('a session file', () => {
  test('has its turns rewound while the user is on another branch', async () => {
    const [daemon, s] = [await startTestDaemon(), session()];
    async function rewound() {
      await daemon.call('import', { paths: [s.file] });
      return column('SELECT user_prompt FROM prompt_batches WHERE rewound ORDER BY prompt_number');
    }
    const [one, two] = [s.turn('One'), s.turn('Two'), s.turn('Three')];
    s.add({ type: 'branch_summary', parentId: one, summary: 'Tried two things.' });
    s.turn('Two, another way');
    expect(await rewound()).toEqual(['Two', 'Three']);
    s.turn('Back', { parentId: two });
    expect(await rewound()).toEqual(['Three', 'Two, another way']);
    s.turn('From the top', { parentId: null });
    expect(await rewound()).toEqual(['One', 'Two', 'Three', 'Two, another way', 'Back']);
    expect(await daemon.alerts()).toEqual([]);
  });

  test('shares its turns with its fork, but not with a session whose rows happen to have the same ids @slow', async () => {
    const [daemon, parent, fork, other] = [await startTestDaemon(), session('a'), session('b'), session('c')];
    for (const each of [parent, fork]) each.turn('Shared');
    fork.turn('Forked');
    other.turn('Unrelated', { timestamp: timeAt(60) });
    for (const { file } of [parent, fork, other]) await daemon.call('import', { paths: [file] });
    expect(storedPrompts()).toEqual(['Shared', 'Forked', 'Unrelated']);
  });

  test('that was forked into another project brings nothing of an excluded parent @slow', async () => {
    const [daemon, diary] = [await startTestDaemon(), makeRepository(inHome('diary'))];
    await daemon.call('projects_exclude', { project: diary });
    const [parent, fork] = [session('z', diary), session('a', makeRepository(inHome('shop')))];
    for (const each of [parent, fork]) each.turn('Private');
    fork.turn('Forked');
    await daemon.call('import', {});
    expect(storedPrompts()).toEqual(['Forked']);
  });

  test('keeps a "!" command, and leaves out a "!!" command and what was injected', () => {
    const s = session();
    s.add({ message: { role: 'bashExecution', command: 'git status', output: 'clean' } });
    s.add({ message: { role: 'bashExecution', command: 'cat .env', output: 'KEY=1', excludeFromContext: true } });
    s.add({ type: 'custom_message', customType: 'hypha', content: 'A note' });
    s.add({ type: 'session_info', name: 'Cart totals' });
    expect(s.facts()).toMatchObject([
      { text: '!git status', origin: 'command' },
      { kind: 'title', text: 'Cart totals' },
    ]);
  });

  test('tells a prompt that steered a running turn from one that followed a killed turn', () => {
    const s = session();
    const typedAt = (seconds: number) => ({ role: 'user', content: 'Stop', timestamp: START + seconds * 1000 });
    s.call('c1');
    s.add({ message: { role: 'toolResult', toolCallId: 'c1', content: [] } });
    s.add({ message: typedAt(1.5) });
    s.call('c2');
    s.add({ message: typedAt(5) });
    expect(s.facts().flatMap((fact) => (fact.kind === 'prompt' ? [fact.midTurn] : []))).toEqual([true, undefined]);
  });

  test('has no call and no final answer from a reply that was interrupted', () => {
    const s = session();
    s.call('c1', 'aborted');
    s.reply('aborted', { type: 'text', text: 'I think' });
    expect(s.facts()).toMatchObject([{ kind: 'answer', final: false }]);
  });

  test('is found by its name when its header is damaged, and counts a row of an unknown kind @slow', async () => {
    const [daemon, s] = [await startTestDaemon(), session()];
    s.turn('One');
    s.add({ type: 'hologram' });
    expect(pager(pi, { path: s.file, rows: s.rows })(Infinity).unknownRows).toBe(1);
    writeFile(s.file, `{"type":"sess\n${jsonLines(...s.rows.slice(1))}`);
    await daemon.call('import', { paths: [s.file] });
    expect(queryGrove('SELECT id, agent FROM sessions')).toEqual([{ id: 's1', agent: 'pi' }]);
  });

  test('is looked for where the variables point', () => {
    const env = { HOME: inHome(), PI_CODING_AGENT_DIR: '~/moved', PI_CODING_AGENT_SESSION_DIR: inHome('flat') };
    expect(pi.transcript.folders(env)).toEqual(
      ['flat', 'moved/sessions', '.pi/agent/sessions'].map((to) => inHome(to)),
    );
  });
});

// A pattern that could split this run in many ways would never finish.
const UNCLOSED_FILE = `<file name="a">${'[Image'.repeat(60)}`;

test.each([
  ['<skill name="ship" location="/s/SKILL.md">\nSteps\n</skill>\n\nto staging', '/skill:ship to staging', 'command'],
  ['<skill name="ship" location="/s/SKILL.md">\nSteps\n</skill>', '/skill:ship', 'command'],
  ['<file name="/a.png">[Image: original 4000x10, displayed at 2000x5.]</file>\nWhat is it?', 'What is it?', 'human'],
  ['What is it?\n\n[Image converted from image/bmp to image/png.]', 'What is it?', 'human'],
  ['Look:\n[Image #1]', 'Look:\n[Image #1]', 'human'],
  [UNCLOSED_FILE, UNCLOSED_FILE, 'human'],
  ['<file name="/a.png"></file>\n', '[image]', 'human'],
  ['<file name="/task.md">\nFix it\n</file>\n', '<file name="/task.md">\nFix it\n</file>', 'human'],
])('the prompt %j is read as typed', (content, text, origin) => {
  const { facts } = pi.live.readHook({ session_id: 's1', content }, 'before_agent_start');
  expect(facts).toEqual([{ kind: 'prompt', text, origin }]);
});

test('an edit is read in each form that pi takes', () => {
  const edit = { oldText: 'a', newText: 'b' };
  const forms = [{ edits: [edit] }, { edits: edit }, { edits: JSON.stringify([edit]) }, edit];
  for (const form of forms) expect(pi.diffOf('edit', form)).toMatch(/-a\n\+b/);
  const files = ['@cart.js', '~/cart.js'].map((path) => pi.describeCall('edit', { path }).filePath);
  expect(files).toEqual(['cart.js', `${homedir()}/cart.js`]);
});

test('with its launcher gone, the extension lets calls go ahead and warns once', async () => {
  const { connect, paths } = scratchConnector();
  connect({ agents: ['pi'] });
  rmSync(paths.launchers, { recursive: true });
  const handlers = new Map();
  const extension = await import(pathToFileURL(join(inHome('.pi/agent'), 'extensions/hypha.js')).href);
  extension.default({ on: (name, handler) => handlers.set(name, handler) });

  const warnings: string[] = [];
  const sessionManager = { getSessionId: () => 's1', getSessionFile: () => undefined };
  const context = { sessionManager, ui: { notify: (text: string) => warnings.push(text) } };
  const call = () => handlers.get('tool_call')({ type: 'tool_call', toolName: 'bash', input: {} }, context);
  expect([await call(), await call()]).toEqual([undefined, undefined]);
  expect(warnings).toEqual([expect.stringContaining('ENOENT')]);
});
