// Memories that a model keeps in Markdown files, whose shape nothing guarantees.
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../src-shared/limits.ts';
import { isMissing, listFolder, orNothing, readWithin } from '../../../base/files.ts';
import { decodeText, findUndecoded } from '../../../base/text.ts';
import { timeOf } from '../values.ts';
import type { FoundMemory, StoreContents } from './found-memory.ts';

export interface MarkdownFile {
  path: string;
  text: string;
  modifiedAt: string;
}

/** A bullet or a paragraph, with the lists and code that belong to it. */
export interface Note {
  text: string;
  line: number;
  /** The headings that it is under, by depth: index 0 holds the `#` heading. */
  headings: (Heading | undefined)[];
}

/** An object, so that two headings with the same words stay apart. */
interface Heading {
  text: string;
}

type LineKind = 'bullet' | 'step' | 'prose';

/** A note whose end has not been seen. */
interface Draft extends Omit<Note, 'text'> {
  kind: LineKind;
  indent: number;
  lines: string[];
  /** The kind of list that it has taken in. */
  list?: LineKind;
}

export const INDEX = 'MEMORY.md';

const HEADING = /^ ?(#{1,6})\s+(\S.*)/;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const RULE = /^([-*_=])\s?\1\s?\1[-*_=\s]*$/;
const ITEM = /^\s*(?:([-*+])|\d+[.)])(?:\s+|$)/;
const COMMENT = /^<!--[\s\S]*?(-->|(?![\s\S]))/gm;
const GENERATED_BLOCK = /<claude-mem-context>[\s\S]*?(<\/claude-mem-context>|$)/g;
const FRONT_MATTER = /^\s*---[ \t]*\n(?=[\w-]+:)([\s\S]*?)\n---[ \t]*(?:\n|$)/;
const FIELD = /^[ \t]*(\w+):(.*)$/gm;
/** A line that only leads to another file of the folder. */
const INDEX_ENTRY = /^(see )?[*`]*(\[[^\]\n]*\]\([^):\n]+\.md\)|[\w.-]+\.md[*`]*($|:| [-–—] | for ))/i;

const TOPIC_TYPES = new Map<string | undefined, FoundMemory['type']>([
  ['user', 'wisdom'],
  ['feedback', 'wisdom'],
]);

/** A file that cannot be read is a problem, and stops no other. Of memories with one key, the first is kept. */
export function readMarkdownFiles(paths: string[], read: (file: MarkdownFile) => FoundMemory[]): StoreContents {
  const memories = new Map<string, FoundMemory>();
  const problems: StoreContents['problems'] = [];
  for (const path of paths) {
    try {
      for (const memory of read(loadMarkdown(path))) if (!memories.has(memory.key)) memories.set(memory.key, memory);
    } catch (error) {
      if (!isMissing(error)) problems.push({ path, message: errorMessage(error) });
    }
  }
  return { memories: [...memories.values()], sensitive: 0, problems };
}

function loadMarkdown(path: string): MarkdownFile {
  const stats = statSync(path);
  // Reading a pipe would never end.
  if (!stats.isFile()) throw new Error('It is not a file.');
  const text = decodeText(readWithin(LIMITS.memoryFile, path)).replace(/\r\n?/g, '\n');
  // A character that cannot be decoded is marked where it stands, and is no reason to lose the rest.
  if (text.includes('\0')) throw new Error(`It is not text: ${findUndecoded(text)?.cause}.`);
  return { path, text: text.replace(GENERATED_BLOCK, blankLines), modifiedAt: stats.mtime.toISOString() };
}

/** As many empty lines, so that later lines keep their numbers. */
function blankLines(text: string): string {
  return text.replace(/[^\n]+/g, '');
}

/** Goes line by line: building a syntax tree takes seconds, and hundreds of megabytes, for a large `MEMORY.md`. */
export function splitNotes(markdown: string): Note[] {
  const drafts: Draft[] = [];
  let headings: Note['headings'] = [];
  let open: Draft | undefined;
  let fence: string | undefined;

  const lines = markdown.replace(FRONT_MATTER, blankLines).replace(COMMENT, blankLines).split('\n');
  for (const [index, raw] of lines.entries()) {
    const line = raw.trimEnd();
    const [, marks, title = ''] = HEADING.exec(line) ?? [];
    const item = ITEM.exec(line);
    if (fence || line === '') {
      open?.lines.push(line);
      if (fence && line.trimStart().startsWith(fence)) fence = undefined;
    } else if (marks) {
      headings = [...Array.from({ length: marks.length - 1 }, (_, depth) => headings[depth]), { text: title }];
      open = undefined;
    } else if (RULE.test(line)) {
      open = undefined;
    } else {
      fence = FENCE.exec(line)?.[1];
      const kind = item ? (item[1] ? 'bullet' : 'step') : 'prose';
      const indent = line.search(/\S/);
      if (open && (fence || indent > open.indent + 1)) open.lines.push(line);
      else if (open && continues(open, kind)) {
        open.lines.push(line);
        if (kind !== 'prose') open.list = kind;
      } else {
        const first = kind === 'bullet' ? line.slice(item?.[0].length) : line;
        open = { kind, indent, lines: [first], line: index + 1, headings, list: kind === 'step' ? kind : undefined };
        drafts.push(open);
      }
    }
  }
  return drafts
    .map(({ lines, line, headings }) => ({ text: lines.join('\n').trim(), line, headings }))
    .filter(({ text }) => text !== '');
}

