import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const DAEMON = join(import.meta.dirname, '../../src-main/daemon');
const OWN_CHECK = /\bprojects\.is(Session)?Excluded\b|\bwithholding\.(markersOf|mark|unmark|pauses)\b/;

test('the parts above privacy ask the gate, and read no marker or exclusion rule themselves', () => {
  const above = globSync('**/*.ts', { cwd: DAEMON, exclude: ['privacy/**', 'projects/**'] });
  expect(above).toContain(join('capture', 'capture.ts'));
  expect(above.filter((file) => OWN_CHECK.test(readFileSync(join(DAEMON, file), 'utf8')))).toEqual([]);
});
