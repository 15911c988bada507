import { expect, test } from 'vitest';
import { column, inHome, makeRepository, writeFile } from '../support/home.ts';
import { writeClaudeMemory, writeDatabase } from '../support/memory-stores.ts';
import { hyphaJson, runHypha, serveHypha } from '../support/process.ts';

const spores = () => column('SELECT content FROM spores');

function writeMemory() {
  makeRepository(inHome('shop'));
  writeClaudeMemory(inHome('shop'), { 'ports.md': 'Port 4000 is taken.' });
}

test('`hypha import` offers memories, takes them only on a yes, and adds nothing the second time @slow', async () => {
  writeMemory();
  writeFile(inHome('.gemini', 'GEMINI.md'), '');
  await serveHypha();

  for (const flags of [[], ['--dry-run', '--yes']]) {
    const { stdout } = await runHypha(['import', ...flags]);
    expect(stdout).toContain('Claude Code: 1 memory\n  1 new\n  1 in shop');
    expect(stdout).toContain('`hypha memories import claude-code`');
  }
  expect(await hyphaJson(['import', '--yes', '--agent', 'codex'])).not.toHaveProperty('memories');
  expect((await hyphaJson(['import'])).memories).toMatchObject({ imported: [], waiting: [{ added: 1 }] });

  expect((await runHypha(['import', '--yes'])).stdout).toContain('followed as they change\n  1 added');
  expect((await hyphaJson(['import', '--yes'])).memories.imported).toMatchObject([{ added: 0, known: 1 }]);
  expect((await runHypha(['import'])).stdout).not.toContain('hypha memories import');
  expect(spores()).toEqual(['Port 4000 is taken.']);
});

test('a store of an unknown version that the shell names is reported, and stops no other @slow', async () => {
  writeMemory();
  const path = writeDatabase(inHome('moved', 'engram.db'), { notes: [{ id: 1 }] });
  await serveHypha();
  const env = { ENGRAM_DATA_DIR: inHome('moved') };

  const message = expect.stringContaining(`${path}: It is of a version that Hypha does not know`);
  expect(await runHypha(['import'], { env })).toMatchObject({ code: 0, stdout: message });
  expect(await runHypha(['import', '--yes'], { env })).toMatchObject({ code: 1, stdout: message });
  expect(spores()).toEqual(['Port 4000 is taken.']);
});
