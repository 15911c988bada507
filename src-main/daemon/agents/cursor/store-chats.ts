// Finds the chats in the editor's store. The global database has nearly all; a workspace's has those of old versions.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, orNothing } from '../../../base/files.ts';
import { isSafeName } from '../../../base/paths.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import type { FoundSession } from '../agent.ts';
import { type Fields, fieldsOf, isFields, isoTime, listOf, textOf } from '../values.ts';
import { pathOfUri, workspaceOf } from '../vscode/folders.ts';
import { openStore, type Store } from './queries.ts';

export const STORE_NAME = 'state.vscdb';
/** Cursor's own folder for a project, which is not the project. */
const OWN_FOLDER = /[/\\]\.cursor[/\\]projects[/\\]/;
// Only a bound on memory: a chat that is forgotten is looked at again.
const REMEMBERED_CHATS = 20_000;

interface Outline extends FoundSession {
  revision: string;
  isUsed: boolean;
  subagents: string[];
}

// The store changes every few seconds and may be gigabytes. Each look is a job of its own, so this has to outlive it.
const outlines = new RecentMap<string, Outline>(REMEMBERED_CHATS);

/** A chat's messages in order: whole in old versions, and otherwise only their ids and types. */
export function headersOf(chat: Fields): Fields[] {
  const lists = [chat.fullConversationHeadersOnly, chat.conversation, chat.bubbles].map(listOf);
  return (lists.find((list) => list.length > 0) ?? []).map(fieldsOf);
}

/** Undefined where Cursor has cleared the message away. */
export function bubbleOf(store: Store, chatId: string, header: Fields): unknown {
  return (
    store.record(`bubbleId:${chatId}:${header.bubbleId}`) ??
    ('text' in header || 'rawText' in header ? header : undefined)
  );
}

export function subagentsOf({ subComposerIds, subagentComposerIds }: Fields): string[] {
  return [...new Set([...listOf(subComposerIds), ...listOf(subagentComposerIds)].flatMap((id) => textOf(id) ?? []))];
}

export function chatOf(store: Store, id: string): unknown {
  return store.record(`composerData:${id}`) ?? oldChats(store).get(id);
}

function oldChats(store: Store): Map<string, Fields> {
  const tabs = listOf(fieldsOf(store.item('workbench.panel.aichat.view.aichat.chatdata')).tabs);
  const chats = [...tabs, ...composersIn(store, 'composer.composerData')].map(fieldsOf);
  const used = chats.filter((chat) => headersOf(chat).length > 0);
  return new Map(used.map((chat) => [textOf(chat.tabId ?? chat.composerId) ?? '', chat]));
}

function composersIn(store: Store, key: string): Fields[] {
  return listOf(fieldsOf(store.item(key)).allComposers).map(fieldsOf);
}

export function storedSessions(path: string): FoundSession[] {
  using store = openStore(path);
  let listedFolders: Map<unknown, string | undefined> | undefined;
  const listedFolder = (id: string): string | undefined => {
    listedFolders ??= foldersOfChats(store, path);
    return listedFolders.get(id);
  };

  const current = store.chats().map(({ id, revision }) => {
    const known = outlines.get(`${path}/${id}`);
    const outline = known?.revision === revision ? known : outlineOf(store, id, revision, listedFolder);
    outlines.set(`${path}/${id}`, outline);
    return outline;
  });
  const revisions = new Map(current.map(({ id, revision }) => [id, revision]));
  const subagents = new Set(current.flatMap((chat) => chat.subagents));
  const sessions = current
    .filter(({ id, isUsed }) => isUsed && !subagents.has(id))
    .map(({ subagents, isUsed: _isUsed, ...session }) => {
      return { ...session, revision: [session.id, ...subagents].map((each) => revisions.get(each)).join() };
    });
  const old = [...oldChats(store)].map(([id, chat]) => {
    const startedAt = isoTime(chat.createdAt ?? chat.lastSendTime);
    return { id, cwd: workspaceOf(dirname(path)), startedAt, revision: String(JSON.stringify(chat).length) };
  });
  return [...sessions, ...old].filter(({ id }) => isSafeName(id));
}

function outlineOf(
  store: Store,
  id: string,
  revision: string,
  listedFolder: (id: string) => string | undefined,
): Outline {
  const stored = store.record(`composerData:${id}`);
  const chat = fieldsOf(stored);
  const [first] = headersOf(chat);
  // A damaged chat counts as used, so that reading it reports the damage.
  const isUsed = first !== undefined || (stored !== undefined && !isFields(stored));
  const bubble = fieldsOf(first && bubbleOf(store, id, first));
  const named = [
    identifiedFolder(chat),
    pathOfUri(listOf(bubble.workspaceUris)[0]),
    textOf(bubble.workspaceProjectDir),
  ];
  const cwd = isUsed ? (named.find((folder) => folder && !OWN_FOLDER.test(folder)) ?? listedFolder(id)) : undefined;
  const folderToCome = !cwd && chat.status === 'generating';
  return { id, cwd, folderToCome, startedAt: isoTime(chat.createdAt), revision, isUsed, subagents: subagentsOf(chat) };
}

function identifiedFolder({ workspaceIdentifier }: Fields): string | undefined {
  return pathOfUri(fieldsOf(workspaceIdentifier).uri);
}

/** By chat id. Newer versions list chats in the global database, and older ones in that of each workspace. */
function foldersOfChats(store: Store, path: string): Map<unknown, string | undefined> {
  const storage = join(path, '../../workspaceStorage');
  const folders = new Map<unknown, string | undefined>();
  for (const name of listFolder(storage)) {
    const file = join(storage, name, STORE_NAME);
    const folder = existsSync(file) && workspaceOf(dirname(file));
    // A workspace's database that cannot be read is reported when it is identified itself.
    if (folder) for (const id of orNothing(() => chatsOfWorkspace(file)) ?? []) folders.set(id, folder);
  }
  for (const header of composersIn(store, 'composer.composerHeaders')) {
    const workspace = basename(textOf(fieldsOf(header.workspaceIdentifier).id) ?? '');
    const folder = identifiedFolder(header) ?? workspaceOf(join(storage, workspace));
    if (folder) folders.set(header.composerId, folder);
  }
  return folders;
}

function chatsOfWorkspace(file: string): unknown[] {
  using store = openStore(file);
  const { allComposers, selectedComposerIds } = fieldsOf(store.item('composer.composerData'));
  return [...listOf(allComposers).map((chat) => fieldsOf(chat).composerId), ...listOf(selectedComposerIds)];
}