/** Numbered steps make sense only together, and a list only with the sentence that leads into it. */
function continues({ kind, list, lines }: Draft, next: LineKind): boolean {
  if (next === 'prose') return lines.at(-1) !== '';
  if (list) return list === next;
  return kind === 'prose' && /:\*{0,2}$/.test(lines.findLast(Boolean) ?? '');
}

/** For a memory that has no name or id. Wrapping its lines anew does not change it. */
export function keyOfText(...parts: string[]): string {
  return hash('sha256', parts.join('\0').replace(/\s+/g, ' ')).slice(0, 32);
}

/** A note out of its file makes sense only with its `topic`, which is usually the heading above it. */
export function memoryOfNote(file: MarkdownFile, { text, line }: Note, topic: string | undefined): FoundMemory {
  return {
    key: keyOfText(text),
    text: topic ? `${topic}: ${text}` : text,
    written: text,
    type: 'discovery',
    at: file.modifiedAt,
    files: [],
    personal: false,
    routine: false,
    path: file.path,
    line,
  };
}

/** The nearest heading below the file's title. */
function topicOf({ headings }: Note): string | undefined {
  return headings.slice(1).at(-1)?.text;
}

/** The paths in a folder that may hold stores. None if it cannot be listed. */
export function entriesOf(folder: string): string[] {
  return (orNothing(() => listFolder(folder)) ?? []).sort().map((name) => join(folder, name));
}

/** The Markdown files directly in a folder. One that cannot be listed gives its index, so that reading tells why. */
function markdownIn(folder: string): string[] {
  try {
    return listFolder(folder)
      .filter((name) => /^[^.].*\.md$/.test(name))
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [join(folder, INDEX)];
  }
}

/** A folder with `MEMORY.md` for an index, in which each other file is one memory. The index may hold notes too. */
export function readIndexedFolder(path: string, place: Pick<FoundMemory, 'folder' | 'personal'>): StoreContents {
  // Agents name the folder above `memory` for its project, which is then all that the user can be asked about.
  const isNamed = !place.folder && basename(path) === 'memory';
  const projectName = isNamed ? basename(dirname(path)).replace(/^-+/, '') : undefined;
  return readMarkdownFiles(markdownIn(path), (file) => {
    const name = basename(file.path);
    const memories = name === INDEX ? looseNotes(file) : topicMemories(file, name);
    return memories.map((memory) => ({
      ...memory,
      ...place,
      projectName,
      personal: memory.personal || place.personal,
    }));
  });
}

function looseNotes(file: MarkdownFile): FoundMemory[] {
  return splitNotes(file.text)
    .filter(({ text }) => !INDEX_ENTRY.test(text))
    .map((note) => memoryOfNote(file, note, topicOf(note)));
}

function topicMemories(file: MarkdownFile, name: string): FoundMemory[] {
  const fields = frontMatter(file.text);
  const rest = file.text.replace(FRONT_MATTER, blankLines);
  const body = rest.trim();
  const description = fields.get('description');
  const facts = {
    type: TOPIC_TYPES.get(fields.get('type')) ?? 'discovery',
    personal: fields.get('type') === 'user',
    at: timeOf(fields.get('modified')) ?? file.modifiedAt,
    sessionId: fields.get('originSessionId'),
  };
  const text = description && !body.includes(description) ? `${description}\n\n${body}`.trim() : body;
  if (text.length > LIMITS.spore.most) return looseNotes(file).map((memory) => ({ ...memory, ...facts }));
  if (text === '') return [];
  const line = rest.slice(0, rest.indexOf(body)).split('\n').length;
  return [{ ...memoryOfNote(file, { text: body, line, headings: [] }, undefined), ...facts, key: name, text }];
}

/**
 * The one-line fields, at any depth: later versions put `type` under `metadata`. No YAML parser reads them, since a
 * model writes descriptions with bare colons and backticks, which one would refuse.
 */
function frontMatter(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [, key = '', raw = ''] of (FRONT_MATTER.exec(text)?.[1] ?? '').matchAll(FIELD)) {
    const value = raw.trim().replace(/^(["'])(.*)\1$/, (_, _quote, inner: string) => inner.replaceAll('\\"', '"'));
    if (!/^([>|][+-]?)?$/.test(value)) fields.set(key, value);
  }
  return fields;
}
