import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import { type Settings, settingsSchema } from '../../../src-shared/settings.ts';
import { decodeText, findUndecoded } from '../text.ts';
import { type Table, valueAt } from './keys.ts';
import { type Mistake, mistakesIn } from './parse.ts';

// A rule has several of these words, so one that is misspelt or in the wrong table still shows by the others.
const RULE_WORDS = /^\W*proj|rule|excl|opt.?in|path/i;

/**
 * The path rules of a file that has a mistake. `unchanged` if they cannot be read but look as they did in `lastGood`,
 * and `unknown` if the mistake may hide one.
 */
export function salvageRules(bytes: Buffer, lastGood: Buffer): Settings['projects'] | 'unchanged' | 'unknown' {
  const text = decodeText(bytes);
  if (findUndecoded(text)) return 'unknown';
  let table: Table;
  try {
    table = parse(text);
  } catch {
    return isDeepStrictEqual(ruleLines(text), ruleLines(decodeText(lastGood))) ? 'unchanged' : 'unknown';
  }
  const { error } = settingsSchema.safeParse(table);
  const mayBeRule = ({ path }: Mistake): boolean =>
    RULE_WORDS.test(`${path.join('.')} ${JSON.stringify(valueAt(table, path))}`);
  if (error && mistakesIn(table, error).some(mayBeRule)) return 'unknown';
  return settingsSchema.shape.projects.safeParse(table.projects).data ?? 'unknown';
}

/** The lines that have a rule's word, or are in a table whose header has one. */
function ruleLines(text: string): string[] {
  let header = '';
  return text
    .split(/[\r\n]+/)
    .map((line: string): string => line.trim())
    .filter((line: string): boolean => {
      if (line.startsWith('[')) header = line;
      return line !== '' && !line.startsWith('#') && (RULE_WORDS.test(line) || RULE_WORDS.test(header));
    });
}
