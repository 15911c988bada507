// Made-up chats, as Cursor and VS Code store them.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import { applicationData } from '../../src-main/daemon/agents/vscode/folders.ts';
import { writeFile } from './home.ts';

export const userData = (editor: 'Code' | 'Cursor', ...path: string[]) =>
  join(applicationData(process.env), editor, 'User', ...path);

/** The storage of a window that has `folder` open. */
export function workspaceStorage(editor: 'Code' | 'Cursor', folder: string, name = 'w1') {
  const storage = userData(editor, 'workspaceStorage', name);
  writeFile(join(storage, 'workspace.json'), JSON.stringify({ folder: pathToFileURL(folder).href }));
  return storage;
}

/** It stays open, as it is while Cursor runs, and fails at once if a reader holds a lock. */
export function cursorStore(folder = userData('Cursor', 'globalStorage'), journal = 'WAL') {
  const file = join(folder, 'state.vscdb');
  mkdirSync(dirname(file), { recursive: true });
  const db = new Sqlite(file, { timeout: 0 });
  onTestFinished(() => void db.close());
  db.pragma(`journal_mode = ${journal}`);
  db.pragma('synchronous = OFF');
  for (const table of ['ItemTable', 'cursorDiskKV'])
    db.exec(`CREATE TABLE ${table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)`);

  function put(key: string, value: unknown, table = 'cursorDiskKV') {
    const isRaw = value === null || typeof value === 'string';
    db.prepare(`INSERT INTO ${table} VALUES (?, ?)`).run(key, isRaw ? value : JSON.stringify(value));
  }

  function putChat(id: string, bubbles: { type: number }[], fields: object = {}) {
    for (const [index, bubble] of bubbles.entries()) put(`bubbleId:${id}:b${index}`, bubble);
    const fullConversationHeadersOnly = bubbles.map(({ type }, index) => ({ bubbleId: `b${index}`, type }));
    put(`composerData:${id}`, { composerId: id, createdAt: Date.parse(at(0)), fullConversationHeadersOnly, ...fields });
  }

  return { file, put, putChat };
}

export const at = (second: number) => new Date(Date.UTC(2026, 0, 2, 10, 0, second)).toISOString();

export const bubble = {
  asks: (text: string, second: number, fields = {}) => ({ type: 1, text, createdAt: at(second), ...fields }),
  says: (text: string, second: number) => ({ type: 2, text, createdAt: at(second) }),
  calls: (name: string, params: object, result: object, second: number) => ({
    type: 2,
    text: '',
    createdAt: at(second),
    toolFormerData: {
      name,
      status: 'completed',
      rawArgs: '',
      params: JSON.stringify(params),
      result: JSON.stringify(result),
    },
  }),
};

/** A finished turn of VS Code's that runs `command`. */
export function chatRequest(text: string, answer: string, second: number, { command = 'npm test', exitCode = 0 } = {}) {
  const id = `call_${second}__vscode-1`;
  const toolSpecificData = { kind: 'terminal', commandLine: { original: command }, terminalCommandState: { exitCode } };
  const output = { node: { children: [{ text: 'exit ' }, { children: [{ text: String(exitCode) }] }] } };
  return {
    requestId: `request_${second}`,
    timestamp: Date.parse(at(second)),
    message: { text },
    modelState: { value: 1, completedAt: Date.parse(at(second + 5)) },
    response: [
      { value: 'Let me look.' },
      { kind: 'toolInvocationSerialized', toolId: 'run_in_terminal', toolCallId: `shown_${second}`, toolSpecificData },
      { kind: 'thinking', value: 'Never stored.' },
      { value: answer },
    ],
    result: {
      metadata: {
        toolCallRounds: [{ toolCalls: [{ id, name: 'run_in_terminal', arguments: JSON.stringify({ command }) }] }],
        toolCallResults: { [id]: { content: [{ value: output }] } },
      },
    },
  };
}
