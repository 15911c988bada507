// One `MEMORY.md` for all projects, in blocks that a model rewrites. The folder's other files are derived from it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing, readBytes } from '../../../base/files.ts';
import { decodeText } from '../../../base/text.ts';
import { historyFolders } from '../discovery.ts';
import { type FoundMemory, type MemoryFormat, unknownVersion } from '../memories/found-memory.ts';
import {
  INDEX,
  keyOfText,
  type MarkdownFile,
  memoryOfNote,
  type Note,
  readMarkdownFiles,
  splitNotes,
} from '../memories/markdown.ts';
import { timeOf } from '../values.ts';
import { installer } from './installer.ts';

/** A session that a block was drawn from. */
interface Rollout {
  task: string;
  folder?: string;
  at?: string;
  sessionId?: string;
}

const SUMMARY = 'memory_summary.md';
const KNOWN_VERSION = 'v1';
const GROUP = /^Task Group:/i;
const TASK = /^Task (\d+)/i;
const CITATION = / ?\[Tasks? \d[^\]\n]{0,60}\]/gi;
const ABSOLUTE_PATH = /^(\/|[A-Za-z]:[/\\]|\\\\)/;
const SECTION_TYPES: [RegExp, FoundMemory['type']][] = [
  [/^User preferences/i, 'wisdom'],
  [/^Failures/i, 'gotcha'],
];

export const memories: MemoryFormat = {
  // The second folder is of a format that Hypha cannot read. It is listed so that the user is told.
  stores: (env) =>
    ['memories', 'memories_v2']
      .flatMap((name) => historyFolders(installer, env, name))
      .filter((path) => existsSync(join(path, INDEX)) || (path.endsWith('_v2') && existsSync(join(path, SUMMARY))))
      .map((path) => ({ path, loadedBy: 'codex' })),
  read({ path }) {
    const version = path.endsWith('_v2') ? 'v2' : versionOf(join(path, SUMMARY));
    if (version !== KNOWN_VERSION) throw unknownVersion(`it is ${version}, and Hypha reads ${KNOWN_VERSION}`);
    return readMarkdownFiles([join(path, INDEX)], readGroups);
  },
};

/** The summary's first line. Versions from before there was one wrote the same blocks. */
function versionOf(summary: string): string {
  return /^v\d+(?=\s|$)/.exec(orNothing(() => decodeText(readBytes(summary, 32))) ?? '')?.[0] ?? KNOWN_VERSION;
}

function readGroups(file: MarkdownFile): FoundMemory[] {
  const notes = splitNotes(file.text);
  const groups = [...Map.groupBy(notes, ({ headings }) => headings[0])].filter(([title]) =>
    GROUP.test(title?.text ?? ''),
  );
  // With nothing to remember, Codex writes a sentence that says so.
  if (groups.length === 0 && notes.length > 1) throw unknownVersion('it has no "# Task Group:" heading');
  return groups.flatMap(([, group]) => readGroup(file, group));
}

function readGroup(file: MarkdownFile, notes: Note[]): FoundMemory[] {
  const sectionOf = ({ headings }: Note): string => headings[1]?.text ?? '';
  const header = notes.filter((note) => sectionOf(note) === '').map(({ text }) => text);
  const groupFolder = folderIn(header.join('\n'));
  const rollouts = notes
    .flatMap((note) => {
      const task = TASK.exec(sectionOf(note))?.[1];
      return task && note.text.includes('=') ? [rolloutOf(task, note.text)] : [];
    })
    .sort((a, b) => (b.at ?? '').localeCompare(a.at ?? ''));

  return notes
    .filter((note) => sectionOf(note) !== '' && !TASK.test(sectionOf(note)))
    .map((note) => {
      const tasks: string[] = note.text.match(CITATION)?.join().match(/\d+/g) ?? [];
      const latest = rollouts.find(({ task }) => tasks.includes(task)) ?? rollouts[0];
      const folder = latest?.folder ?? groupFolder;
      const text = note.text.replace(CITATION, '').trim();
      return {
        ...memoryOfNote(file, note, undefined),
        // Tasks are numbered anew whenever a block is rewritten.
        key: keyOfText(folder ?? '', text),
        text,
        type: SECTION_TYPES.find(([section]) => section.test(sectionOf(note)))?.[1] ?? 'discovery',
        at: latest?.at ?? file.modifiedAt,
        folder,
        sessionId: latest?.sessionId,
      };
    })
    .filter(({ text }) => text !== '');
}

function rolloutOf(task: string, text: string): Rollout {
  return {
    task,
    folder: folderIn(text),
    at: timeOf(/\bupdated_at=`?([^,)`\n]+)/.exec(text)?.[1]),
    sessionId: /\bthread_id=`?([\w-]+)/.exec(text)?.[1],
  };
}

/** Undefined where the model wrote prose in place of a path. */
function folderIn(text: string): string | undefined {
  const [, quoted, bare = ''] = /\bcwd=(?:`([^`\n]+)`|([^,;\n]+))/.exec(text) ?? [];
  // A bracket that the path did not open closes the list of fields.
  const path = (quoted ?? (bare.includes('(') ? bare : bare.replace(/\).*/, ''))).trim().replace(/^\\\\\?\\/, '');
  return ABSOLUTE_PATH.test(path) ? path : undefined;
}
