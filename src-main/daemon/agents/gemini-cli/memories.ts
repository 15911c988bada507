// The global context file for what holds everywhere, and a private folder for each project.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { orNothing } from '../../../base/files.ts';
import { historyFolders } from '../discovery.ts';
import type { FoundMemory, MemoryFormat } from '../memories/found-memory.ts';
import {
  entriesOf,
  type MarkdownFile,
  memoryOfNote,
  readIndexedFolder,
  readMarkdownFiles,
  splitNotes,
} from '../memories/markdown.ts';
import { readSettings } from '../settings/file.ts';
import { fieldsOf, textOf } from '../values.ts';
import { installer } from './installer.ts';
import { rootOfProjectFolder } from './layout.ts';

const PROJECT_MEMORY = 'memory';
const ADDED_SECTION = 'Gemini Added Memories';
const INCLUDES_ONLY = /^(@\S+\s*)+$/;

export const memories: MemoryFormat = {
  stores: (env) =>
    historyFolders(installer, env, '')
      .flatMap((home) => [...globalFiles(home), ...projectFolders(home)])
      .map((store) => ({ ...store, loadedBy: 'gemini-cli' })),
  read: ({ path, folder }) =>
    basename(path) === PROJECT_MEMORY
      ? readIndexedFolder(path, { folder, personal: false })
      : readMarkdownFiles([path], personalNotes),
};

function globalFiles(home: string): { path: string }[] {
  const settings = fieldsOf(orNothing(() => parse(readSettings(join(home, 'settings.json')) ?? '')));
  const names = [fieldsOf(settings.context).fileName ?? settings.contextFileName, 'GEMINI.md'].flat();
  return [...new Set(names.flatMap((name) => textOf(name) ?? []))]
    .map((name) => ({ path: join(home, name) }))
    .filter(({ path }) => existsSync(path));
}

function projectFolders(home: string): { path: string; folder?: string }[] {
  return entriesOf(join(home, 'tmp'))
    .filter((project) => existsSync(join(project, PROJECT_MEMORY)))
    .map((project) => ({
      path: join(project, PROJECT_MEMORY),
      folder: orNothing(() => rootOfProjectFolder(project)) ?? undefined,
    }));
}

/** Outside this section, nothing tells what the agent saved from the user's own instructions to it. */
function personalNotes(file: MarkdownFile): FoundMemory[] {
  return splitNotes(file.text)
    .filter(({ headings }) => headings.some((heading) => heading?.text === ADDED_SECTION))
    .filter(({ text }) => !INCLUDES_ONLY.test(text))
    .map((note) => ({ ...memoryOfNote(file, note, undefined), type: 'wisdom', personal: true }));
}
