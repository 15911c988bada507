import { hash, randomBytes } from 'node:crypto';
import type { Role } from '../../../src-shared/operations/define.ts';
import { type Clock, DAY, MINUTE, toIso } from '../../base/clock.ts';
import { readTextIfExists, writeFileAtomic } from '../../base/files.ts';
import type { Paths } from '../../base/paths.ts';
import { isBrowserToken, saveBrowserToken } from '../store/api/browser-tokens.ts';
import { DamagedError } from '../store/db/damage.ts';
import type { Db } from '../store/db/database.ts';

export interface Auth {
  /** Administers, and lasts as long as this daemon. */
  adminToken: string;
  roleOf(token: string): Role | null;
  /** A code that signs one browser in, once. */
  issueSignInCode(): string;
  /** The browser's own token, which outlives restarts. Null for a code that is unknown, used or expired. */
  redeem(code: string): string | null;
}

// Time enough to copy a link from a terminal on another machine.
const CODE_LIFE_MS = 15 * MINUTE;
const BROWSER_TOKEN_LIFE_MS = 30 * DAY;

const newToken = (): string => randomBytes(32).toString('hex');
/** Tokens are compared by their hashes, so the time that it takes tells nothing about them. */
const digest = (token: string): string => hash('sha256', token);

function ensureHookToken(file: string): string {
  const saved = readTextIfExists(file)?.trim();
  if (saved) return saved;
  const token = newToken();
  writeFileAtomic(file, `${token}\n`);
  return token;
}

export function createAuth(paths: Paths, state: Db, clock: Clock): Auth {
  const adminToken = newToken();
  const roles = new Map<string, Role>([
    [digest(adminToken), 'admin'],
    [digest(ensureHookToken(paths.hookToken)), 'agent'],
  ]);
  const codeExpiry = new Map<string, number>();

  function isSavedToken(key: string): boolean {
    try {
      return isBrowserToken(state, key, toIso(clock.now()));
    } catch (error) {
      // The browser is then asked to sign in again, which works.
      if (error instanceof DamagedError) return false;
      throw error;
    }
  }

  return {
    adminToken,
    roleOf(token) {
      const key = digest(token);
      return roles.get(key) ?? (isSavedToken(key) ? 'admin' : null);
    },
    issueSignInCode() {
      const code = randomBytes(18).toString('base64url');
      codeExpiry.set(digest(code), clock.now() + CODE_LIFE_MS);
      return code;
    },
    redeem(code) {
      const now = clock.now();
      const expiry = codeExpiry.get(digest(code)) ?? 0;
      codeExpiry.delete(digest(code));
      if (expiry <= now) return null;
      const token = newToken();
      try {
        saveBrowserToken(state, digest(token), toIso(now), toIso(now + BROWSER_TOKEN_LIFE_MS));
      } catch {
        // The window is where the user learns what is wrong with state.db. This token lasts as long as the daemon.
        roles.set(digest(token), 'admin');
      }
      return token;
    },
  };
}
