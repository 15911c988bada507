import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Node, Parser, Tree } from '@vscode/tree-sitter-wasm';
import type { Declaration } from '../../store/watcher/canopy.ts';
import { isMalformedManifest, javaDeclarations, manifestDeclarations } from './declarations.ts';
import type { GrammarName } from './languages.ts';
import { grammarOf, languageOf, SYNTAXES } from './languages.ts';
import { type CodeSymbol, shapeOf, symbolsOf } from './symbols.ts';
import type { Role, Syntax } from './syntax/syntax.ts';
import { type Landmark, tokenize } from './tokens.ts';

// Ten times what the largest file that is parsed should take. Recovery from errors can take minutes.
const LONGEST_PARSE_MS = 5000;

// WebAssembly cannot be unloaded, so what a thread has loaded stays for the thread's life.
const parsers = new Map<GrammarName, Promise<Parser>>();
let runtime: ReturnType<typeof loadRuntime> | undefined;

/** The build puts the WebAssembly files beside the bundle. Run from source, they are in their package. */
function wasmFile(name: string): string {
  const bundled = join(import.meta.dirname, name);
  return existsSync(bundled)
    ? bundled
    : createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/${name}`);
}

async function loadRuntime(): Promise<typeof import('@vscode/tree-sitter-wasm')> {
  const { default: treeSitter } = await import('@vscode/tree-sitter-wasm');
  await treeSitter.Parser.init({ locateFile: wasmFile });
  return treeSitter;
}

async function loadParser(grammar: GrammarName): Promise<Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  return new Parser().setLanguage(await Language.load(wasmFile(`tree-sitter-${grammar}.wasm`)));
}

function parserFor(grammar: GrammarName): Promise<Parser> {
  const parser = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, parser);
  return parser;
}

/** Null if it takes too long. The caller deletes the tree. */
function parseInTime(parser: Parser, text: string): Tree | null {
  const deadline = performance.now() + LONGEST_PARSE_MS;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  // Without a reset, the next parse would resume the one that timed out.
  if (!tree) parser.reset();
  return tree;
}

export interface Outline {
  language: string | null;
  /** A hash of the whole file's tokens, which a reformat does not change. */
  shapeHash: string;
  symbols: CodeSymbol[];
  /** As written in the file, with one for each name of a list. */
  imports: string[];
  /** Only for a file that declares a package, a module or aliases. */
  declarations?: Declaration[];
  /** Set if the parser gave up, or a manifest has a syntax error. */
  unparsed?: 'slow' | 'malformed';
}

function landmarksOf(root: Node, { roles }: Syntax): Landmark[] {
  const roleOf = new Map(Object.entries(roles).flatMap(([role, types]) => types.map((type) => [type, role as Role])));
  return root.descendantsOfType([...roleOf.keys()]).flatMap((node) => {
    // A keyword can share its name with a kind of node, as TypeScript's `string` does.
    const role = node?.isNamed && roleOf.get(node.type);
    return node && role ? { node, role } : [];
  });
}

function plainOutline(path: string, text: string): Outline {
  return { language: languageOf(path), shapeHash: shapeOf([text.replace(/\s+/g, '')]), symbols: [], imports: [] };
}

/** Runs on the job thread. A file in no known language has no symbols, and a syntax error is no failure. */
export async function outlineOf(path: string, content: string): Promise<Outline> {
  const text = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const grammar = grammarOf(path);
  if (!grammar) {
    const unparsed = isMalformedManifest(path, text) ? 'malformed' : undefined;
    return { ...plainOutline(path, text), declarations: manifestDeclarations(path, text), unparsed };
  }

  const tree = parseInTime(await parserFor(grammar), text);
  if (!tree) return { ...plainOutline(path, text), unparsed: 'slow' };
  try {
    const syntax = SYNTAXES[grammar];
    const landmarks = landmarksOf(tree.rootNode, syntax);
    const tokens = tokenize(text, landmarks, syntax);
    const importNodes = landmarks.filter(({ role }) => role === 'import').map(({ node }) => node);
    return {
      language: languageOf(path),
      shapeHash: shapeOf(tokens.texts),
      symbols: symbolsOf(tree.rootNode, syntax, tokens),
      imports: [...new Set(syntax.imports(importNodes, tokens.texts))].filter(Boolean),
      declarations: grammar === 'java' ? javaDeclarations(path, tokens.texts) : [],
    };
  } finally {
    tree.delete();
  }
}
