import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { HyphaError } from '../../../src-shared/errors.ts';
import { type Environment, userHome } from '../../base/paths.ts';
import { findProgram, installFolders } from '../../base/programs.ts';
import type { Installer } from './installer.ts';

export interface AgentLocation {
  found: boolean;
  /** The settings folders that connect adds to. */
  inUse: string[];
  /** Every settings folder that may hold entries of ours. */
  known: string[];
}

/** `remembered` are the folders that were connected before. */
export function locateAgent(installer: Installer, env: Environment, remembered: string[]): AgentLocation {
  const usual = usualFolder(installer, env);
  const given = givenFolder(installer, env);
  const moved = given && asAgentSpells(installer, given);
  const known = [...new Set([moved ?? usual, ...remembered, usual])];
  const present = known.filter((folder) => existsSync(folder));
  return {
    found: present.length > 0 || isInstalled(installer.executable, env),
    inUse: moved ? [moved] : present.length > 0 ? present : [usual],
    known,
  };
}

/** The agent's settings folder when no variable moves it. */
export function usualFolder(installer: Installer, env: Environment): string {
  return asAgentSpells(installer, join(userHome(env), installer.folder.inHome));
}

/** The folder `name` in the agent's moved and usual folders. */
export function historyFolders(installer: Installer, env: Environment, name: string): string[] {
  const { folder } = installer;
  const moved = folderNamedBy(folder.variable, env).map((path) => resolve(path, folder.below ?? '', name));
  return [...new Set([...moved, join(usualFolder(installer, env), name)])];
}

/** The folder that a variable names, if any. A relative path names no one place, so it gives none. */
export function folderNamedBy(variable: string | undefined, env: Environment): string[] {
  const value = variableValue(variable, env);
  return value && isAbsolute(value) ? [resolve(value)] : [];
}

/** The folder as the agent's variable gives it. Null when its default, not its variable, leads there. */
export function movedTo(installer: Installer, env: Environment, folder: string): string | null {
  const given = givenFolder(installer, env);
  if (given && asAgentSpells(installer, given) === folder) return given;
  return folder === usualFolder(installer, env) ? null : folder;
}

/** Those that exist, or else the first. */
export function presentOrFirst(paths: string[]): string[] {
  const present = paths.filter((path) => existsSync(path));
  return present.length > 0 ? present : paths.slice(0, 1);
}

function asAgentSpells({ folder }: Installer, path: string): string {
  return folder.composed ? path.normalize() : path;
}

function variableValue(variable: string | undefined, env: Environment): string | undefined {
  return variable && env[variable]?.replace(/^~(?=$|[/\\])/, () => userHome(env));
}

function givenFolder({ folder: { variable, below = '' } }: Installer, env: Environment): string | null {
  const value = variableValue(variable, env);
  if (!value) return null;
  // The agent would resolve it anew in each folder that it is started from.
  if (!isAbsolute(value))
    throw new HyphaError('invalid_input', `${variable} must be an absolute path, not "${value}".`);
  return resolve(value, below);
}

function isInstalled(executable: string, env: Environment): boolean {
  return findProgram(executable, installFolders(env)) !== null;
}
