import { readFileSync, statSync } from 'node:fs';
import type { Provider } from '../../src-shared/settings.ts';
import { errorCode, isMissing } from './files.ts';
import { type Environment, expandHome, userHome } from './paths.ts';
import { decodeText } from './text.ts';

const OPEN_TO_OTHERS = 0o077;
// Shorter runs of a key may be ordinary words, and give little of it away.
const TELLING_LENGTH = 12;
const HIDDEN = '[key]';

function readPrivately(file: string): string {
  try {
    if (process.platform === 'win32' || !(statSync(file).mode & OPEN_TO_OTHERS)) return decodeText(readFileSync(file));
  } catch (error) {
    throw new Error(`its key file ${file} ${isMissing(error) ? 'is missing' : `cannot be read (${errorCode(error)})`}`);
  }
  throw new Error(`other users can read ${file}; run chmod 600 on it`);
}

export function isWellFormedKey(key: string): boolean {
  return /^[!-~]+$/.test(key);
}

/** Undefined for a provider that names no key. Read for each request, so a new key needs no restart. */
export function readKey({ api_key_env, api_key_file }: Provider, env: Environment): string | undefined {
  const file = api_key_file && expandHome(api_key_file, userHome(env));
  const key = (api_key_env ? (env[api_key_env] ?? '') : file && readPrivately(file))?.trim();
  if (key === undefined || isWellFormedKey(key)) return key;
  if (key) throw new Error('its key holds a space or a character that no key has');
  throw new Error(api_key_env ? `${api_key_env} is not set in Hypha's environment` : `its key file ${file} is empty`);
}

/** Local servers take placeholders such as "ollama", which a model may well say for reasons of its own. */
export function mayBeSecret(key: string | undefined): boolean {
  return key !== undefined && key.length >= TELLING_LENGTH;
}

/** For a server's complaint, which may quote the key whole, cut short or escaped. */
export function withoutKey(text: string, key: string | undefined): string {
  if (!key) return text;
  const pieces = Array.from(key.slice(TELLING_LENGTH - 1), (_, start) => key.slice(start, start + TELLING_LENGTH));
  return text
    .replaceAll(key, HIDDEN)
    .replace(/\S+/g, (word) => (pieces.some((piece) => word.includes(piece)) ? HIDDEN : word));
}
