import { cpSync, existsSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { openIndexer } from '../support/indexer.ts';
import { type ScratchRepository, scratchRepository } from '../support/repository.ts';

const path = fc.constantFrom('a.ts', 'b.ts', 'b.js', 'b/index.ts', 'lib/c d.ts', 'lib/é.py', 'lib/m.py');
const text = fc.constantFrom(
  'export function one() {}\n',
  'export function two() {}\n',
  "import { one } from './b';\nexport class Three {}\n",
  "import './a';\nimport './lib/c d';\nimport '../b';\n",
  'from . import m\ndef four(): pass\n',
);
const GIT_COMMANDS = [
  ['stash', '-u'],
  ['stash', 'pop'],
  ['checkout', 'main'],
  ['checkout', 'topic'],
  ['checkout', '--', '.'],
  ['reset', '--hard', 'HEAD~'],
];
const edit = fc.record({ kind: fc.constant('edit' as const), path, text });
const tick = fc.record({
  kind: fc.constant('tick' as const),
  detect: fc.constantFrom('none', 'hints', 'full'),
  hints: fc.array(path, { maxLength: 4 }),
  maxFiles: fc.integer({ min: 0, max: 4 }),
});
const step = fc.oneof(
  { arbitrary: edit, weight: 4 },
  { arbitrary: tick, weight: 4 },
  { arbitrary: fc.record({ kind: fc.constant('git' as const), args: fc.constantFrom(...GIT_COMMANDS) }), weight: 4 },
  fc.record({ kind: fc.constant('ignore' as const), text: fc.constantFrom('', 'lib/\n', '*.js\n') }),
  fc.record({ kind: fc.constant('rename' as const), path, to: path }),
  fc.record({ kind: fc.constant('remove' as const), path }),
  fc.record({ kind: fc.constantFrom('commit' as const, 'commit' as const, 'restart' as const) }),
);

/** Git refuses many of these in a random state, and a conflict is settled as a user in a hurry would. */
function attempt(repo: ScratchRepository, args: string[]) {
  try {
    repo.git(...args);
  } catch {
    repo.git('add', '-u');
  }
}

test('after any edits, renames, commits, stashes, checkouts and restarts, the canopy equals a fresh scan @slow', async () => {
  const indexer = openIndexer();
  let run = 0;
  let resolvedImports = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 30 }), async (steps) => {
    const repo = scratchRepository({ 'a.ts': "import './b';\n", 'b.ts': 'export const b = 1;\n' }, `run-${run++}`);
    repo.git('branch', 'topic');
    repo.commit({ 'lib/m.py': 'def m(): pass\n' });
    const index = indexer.treeAt(repo.root);
    await index.tick();
    for (const step of steps) {
      if (step.kind === 'edit') repo.write({ [step.path]: step.text });
      if (step.kind === 'ignore') repo.write({ '.gitignore': step.text });
      if (step.kind === 'rename' && existsSync(repo.path(step.path))) repo.rename(step.path, step.to);
      if (step.kind === 'remove') repo.remove(step.path);
      if (step.kind === 'commit') repo.commit();
      if (step.kind === 'git') attempt(repo, step.args);
      if (step.kind === 'restart') indexer.restart();
      if (step.kind === 'tick') await index.tick(step);
    }
    expect(await index.tick()).toMatchObject({ source: 'git', deferred: null, backlog: 0, held: 0 });

    cpSync(repo.root, `${repo.root}-copy`, { recursive: true });
    const fresh = indexer.treeAt(`${repo.root}-copy`);
    await fresh.tick();
    expect(index.canopy()).toEqual(fresh.canopy());
    const listed = repo.git('ls-files', '-zco', '--exclude-standard').split('\0');
    expect(index.paths()).toEqual(listed.filter((file) => file && existsSync(repo.path(file))).sort());
    resolvedImports += index.canopy().imports.filter(({ target }) => target).length;
  });
  await fc.assert(property, { seed: 7, numRuns: 20, endOnFailure: true });
  expect(resolvedImports).toBeGreaterThan(0);
}, 120_000);
