import { isDeepStrictEqual } from 'node:util';
import type { TomlDocument } from '@decimalturn/toml-patch';
import { HyphaError } from '../../../src-shared/errors.ts';
import { settingsSchema } from '../../../src-shared/settings.ts';
import { decodeText, encodeLike } from '../text.ts';
import { isTable, keyPath, type Table, valueAt } from './keys.ts';
import { type Mistake, mistakesIn, parseSettings } from './parse.ts';

type Patcher = typeof import('@decimalturn/toml-patch');
type Block = TomlDocument['cst'][number];

/** The file's bytes with one key set, or removed for null. Throws rather than give a bad file. */
export function editSetting(bytes: Buffer, key: string, value: unknown, patcher: Patcher): Buffer {
  const before = parseSettings(bytes);
  if (!before.ok) {
    const cause = before.problems[0]?.message;
    throw new HyphaError('conflict', `${key} was not changed: fix the file first. ${cause}`);
  }
  const path = keyPath(key);
  if (!path) throw new HyphaError('invalid_input', `${JSON.stringify(key)} is not a setting.`);
  if (value === undefined) throw new HyphaError('invalid_input', `${key} needs a value, or null to remove it.`);
  if (value === null && valueAt(before.table, path) === undefined) return bytes;

  const table = withValue(before.table, path, value) as Table;
  const wanted = settingsSchema.safeParse(table);
  if (!wanted.success) {
    const sentences = mistakesIn(table, wanted.error).map((m: Mistake): string => m.sentence);
    throw new HyphaError('invalid_input', sentences.join(' '));
  }

  const text = decodeText(bytes);
  const removed = value === null ? withoutKey(text, patcher.parseDocument(text).cst, path) : null;
  // An empty file has no style to follow, and would get no final line end.
  const edited = encodeLike(bytes, removed ?? patcher.patch(text, table, text ? {} : { trailingNewline: 1 }));
  const after = parseSettings(edited);
  if (!after.ok || !isDeepStrictEqual(after.settings, wanted.data)) {
    throw new HyphaError('conflict', `${key} could not be written safely. Edit config.toml.`);
  }
  return edited;
}

/** Cuts out `key = value` alone, where a patch would take its comments too. Null if it is no such line. */
function withoutKey(text: string, blocks: Block[], path: string[]): string | null {
  for (const block of blocks) {
    const [table, rows] = 'items' in block ? [block.key.item.value, block.items] : [[], [block]];
    for (const row of rows) {
      if (!('equals' in row) || !isDeepStrictEqual([...table, ...row.key.value], path)) continue;
      const { start, end } = row.loc;
      const lines = text.split(/(?<=\n)/);
      const comment = lines[end.line - 1]?.slice(end.column).trimStart() ?? '';
      return lines.toSpliced(start.line - 1, end.line - start.line + 1, comment).join('');
    }
  }
  return null;
}

function withValue(node: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const inner = withValue(valueAt(node, [name]), rest, value);
  if (Array.isArray(node) && /^\d+$/.test(name)) {
    return inner === null ? node.toSpliced(Number(name), 1) : node.toSpliced(Number(name), 1, inner);
  }
  const table: Table = { ...(isTable(node) ? node : {}), [name]: inner };
  if (inner === null) delete table[name];
  return table;
}
