import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENT_LABELS, AGENT_NAMES } from '../../../src-shared/agents.ts';

const SOURCE = join(import.meta.dirname, '../../../src-main');
// The list of agents, and the model providers, one of which has an agent's name.
const EXEMPT = /^daemon\/(agents\/agents\.ts|harness\/models\/)/;
// A comment may cite an agent as the reason for a rule.
const COMMENT = /^\s*(\/\/|\/?\*).*$/gm;

const files = globSync('**/*.ts', { cwd: SOURCE })
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => !EXEMPT.test(path))
  .map((path) => ({ path, code: readFileSync(join(SOURCE, path), 'utf8').replace(COMMENT, '') }));

test.each(AGENT_NAMES)('no code outside its folder names %s', (name) => {
  // "cursor" is also a position in a list and "pi" a piece of a pattern, so they count only when compared or a folder.
  const isAlsoWord = name === 'cursor' || name === 'pi';
  const id = isAlsoWord ? `[=!]== '${name}'|[./]${name}/` : `(?<![@\\w])${name}(?![a-z])`;
  const naming = new RegExp(`${id}|['"\`][^'"\`\\n]*\\b${AGENT_LABELS[name]}\\b[^'"\`\\n]*['"\`]`);
  const outside = files.filter(({ path }) => !AGENT_NAMES.some((each) => path.startsWith(`daemon/agents/${each}/`)));
  expect(outside.length).toBeGreaterThan(100);
  expect(outside.filter(({ code }) => naming.test(code)).map(({ path }) => path)).toEqual([]);
});
