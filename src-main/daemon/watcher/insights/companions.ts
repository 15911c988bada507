import { posix } from 'node:path';
import type { Db } from '../../store/db/database.ts';
import { indexedAmong, type TreeRow, testLikeImporters } from '../../store/watcher/insights.ts';

interface Companion {
  path: string;
  found_by: 'name' | 'import';
}

const TEST_FOLDERS = ['test', 'tests', '__tests__', 'spec'];
const TEST_NAME = /(?:[._-](?:test|spec)|(?:^|\/)test_[^/]+|[a-z\d]Tests?)\.\w+$/;
/** A file right in such a folder is a test whatever its name. Deeper ones may be helpers or fixtures. */
const IN_TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__)\/(?!conftest\.|__init__\.)[^/]+$/;
const BELOW_TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__)\//;
/** So many files have these names that only a test beside one, or at the mirror of its path, is its own. */
const COMMON_NAME = /^(?:index|main|mod|lib|types|utils?|__init__)$/;
const SCRIPT = /^\.[cm]?[jt]sx?$/;

const isTest = (path: string): boolean => TEST_NAME.test(path) || IN_TEST_FOLDER.test(path);

function testNames(name: string, ext: string): string[] {
  if (SCRIPT.test(ext)) {
    return [...new Set([ext, '.ts', '.tsx', '.js'])].flatMap((end) => [`${name}.test${end}`, `${name}.spec${end}`]);
  }
  const forms = [`${name}_test`, `test_${name}`, `${name}_spec`, `${name}Test`, `${name}Tests`, `${name}.test`];
  return forms.map((form) => form + ext);
}

/** Where convention would put the file's test. Each is a keyed look-up, whatever the size of the tree. */
function conventionalPaths(path: string): string[] {
  const { dir, name, ext } = posix.parse(path);
  const [, base = '', inner = dir] = /^(.*\/)?(?:src|lib|app)(?:\/|$)(.*)$/.exec(dir) ?? [];
  const folders = TEST_FOLDERS.flatMap((tests) => [
    posix.join(dir, tests),
    posix.join(base, tests, inner),
    ...(COMMON_NAME.test(name) ? [] : [posix.join(base, tests), posix.join(base, tests, 'unit')]),
  ]);
  const maven = dir.replace(/(^|\/)src\/main\//, '$1src/test/');
  const names = testNames(name, ext);
  return [
    ...[...new Set([dir, maven, ...folders])].flatMap((folder) => names.map((test) => posix.join(folder, test))),
    posix.join(dir, '__tests__', name + ext),
    posix.join(base, 'tests', inner, name + ext),
  ];
}

/** The tests that are named after a file, then those that import it. */
export function companionsOf(db: Db, tree: TreeRow, path: string): Companion[] {
  if (TEST_NAME.test(path) || BELOW_TEST_FOLDER.test(path)) return [];
  const named = new Set(indexedAmong(db, tree, conventionalPaths(path)).filter(isTest));
  const importing = testLikeImporters(db, tree, path).filter((test) => isTest(test) && !named.has(test));
  return [
    ...[...named].map((test): Companion => ({ path: test, found_by: 'name' })),
    ...importing.map((test): Companion => ({ path: test, found_by: 'import' })),
  ];
}
