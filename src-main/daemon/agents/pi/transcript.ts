import { basename, dirname } from 'node:path';
import type { FoundSession, TranscriptFormat } from '../agent.ts';
import { folderNamedBy, historyFolders } from '../discovery.ts';
import { type Fields, fieldsOf, isFields, isGarbledPart, listOf, textOf, timeOf } from '../values.ts';
import { installer } from './installer.ts';
import { createParser } from './parser.ts';

// <home>/.pi/agent/sessions/--<working folder>--/<time>_<session id>.jsonl
const WORKING_FOLDER = /^--.*--$/;
const FILE_NAME = /^\d{4}-[\dT-]+Z_(.+)\.jsonl$/;

export const transcript: TranscriptFormat = {
  version: 1,
  folders: (env) => [
    ...new Set([...folderNamedBy('PI_CODING_AGENT_SESSION_DIR', env), ...historyFolders(installer, env, 'sessions')]),
  ],
  // A folder that `--session-dir` names may be any folder, so it is not followed.
  folderOf: (path) => (WORKING_FOLDER.test(basename(dirname(path))) ? dirname(dirname(path)) : null),
  identify,
  companions: () => [],
  isGarbled: ({ message }) => listOf(fieldsOf(message).content).some(isGarbledPart),
  parser: createParser,
};

function identify(path: string, head: unknown[]): FoundSession[] | null {
  const rows = head.map(fieldsOf);
  const header = rows.find(({ type, id, cwd }) => type === 'session' && textOf(id) && typeof cwd === 'string');
  if (header) return [{ id: String(header.id), cwd: textOf(header.cwd), startedAt: timeOf(header.timestamp) }];
  // The header is damaged.
  const id = FILE_NAME.exec(basename(path))?.[1];
  return id && rows.some(isMessage) ? [{ id, startedAt: timeOf(rows[0]?.timestamp) }] : null;
}

function isMessage({ type, message }: Fields): boolean {
  return type === 'message' && isFields(message);
}
