import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { toolScript } from '../../scripts/lib/npm.js';
import { ROOT } from '../../scripts/lib/paths.js';

/** Applies the project's rules to a made-up source tree. */
function cruise(files: Record<string, string>) {
  const tree = homedir();
  for (const [name, imports] of Object.entries(files)) {
    mkdirSync(dirname(join(tree, name)), { recursive: true });
    writeFileSync(join(tree, name), `${imports}\nexport type T = { a: 1 };\nexport const a = { a: 1 } satisfies T;\n`);
  }
  symlinkSync(join(ROOT, 'node_modules'), join(tree, 'node_modules'), 'junction');
  const args = ['--config', join(ROOT, '.dependency-cruiser.js'), 'src-main', 'src-renderer', 'src-shared'];
  const { status, stdout } = spawnSync(process.execPath, [toolScript('dependency-cruiser', 'depcruise'), ...args], {
    cwd: tree,
    encoding: 'utf8',
    env: { ...process.env, NO_COLOR: '1' },
  });
  return { status, broken: [...stdout.matchAll(/error (\S+): (\S+)/g)].map(([, rule, file]) => `${rule} ${file}`) };
}

const LAWFUL = {
  'src-shared/contract.ts': "import 'zod';",
  'src-renderer/page.tsx': "import '../src-shared/contract.ts'; export const page = <p>{1 as number}</p>;",
  'src-main/shell/tray.ts': "import 'electron'; import '../host/instance-lock.ts';",
  'src-main/host/instance-lock.ts': "import 'better-sqlite3';",
  'src-main/daemon/compose.ts': "import './api/http.ts';",
  'src-main/daemon/api/http.ts': "import '../store/db.ts';",
  'src-main/daemon/store/db.ts': "import 'better-sqlite3'; import '../../../src-shared/contract.ts';",
};

test('imports that go down the layers pass', () => {
  expect(cruise(LAWFUL)).toEqual({ status: 0, broken: [] });
});

test('each kind of violation fails, and is named', () => {
  const { status, broken } = cruise({
    ...LAWFUL,
    'src-main/base/upward-type.ts': "import type { T as Row } from '../daemon/store/db.ts'; export type R = Row;",
    'src-main/daemon/api/upward.ts': "await import('../compose.ts');",
    'src-main/base/chicken.ts': "import './egg.ts';",
    'src-main/base/egg.ts': "import './chicken.ts';",
    'src-main/base/broken.ts': "import './absent.ts';",
    'src-main/cli/desktop.ts': "import 'electron';",
    'src-main/cli/stray.ts': "import '../misc/helper.ts';",
    'src-main/cli/view.ts': "import '../../src-renderer/page.tsx';",
    'src-main/misc/helper.ts': '',
    'src-main/daemon/capture/sql.ts': "import 'better-sqlite3';",
    'src-main/daemon/capture/upward-part.ts': "import '../watcher/tick.ts'; import '../store/watcher/watches.ts';",
    'src-main/daemon/watcher/tick.ts': '',
    'src-main/daemon/store/watcher/watches.ts': '',
    'src-renderer/reach.tsx': "import '../src-main/daemon/api/http.ts';",
    'src-shared/files.ts': "import 'node:fs';",
  });

  expect(status).not.toBe(0);
  expect(broken.sort()).toEqual([
    'electron-only-in-shell src-main/cli/desktop.ts',
    'every-file-has-a-layer src-main/cli/stray.ts',
    'imports-go-down src-main/base/upward-type.ts',
    'imports-go-down src-main/daemon/api/upward.ts',
    'imports-go-down src-main/daemon/capture/upward-part.ts',
    'imports-resolve src-main/base/broken.ts',
    'main-imports-only-shared src-main/cli/view.ts',
    'no-cycles src-main/base/chicken.ts',
    'queries-go-down src-main/daemon/capture/upward-part.ts',
    'renderer-imports-only-shared src-renderer/reach.tsx',
    'shared-stands-alone src-shared/files.ts',
    'sqlite-only-in-store src-main/daemon/capture/sql.ts',
  ]);
});
