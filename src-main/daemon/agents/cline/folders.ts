import { isAbsolute, join } from 'node:path';
import { type Environment, userHome } from '../../../base/paths.ts';
import { applicationData, dataFolders } from '../vscode/folders.ts';

const EXTENSION_STORAGE = join('User', 'globalStorage', 'saoudrizwan.claude-dev');
/** Editors that run VS Code's extensions, and keep their data beside its own. */
const OTHER_EDITORS = ['Cursor', 'Windsurf', 'VSCodium'];

/** A relative variable names no one place. */
export function givenPath(value: string | undefined): string | undefined {
  return value && isAbsolute(value) ? value : undefined;
}

export function dataFolder(env: Environment, settingsFolder: string): string {
  return givenPath(env.CLINE_DATA_DIR) ?? join(settingsFolder, 'data');
}

/** `sessions` is today's store, and `tasks` the older one. */
export function storeFolders(env: Environment): string[] {
  const usual = join(userHome(env), '.cline');
  const data = [dataFolder(env, givenPath(env.CLINE_DIR) ?? usual), join(usual, 'data')];
  const editors = [...dataFolders(env), ...OTHER_EDITORS.map((name) => join(applicationData(env), name))];
  const folders = [
    givenPath(env.CLINE_SESSION_DATA_DIR) ?? [],
    data.map((folder) => join(folder, 'sessions')),
    [...data, ...editors.map((editor) => join(editor, EXTENSION_STORAGE))].map((folder) => join(folder, 'tasks')),
  ];
  return [...new Set(folders.flat())];
}
