// Checks what `sync add` was given, against the other links and at the target, before anything is saved.

import { randomBytes } from 'node:crypto';
import { sep } from 'node:path';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import { DEFAULT_CHOICES, linkFlag, linkTitle, type SyncChoices } from '../../../../src-shared/operations/sync.ts';
import { type LinkRow, linkOfGrove, listLinks } from '../../store/sync/links.ts';
import type { ExchangeContext } from '../context.ts';
import { type Key, makeKey, parseKey } from '../records/key.ts';
import { isPostgresUrl, splitPassword } from '../targets/postgres/address.ts';
import { TargetError } from '../targets/target.ts';
import { openTarget } from './open-link.ts';
import { lostLinks, readSecrets, type Secrets } from './secrets.ts';

export function choicesOf(given: Partial<SyncChoices>, before: SyncChoices = DEFAULT_CHOICES): SyncChoices {
  const { share = before.share, fixes = before.fixes, imported = before.imported } = given;
  return { share, fixes, imported };
}

const isSameGrove = (key: Key, secrets: Secrets | undefined): boolean =>
  secrets !== undefined && parseKey(secrets.key).salt.equals(key.salt);

/** The secrets once `key` is the one that seals. */
export function withKey(secrets: Secrets, key: Key): Secrets {
  if (key.text === secrets.key) return secrets;
  if (!isSameGrove(key, secrets)) {
    throw new HyphaError(
      'invalid_input',
      'This key is for another grove. To join that one, first stop syncing this one.',
    );
  }
  if (secrets.earlier.includes(key.secret)) {
    throw new HyphaError('invalid_input', 'This key has been replaced, and this machine has a later one.');
  }
  return { ...secrets, key: key.text, earlier: [...new Set([...secrets.earlier, parseKey(secrets.key).secret])] };
}

function addressOf(
  { paths }: ExchangeContext,
  { target, password }: ParsedInput<'sync_add'>,
): { address: string; password?: string } {
  if (isPostgresUrl(target)) {
    const login = splitPassword(target);
    return { address: login.url, password: password ?? login.password ?? undefined };
  }
  if (password) throw new HyphaError('invalid_input', 'A folder takes no password.');
  if (`${target}${sep}`.startsWith(`${paths.home}${sep}`)) {
    throw new HyphaError(
      'invalid_input',
      "The folder is in Hypha's home, which no other machine may share. Choose another.",
    );
  }
  return { address: target };
}

function secretsFor(context: ExchangeContext, existing: LinkRow | undefined, given: string | undefined): Secrets {
  const { paths, store } = context;
  const key = given === undefined ? undefined : parseKey(given);
  const kept = existing && readSecrets(paths, existing.id);
  if (kept) return key ? withKey(kept, key) : kept;
  if (!key && existing) throw new HyphaError('invalid_input', 'This machine has lost its key. Give it with --key.');
  for (const other of listLinks(store.state)) {
    if (!key || !isSameGrove(key, readSecrets(paths, other.id))) continue;
    throw new HyphaError('conflict', `${linkTitle(other.grove)} already syncs with this key. Each needs its own.`);
  }
  return { key: (key ?? makeKey()).text, earlier: [] };
}

/** The link and the secrets to save. Throws unless the target holds the grove by the end. */
export async function setUpLink(
  context: ExchangeContext,
  grove: string,
  input: ParsedInput<'sync_add'>,
): Promise<{ row: LinkRow; secrets: Secrets }> {
  const existing = linkOfGrove(context.store.state, grove);
  const { address, password } = addressOf(context, input);
  const isSameTarget = existing?.target === address;
  const known = secretsFor(context, existing, input.key);
  // A stored password is never offered to another server.
  const secrets = { ...known, password: password ?? (isSameTarget ? known.password : undefined) };

  const target = await openTarget(context, address, secrets);
  try {
    if (!existing && !input.key) await target.create();
    await target.heads().catch((error) => {
      if (!existing || !(error instanceof TargetError) || error.fault !== 'unknown_grove') throw error;
      // The target has lost the grove, and the machines will send their past again.
      if (isSameTarget) return target.create();
      const linked = `${linkTitle(grove)} already syncs through ${existing.target}.`;
      throw new HyphaError(
        'conflict',
        `${linked} To begin elsewhere, first run \`hypha sync remove ${linkFlag(grove)}\`.`,
      );
    });
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    throw new HyphaError('conflict', `Nothing was changed. ${error.message} ${error.remedy}`, { cause: error });
  } finally {
    await target.close();
  }
  const lost = lostLinks(context).find((id) => isSameGrove(parseKey(secrets.key), readSecrets(context.paths, id)));
  const id = existing?.id ?? lost ?? randomBytes(8).toString('hex');
  return { row: { id, grove, target: address, ...choicesOf(input, existing) }, secrets };
}
