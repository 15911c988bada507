import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { markLines } from '../diff.ts';
import { SERVER_NAME, type ServerSettings } from '../installer.ts';
import { type Fields, fieldsOf } from '../values.ts';
import { lineEnding } from './document.ts';
import type { ServerSyntax } from './server-json.ts';

/** Whole lines are added and cut, so every other byte stays. The result is parsed again before it is trusted. */
export const toml: ServerSyntax = {
  read,
  add(path, text, server) {
    const before = text ?? '';
    const eol = lineEnding(before);
    const table = tableOf(server).replaceAll('\n', eol);
    const gap = before === '' ? '' : eol;
    const after = gap && !before.endsWith('\n') ? before + eol + gap + table : before + gap + table + eol;
    if (differsOnlyInServer(path, server, { without: before, within: after })) return after;
    throw new HyphaError('conflict', `${path} does not write "${server.key}" as [${server.key}.NAME] tables.`);
  },
  remove(path, text, server) {
    const after = withoutTables(text, server);
    if (differsOnlyInServer(path, server, { without: after, within: text })) return after;
    throw new HyphaError('conflict', `${path} has "${SERVER_NAME}" in a form that Hypha cannot edit. Remove it there.`);
  },
  isEmpty: (text) => text.trim() === '',
  diff: (mark, server) => [`@@ ${server.key}.${SERVER_NAME}`, ...markLines(mark, tableOf(server))].join('\n'),
};

function read(path: string, text: string | null): Fields {
  try {
    return parse(text ?? '', { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser's own message quotes the lines nearby.
    throw new HyphaError('invalid_input', `${path}, line ${error.line}: not valid TOML. Hypha left the file as it is.`);
  }
}

function tableOf({ key, entry }: ServerSettings): string {
  return stringify({ [key]: { [SERVER_NAME]: entry } }).trim();
}

/** Cuts our table and those below it, each with the blank line above it. Comment lines stay. */
function withoutTables(text: string, { key }: ServerSettings): string {
  const ourHeader = new RegExp(`^\\s*\\[\\s*["']?${key}["']?\\s*\\.\\s*["']?${SERVER_NAME}["']?\\s*[.\\]]`);
  const kept: string[] = [];
  let inside = false;
  for (const line of text.split(/(?<=\n)/)) {
    if (/^\s*\[/.test(line)) {
      inside = ourHeader.test(line);
      if (inside && kept.at(-1)?.trim() === '') kept.pop();
    }
    if (!inside || /^\s*(#|$)/.test(line)) kept.push(line);
  }
  const rest = kept.join('');
  return text.endsWith('\n') ? rest : rest.replace(/\r?\n$/, '');
}

function differsOnlyInServer(
  path: string,
  { key }: ServerSettings,
  texts: { without: string; within: string },
): boolean {
  function split(text: string): { ours: unknown; others: Fields[] } {
    const { [key]: servers, ...settings } = read(path, text);
    const { [SERVER_NAME]: ours, ...theirs } = fieldsOf(servers);
    return { ours, others: [settings, theirs] };
  }
  try {
    const [without, within] = [split(texts.without), split(texts.within)];
    return !without.ours && Boolean(within.ours) && isDeepStrictEqual(without.others, within.others);
  } catch (error) {
    if (error instanceof HyphaError) return false;
    throw error;
  }
}
