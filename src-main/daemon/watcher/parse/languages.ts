import { posix } from 'node:path';
import { ECMASCRIPT } from './syntax/ecmascript.ts';
import { GO } from './syntax/go.ts';
import { JAVA } from './syntax/java.ts';
import { PYTHON } from './syntax/python.ts';
import { RUST } from './syntax/rust.ts';
import type { Syntax } from './syntax/syntax.ts';

/** Each language's syntax, by the name of its grammar. scripts/lib/bundle.js ships these. */
export const SYNTAXES = {
  typescript: ECMASCRIPT,
  tsx: ECMASCRIPT,
  javascript: ECMASCRIPT,
  python: PYTHON,
  go: GO,
  rust: RUST,
  java: JAVA,
} satisfies Record<string, Syntax>;
export type GrammarName = keyof typeof SYNTAXES;

const EXTENSIONS = {
  typescript: 'ts tsx mts cts',
  javascript: 'js jsx mjs cjs',
  python: 'py pyi',
  go: 'go',
  rust: 'rs',
  java: 'java',
  c: 'c h',
  cpp: 'cc cpp cxx hh hpp',
  csharp: 'cs',
  css: 'css scss less',
  dart: 'dart',
  elixir: 'ex exs',
  html: 'html htm',
  json: 'json jsonc',
  kotlin: 'kt kts',
  lua: 'lua',
  markdown: 'md mdx',
  php: 'php',
  ruby: 'rb',
  scala: 'scala',
  shell: 'sh bash zsh',
  sql: 'sql',
  svelte: 'svelte',
  swift: 'swift',
  toml: 'toml',
  vue: 'vue',
  xml: 'xml',
  yaml: 'yaml yml',
};

const LANGUAGES = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, list]) => list.split(' ').map((one) => [`.${one}`, language])),
);

export function languageOf(path: string): string | null {
  return LANGUAGES.get(posix.extname(path).toLowerCase()) ?? null;
}

export function grammarOf(path: string): GrammarName | undefined {
  const name = path.toLowerCase().endsWith('.tsx') ? 'tsx' : languageOf(path);
  return name && name in SYNTAXES ? (name as GrammarName) : undefined;
}
