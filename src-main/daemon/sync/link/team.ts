// Reaches the members of a linked grove. Import it on first use, since it brings PostgreSQL's driver.

import { HyphaError } from '../../../../src-shared/errors.ts';
import { linkTitle } from '../../../../src-shared/operations/sync.ts';
import { parseKey } from '../records/key.ts';
import { createKeyring } from '../records/keyring.ts';
import { isPostgresUrl } from '../targets/postgres/address.ts';
import type { ConnectionContext } from '../targets/postgres/connection.ts';
import type { Members } from '../targets/postgres/members.ts';
import { openPostgres } from '../targets/postgres/postgres.ts';
import { TargetError } from '../targets/target.ts';
import type { Link } from './link.ts';
import type { Secrets } from './secrets.ts';

/** On a connection of its own, so that it never waits for a round. */
export async function withMembers<Result>(
  context: ConnectionContext,
  { link, secrets }: { link: Pick<Link, 'grove' | 'target'>; secrets: Secrets },
  work: (members: Members) => Promise<Result>,
): Promise<Result> {
  if (!isPostgresUrl(link.target)) {
    const message = `${linkTitle(link.grove)} syncs through a folder, which has no members. A team needs PostgreSQL.`;
    throw new HyphaError('conflict', message);
  }
  const { groveId } = createKeyring(parseKey(secrets.key));
  const target = openPostgres({ url: link.target, password: secrets.password ?? null }, groveId, context);
  try {
    return await work(target.members);
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    throw new HyphaError('conflict', `${error.message} ${error.remedy}`, { cause: error });
  } finally {
    await target.close();
  }
}
