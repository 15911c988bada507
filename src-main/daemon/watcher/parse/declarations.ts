import { posix } from 'node:path';
import { type ParseError, parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import type { Declaration } from '../../store/watcher/canopy.ts';

const TSCONFIG = /^[tj]sconfig.*\.json$/;

const tsconfig = z.object({
  extends: z.union([z.string().transform((one) => [one]), z.array(z.string())]).catch([]),
  compilerOptions: z
    .object({ baseUrl: z.string().optional(), paths: z.record(z.string(), z.array(z.string())).optional() })
    .catch({}),
});
export type Tsconfig = z.output<typeof tsconfig>;

const npmPackage = z.object({
  name: z.string(),
  exports: z.unknown().optional(),
  source: z.string().optional().catch(undefined),
  main: z.string().optional().catch(undefined),
});
export type NpmPackage = z.output<typeof npmPackage>;

const declared = (name: string, detail: unknown = null): Declaration => ({ name, detail: JSON.stringify(detail) });

export function isManifest(path: string): boolean {
  const file = posix.basename(path);
  return ['go.mod', 'Cargo.toml', 'package.json'].includes(file) || TSCONFIG.test(file);
}

const goModule = (text: string): string | undefined => /^[ \t]*module[ \t]+"?([^\s"]+)/m.exec(text)?.[1];

function isToml(text: string): boolean {
  try {
    parseToml(text, { integersAsBigInt: 'asNeeded' });
    return true;
  } catch {
    return false;
  }
}

/** An empty manifest is not malformed: it is a common way to mark a folder. */
export function isMalformedManifest(path: string, text: string): boolean {
  if (!isManifest(path)) return false;
  if (path.endsWith('.mod')) return !goModule(text) && text.replace(/\/\/.*/g, '').trim() !== '';
  if (path.endsWith('.toml')) return !isToml(text);
  const errors: ParseError[] = [];
  parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  return errors.length > 0;
}

/** The names under which other files' imports can reach this file or its folder, as far as they can be read. */
export function manifestDeclarations(path: string, text: string): Declaration[] {
  const file = posix.basename(path);
  if (file === 'go.mod') {
    const module = goModule(text);
    return module ? [declared(`go:${module}`)] : [];
  }
  if (file === 'Cargo.toml') {
    const sections = text.split(/^(?=\[)/m);
    const crate = ['[lib]', '[package]']
      .map((header) => sections.find((section) => section.startsWith(header)) ?? '')
      .flatMap((section) => /^[ \t]*name[ \t]*=[ \t]*["']([\w-]+)/m.exec(section)?.[1] ?? [])[0];
    return crate ? [declared(`crate:${crate.replaceAll('-', '_')}`)] : [];
  }
  if (file === 'package.json') {
    const { data } = npmPackage.safeParse(parseJson(text));
    return data ? [declared(`npm:${data.name}`, data)] : [];
  }
  const data = TSCONFIG.test(file) ? tsconfig.safeParse(parseJson(text)).data : undefined;
  const affectsImports = data && data.extends.length + Object.keys(data.compilerOptions).length > 0;
  return affectsImports ? [declared(`tsconfig:${path}`, data)] : [];
}

export function javaDeclarations(path: string, tokens: string[]): Declaration[] {
  if (tokens[0] !== 'package') return [];
  const name = tokens.slice(1, tokens.indexOf(';')).join('');
  return [declared(`java:${name}.${posix.parse(path).name}`), declared(`java:${name}.*`)];
}
