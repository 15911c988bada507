import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const HANDLERS = join(import.meta.dirname, '../../src-main/daemon/api/handlers');

test.each(readdirSync(HANDLERS))('the handlers in %s leave transactions to the parts', (file) => {
  expect(readFileSync(join(HANDLERS, file), 'utf8')).not.toMatch(/\.transaction\b/);
});
