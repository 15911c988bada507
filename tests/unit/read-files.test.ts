import { expect, onTestFinished, test, vi } from 'vitest';
import { readFiles } from '../../src-main/daemon/watcher/index/read-files.ts';
import { scratchFolder } from '../support/repository.ts';

test('a file whose parse is given up is listed as slow', async () => {
  const { root } = scratchFolder({ 'a.ts': 'function a() {}\n'.repeat(2000) });
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 10_000));
  onTestFinished(() => clock.mockRestore());
  expect(await readFiles({ root, files: [{ path: 'a.ts', indexed: undefined }] })).toMatchObject([
    { outcome: 'changed', content: { language: 'typescript', unparsed: 'slow' }, outline: { symbols: [] } },
  ]);
});
