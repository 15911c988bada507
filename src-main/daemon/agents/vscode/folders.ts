// Where VS Code, and the editors that are built on it, keep their data.
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse as parseWithComments } from 'jsonc-parser';
import { orNothing, readJsonObject, readTextIfExists } from '../../../base/files.ts';
import { type Environment, userHome } from '../../../base/paths.ts';
import { fieldsOf, listOf, textOf } from '../values.ts';

/** The folder in which each editor has one of its own. */
export function applicationData(env: Environment): string {
  const home = userHome(env);
  const byPlatform: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, 'Library', 'Application Support'),
    win32: env.APPDATA || join(home, 'AppData', 'Roaming'),
  };
  return byPlatform[process.platform] ?? (env.XDG_CONFIG_HOME || join(home, '.config'));
}

/** Those of the stable edition, of Insiders, and of the server that a remote window runs. */
export function dataFolders(env: Environment): string[] {
  const base = applicationData(env);
  return [join(base, 'Code'), join(base, 'Code - Insiders'), join(userHome(env), '.vscode-server', 'data')];
}

/** A URI is stored as text or in parts. Other schemes than `file` name places on other machines, and give nothing. */
export function pathOfUri(uri: unknown): string | undefined {
  const { scheme, fsPath, path } = fieldsOf(uri);
  const isText = typeof uri === 'string';
  if (!isText && scheme !== 'file') return undefined;
  const spelled = isText ? orNothing(() => fileURLToPath(uri)) : (fsPath ?? path);
  // In a URI, a Windows path is "/c:/shop".
  return textOf(spelled)?.replace(/^\/(?=[a-z]:\/)/i, '');
}

/** The folder that was open in the window whose data is in `storage`, or the first of several. */
export function workspaceOf(storage: string): string | undefined {
  const { folder, workspace } = readJsonObject(join(storage, 'workspace.json')) ?? {};
  const file = pathOfUri(workspace);
  if (!file) return pathOfUri(folder);
  const settings = fieldsOf(parseWithComments(orNothing(() => readTextIfExists(file)) ?? ''));
  const { path, uri } = fieldsOf(listOf(settings.folders)[0]);
  return typeof path === 'string' ? resolve(dirname(file), path) : pathOfUri(uri);
}
