import { HyphaError } from '../../../../src-shared/errors.ts';
import { SERVER_NAME, type ServerSettings } from '../installer.ts';
import { fieldsOf, listOf } from '../values.ts';
import { absentFolders, assertWritable, readSettings } from './file.ts';
import { type FileRecord, fingerprint } from './manifest.ts';
import { hunk } from './merge.ts';
import type { Plan, Target } from './plan.ts';
import { json, type ServerSyntax } from './server-json.ts';
import { toml } from './server-toml.ts';

const SYNTAXES: Record<ServerSettings['syntax'], ServerSyntax> = { json, toml };

export type ServerTarget = Target<ServerSettings>;

/** What one settings file says about Hypha's MCP server. */
export interface Registration {
  path: string;
  /** The executable and its arguments, as the file has them. Null when the server is not registered there. */
  command: string[] | null;
  /** Why the agent will not start it, and what to do. */
  problem: string | null;
}

export function inspectServer(target: ServerTarget): Registration {
  const { path } = target;
  try {
    const { state, command, off } = lookUp(target, readSettings(path));
    if (state === 'taken') throw nameTaken(path);
    if (state === 'absent') return { path, command: null, problem: `${path} lacks Hypha's MCP server. Connect again.` };
    return { path, command, problem: off ? `${path} turns Hypha's MCP server off, so its tools are missing.` : null };
  } catch (error) {
    return { path, command: null, problem: notRegistered(error) };
  }
}

/**
 * Builds on `hooks` where they share the file. Capture needs no server, so a file that cannot take it gives a note
 * and does not stop the hooks.
 */
export function planServer(target: ServerTarget, hooks?: Plan): Plan {
  try {
    return addServer(target, hooks ?? leaveAlone(target, readSettings(target.path)));
  } catch (error) {
    const rest = hooks ?? { ...leaveAlone(target, null), record: () => target.record ?? null };
    return { ...rest, notes: [...rest.notes, notRegistered(error)] };
  }
}

export function planServerRemoval(target: ServerTarget, hooks?: Plan): Plan {
  const { path, file, record } = target;
  const base = hooks ?? leaveAlone(target, readIfConnected(target));
  // A file that was never connected is left alone, even when it is broken.
  if (!base.before?.includes('launchers') || lookUp(target, base.before).state !== 'ours') return base;

  const syntax = SYNTAXES[file.syntax];
  const diff = joined(base.diff, syntax.diff('-', file));
  const rest = syntax.remove(path, base.after ?? '', file, record?.created.keys.includes(file.key) ?? true);
  if (record?.created.file && syntax.isEmpty(rest, file)) return { ...base, after: null, diff };
  const original = record?.original?.fingerprint_after === fingerprint(base.before) ? record.original : null;
  return { ...base, after: (original && readSettings(original.backup)) ?? rest, diff };
}

function addServer(target: ServerTarget, base: Plan): Plan {
  const { path, file, record: earlier } = target;
  const { state, hasTable } = lookUp(target, base.after);
  if (state === 'taken') throw nameTaken(path);
  if (state === 'ours') return { ...base, record: (backup) => keepingServer(target, base, backup) };

  assertWritable(path);
  const syntax = SYNTAXES[file.syntax];
  const after = syntax.add(path, base.after, file);
  const seeded = Object.entries((base.after === null && file.seed) || {}).map(([key, value]) =>
    hunk('+', [key], value),
  );
  return {
    ...base,
    after,
    diff: joined(base.diff, ...seeded, syntax.diff('+', file)),
    record(backup) {
      const record = base.record(backup);
      if (!record) return null;
      const { original, created } = record;
      // A copy stands for the file without our entries only if nothing else has changed since it was taken.
      const holds = original?.fingerprint_after === fingerprint(base.after ?? '');
      const madeTable = !hasTable || earlier?.created.keys.includes(file.key);
      return {
        ...record,
        original: original && holds ? { ...original, fingerprint_after: fingerprint(after) } : null,
        created: { ...created, keys: [...new Set([...created.keys, ...(madeTable ? [file.key] : [])])] },
      };
    },
  };
}

/** The server was there already, so a copy taken now would bring it back. */
function keepingServer({ file, record: earlier }: ServerTarget, base: Plan, backup: string | null): FileRecord | null {
  if (earlier && base.after === base.before) return earlier;
  const record = base.record(backup);
  if (!record) return null;
  const keys = [...new Set([...record.created.keys, ...(earlier?.created.keys ?? [file.key])])];
  return { ...record, original: null, created: { ...record.created, file: earlier?.created.file ?? false, keys } };
}

function leaveAlone(target: ServerTarget, text: string | null): Plan {
  const { agent, folder, path, record: earlier } = target;
  const folders = [...new Set([...absentFolders(path), ...(earlier?.created.folders ?? [])])];
  return {
    target,
    before: text,
    after: text,
    diff: '',
    notes: [],
    record(backup) {
      const original = backup && text !== null ? { backup, fingerprint_after: fingerprint(text) } : null;
      return { agent, folder, path, original, created: { file: text === null, folders, keys: [] } };
    },
  };
}

/** A file that connect could not read either does not stand in the way of removing the hooks. */
function readIfConnected({ path, record }: ServerTarget): string | null {
  try {
    return readSettings(path);
  } catch (error) {
    if (record || !(error instanceof HyphaError)) throw error;
    return null;
  }
}

interface Found {
  state: 'absent' | 'ours' | 'taken';
  hasTable: boolean;
  command: string[];
  off: boolean;
}

function lookUp({ path, file, isOurs }: ServerTarget, text: string | null): Found {
  const servers = SYNTAXES[file.syntax].read(path, text)[file.key];
  const entry = fieldsOf(servers)[SERVER_NAME];
  const { command: program, args, enabled, disabled } = fieldsOf(entry);
  const command = [program, ...listOf(args)].flat().filter((word) => typeof word === 'string');
  return {
    state: entry === undefined ? 'absent' : command.some(isOurs) ? 'ours' : 'taken',
    hasTable: servers !== undefined,
    command,
    off: enabled === false || disabled === true,
  };
}

function nameTaken(path: string): HyphaError {
  return new HyphaError(
    'conflict',
    `${path} has another server named "${SERVER_NAME}", which Hypha left as it is. Rename it, then connect again.`,
  );
}

function notRegistered(error: unknown): string {
  if (!(error instanceof HyphaError)) throw error;
  return `Hypha's MCP server is not registered. ${error.message}`;
}

function joined(...diffs: string[]): string {
  return diffs.filter(Boolean).join('\n');
}
