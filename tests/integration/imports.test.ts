import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { openStore } from '../../src-main/daemon/store/store.ts';
import { deleteEntry, fingerprintOf, saveEntry, saveOutline } from '../../src-main/daemon/store/watcher/canopy.ts';
import { linkImports } from '../../src-main/daemon/watcher/imports/link.ts';
import { outlineOf } from '../../src-main/daemon/watcher/parse/outline.ts';
import { FakeClock } from '../support/clock.ts';

/** Null deletes a file. */
type Files = Record<string, string | null>;

function openTrees() {
  const store = openStore(resolvePaths(process.env), new FakeClock());
  onTestFinished(() => store.close());
  const grove = store.withGrove('default', (lent) => lent);
  grove.run("INSERT INTO projects (id, name, root) VALUES ('p', 'shop', '/shop')");
  let trees = 0;
  return () => {
    const tree = { projectId: 'p', worktree: `/shop-${trees++}` };
    return {
      async tick(files: Files) {
        const changes = [];
        for (const [path, after] of Object.entries(files)) {
          const before = fingerprintOf(grove, tree, path)?.hash ?? null;
          if (before === after) continue;
          changes.push({ path, before, after });
          if (after === null) {
            deleteEntry(grove, tree, path);
            continue;
          }
          const outline = await outlineOf(path, after);
          const content = { ...outline, hash: after, size: 0, unparsed: null, stamp: null };
          saveOutline(grove, saveEntry(grove, tree, path, content, ''), outline);
        }
        linkImports(grove, tree, changes);
      },
      links: () =>
        grove
          .all<{ link: string }>(
            `SELECT path || ' ' || specifier || ' ' || coalesce(target, '-') AS link
             FROM canopy_imports JOIN canopy_entries ON id = entry_id WHERE worktree = ?`,
            tree.worktree,
          )
          .map(({ link }) => link)
          .sort(),
    };
  };
}

const importing = (...specifiers: string[]) => specifiers.map((one) => `import '${one}';`).join('\n');
const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));

interface Case {
  files: Record<string, string>;
  links: string[];
  /** Other contents and rival files, for the property test. */
  variants: Record<string, string>;
}

