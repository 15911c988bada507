import { hash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { readJsonObject, readTextIfExists } from '../../../base/files.ts';
import { fieldsOf } from '../values.ts';

// <home>/.gemini/tmp/<project>/chats/session-….jsonl, and a subagent's in chats/<session id>/.

/** The project's folder under `tmp`. Null for a file that is not where the client put it. */
export function projectFolderOf(path: string): string | null {
  const chats = [dirname(path), dirname(dirname(path))].find((folder) => basename(folder) === 'chats');
  return chats ? dirname(chats) : null;
}

/** A subagent's file has an id of its own, and only its folder names the session. */
export function parentOf(path: string): string | undefined {
  return basename(dirname(dirname(path))) === 'chats' ? basename(dirname(path)) : undefined;
}

export function projectRootOf(path: string): string | undefined {
  const folder = projectFolderOf(path);
  return folder ? rootOfProjectFolder(folder) : undefined;
}

export function rootOfProjectFolder(folder: string): string | undefined {
  return readTextIfExists(join(folder, '.project_root'))?.trim() || registeredRoot(folder);
}

/** Older versions name the folder by the root's hash, and newer ones by a slug. */
function registeredRoot(folder: string): string | undefined {
  const name = basename(folder);
  const projects = fieldsOf(readJsonObject(join(folder, '..', '..', 'projects.json'))?.projects);
  return Object.keys(projects).find((root) => projects[root] === name || hash('sha256', root) === name);
}