const CASES: Record<string, Case> = {
  'relative paths': {
    files: {
      'src/a.ts': importing(
        './b.js',
        './c',
        './c/',
        '..',
        './d.service',
        './e.svg?raw',
        './types',
        '../../out',
        'react',
      ),
      ...empty(
        'src/b.ts',
        'src/c.tsx',
        'src/c/index.js',
        'index.ts',
        'src/d.service.ts',
        'src/e.svg',
        'src/types.d.ts',
      ),
    },
    links: [
      ...['./b.js src/b.ts', './c src/c.tsx', './c/ src/c/index.js', '.. index.ts', './d.service src/d.service.ts'],
      ...['./e.svg?raw src/e.svg', './types src/types.d.ts', '../../out -', 'react -'],
    ].map((link) => `src/a.ts ${link}`),
    variants: empty('src/b.js', 'src/c.ts', 'src/types.ts', 'index.js'),
  },
  'aliases and workspaces': {
    files: {
      'tsconfig.shared.json':
        '\ufeff{ // Ours\r\n"compilerOptions": { "paths": { "@/*": ["./lib/*"], "@/x": ["./lib/y"], } } }',
      'app/tsconfig.json': '{ "extends": "../tsconfig.shared" }',
      'app/src/a.ts': importing('@/x', '@/z', '@shop/ui', '@shop/ui/button'),
      'ui/package.json':
        '{ "name": "@shop/ui", "exports": { ".": "./dist/index.js", "./*": { "import": "./parts/*.js" } } }',
      ...empty('lib/y.ts', 'lib/z.ts', 'ui/src/index.ts', 'ui/parts/button.ts'),
    },
    links: ['@/x lib/y.ts', '@/z lib/z.ts', '@shop/ui ui/src/index.ts', '@shop/ui/button ui/parts/button.ts'].map(
      (link) => `app/src/a.ts ${link}`,
    ),
    variants: {
      'tsconfig.json': '{ "compilerOptions": { "baseUrl": "lib", "paths": { "@/*": ["z"] } } }',
      'tsconfig.shared.json': '{ "extends": "./app/tsconfig.json" }',
      'app/tsconfig.json': '{ broken',
      'ui/package.json': '{ "name": "other" }',
      'app/package.json': '{ "name": "@shop/ui", "main": "../lib/y.js" }',
    },
  },
  Python: {
    files: {
      'src/shop/cart.py': 'import json\nfrom . import tax, VERSION\nfrom .tax import rate\nfrom ..top import *',
      'tests/test_cart.py': 'import shop\nimport helpers\nfrom shop.cart import Cart',
      ...empty('src/shop/__init__.py', 'src/shop/tax.py', 'src/shop/json.py', 'src/top.py', 'tests/helpers.py'),
    },
    links: [
      ...[
        'json -',
        '.tax src/shop/tax.py',
        '.VERSION src/shop/__init__.py',
        '.tax.rate src/shop/tax.py',
        '..top.* src/top.py',
      ].map((link) => `src/shop/cart.py ${link}`),
      ...['shop src/shop/__init__.py', 'helpers tests/helpers.py', 'shop.cart.Cart src/shop/cart.py'].map(
        (link) => `tests/test_cart.py ${link}`,
      ),
    ],
    variants: empty('shop.py', 'tests/__init__.py', 'src/shop/tax/__init__.py', 'tests/shop/cart.py'),
  },
  Go: {
    files: {
      'api/go.mod': '// Ours\r\nmodule example.com/shop\r\n',
      'api/main.go': 'package main\nimport ("fmt"; "example.com/shop/tax")',
      ...empty('api/tax/a.go', 'api/tax/z.go', 'api/tax/a_test.go', 'api/tax/eu/b.go'),
    },
    links: ['fmt -', 'example.com/shop/tax api/tax/a.go', 'example.com/shop/tax api/tax/z.go'].map(
      (link) => `api/main.go ${link}`,
    ),
    variants: { 'api/go.mod': 'module other', 'api/tax/eu/go.mod': 'module example.com/shop/tax' },
  },
  Rust: {
    files: {
      'Cargo.toml': '[package]\nname = "my-shop"',
      'src/lib.rs': 'mod cart; mod tax; use std::io;',
      'src/cart.rs': 'mod line; use crate::{tax::Rate, Error};',
      'src/cart/line.rs': 'use super::Cart; use super::super::tax;',
      'tests/buy.rs': 'mod common; use my_shop::cart::Cart;',
      ...empty('src/tax/mod.rs', 'tests/common/mod.rs'),
    },
    links: [
      ...['src/lib.rs self::cart src/cart.rs', 'src/lib.rs self::tax src/tax/mod.rs', 'src/lib.rs std::io -'],
      ...[
        'src/cart.rs self::line src/cart/line.rs',
        'src/cart.rs crate::tax::Rate src/tax/mod.rs',
        'src/cart.rs crate::Error src/lib.rs',
      ],
      ...['src/cart/line.rs super::Cart src/cart.rs', 'src/cart/line.rs super::super::tax src/tax/mod.rs'],
      ...['tests/buy.rs self::common tests/common/mod.rs', 'tests/buy.rs my_shop::cart::Cart src/cart.rs'],
    ],
    variants: { 'Cargo.toml': '[package]\nname = "other"', ...empty('src/tax.rs', 'src/main.rs') },
  },
  Java: {
    files: {
      'app/App.java': 'import shop.Cart; import static shop.Cart.Line.of; import shop.tax.*; import java.util.List;',
      'core/Cart.java': '/* Ours */ package shop;',
      'core/Rate.java': 'package shop.tax;',
    },
    links: [
      'shop.Cart core/Cart.java',
      'shop.Cart.Line.of core/Cart.java',
      'shop.tax.* core/Rate.java',
      'java.util.List -',
    ].map((link) => `app/App.java ${link}`),
    variants: { 'app/Cart.java': 'package shop;', 'core/Cart.java': 'package shop.tax;', 'core/Rate.java': '' },
  },
};

test.each(Object.entries(CASES))('imports are resolved: %s', async (_name, { files, links }) => {
  const tree = openTrees()();
  await tree.tick(files);
  expect(tree.links()).toEqual(links.toSorted());
});

test.each(Object.entries(CASES))(
  'any order of ticks ends as a fresh scan does: %s',
  async (_name, { files, variants }) => {
    const newTree = openTrees();
    const writes = [...Object.entries(files), ...Object.entries(variants)];
    const step = fc.constantFrom<[string, string | null]>(
      ...writes,
      ...writes.map(([path]): [string, null] => [path, null]),
    );
    const ticks = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 10 });
    const firstScan = fc.shuffledSubarray(Object.entries(files), { minLength: Object.keys(files).length });
    const property = fc.asyncProperty(firstScan, ticks, async (first, later) => {
      const [tree, fresh] = [newTree(), newTree()];
      for (const tick of [...first.map((one) => [one]), ...later]) await tree.tick(Object.fromEntries(tick));
      await fresh.tick(Object.fromEntries([...first, ...later.flat()]));
      expect(tree.links()).toEqual(fresh.links());
    });
    await fc.assert(property, { seed: 7, numRuns: 60 });
  },
);
