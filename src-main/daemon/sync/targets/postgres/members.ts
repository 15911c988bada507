// Who may reach a grove at the server. The policies in schema.ts decide; the checks here only explain a refusal.

import { createHash, createHmac, pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { type ClientBase, escapeIdentifier, escapeLiteral } from 'pg';
import { HyphaError } from '../../../../../src-shared/errors.ts';
import type { SyncMember } from '../../../../../src-shared/operations/sync-members.ts';
import { TargetError } from '../target.ts';
import { type Login, urlFor } from './address.ts';
import type { Connection } from './connection.ts';
import { channelOf } from './schema.ts';

export interface Members {
  list(): Promise<SyncMember[]>;
  /** Makes the role if the server has none of that name, and only then gives a password. */
  add(member: SyncMember): Promise<Login>;
  remove(role: string): Promise<void>;
}

// PostgreSQL's own default. The password is random, so more would add nothing.
const SCRAM_ITERATIONS = 4096;

/** What the server stores of a password (RFC 5802). Sending only this keeps the password out of the server's log. */
async function scramVerifier(password: string): Promise<string> {
  const salt = randomBytes(16);
  const salted = await promisify(pbkdf2)(password, salt, SCRAM_ITERATIONS, 32, 'sha256');
  const keyFor = (side: string): Buffer => createHmac('sha256', salted).update(`${side} Key`).digest();
  const storedKey = createHash('sha256').update(keyFor('Client')).digest('base64');
  return `SCRAM-SHA-256$${SCRAM_ITERATIONS}:${salt.toString('base64')}$${storedKey}:${keyFor('Server').toString('base64')}`;
}

/** The new role's password, or null if the role was there. */
async function ensureRole(client: ClientBase, role: string): Promise<string | null> {
  const { rows } = await client.query(
    `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1) AS found, rolsuper OR rolcreaterole AS may_create
     FROM pg_roles WHERE rolname = current_user`,
    [role],
  );
  if (rows[0].found) return null;
  if (!rows[0].may_create) {
    const remedy = `Have the server's administrator run \`createuser --pwprompt ${role}\`, then add the member again.`;
    throw new TargetError('refused', `The server has no role ${role}, and yours may not make roles.`, remedy);
  }
  const password = randomBytes(24).toString('hex');
  const verifier = await scramVerifier(password);
  await client.query(`CREATE ROLE ${escapeIdentifier(role)} LOGIN PASSWORD ${escapeLiteral(verifier)}`);
  return password;
}

/** `enter` checks that the user is a member, and gives their role. */
export function createMembers(
  connection: Connection,
  url: string,
  groveId: string,
  enter: () => Promise<string>,
): Members {
  function all(): Promise<SyncMember[]> {
    const sql = 'SELECT role, is_admin AS admin FROM hypha.members WHERE grove = $1 ORDER BY role';
    return connection.query<SyncMember>(sql, [groveId]);
  }

  async function checkMayChange(role: string): Promise<SyncMember[]> {
    const self = await enter();
    const members = await all();
    const admins = members.filter(({ admin }) => admin).map((member) => member.role);
    if (!admins.includes(self))
      throw new HyphaError('forbidden', `Only this grove's admins may change its members: ${admins.join(', ')}.`);
    if (role === self)
      throw new HyphaError('invalid_input', `${role} is your own role, which only another admin may change.`);
    return members;
  }

  /** The member's machines hear of it at once. */
  async function change(client: ClientBase, sql: string, values: unknown[]): Promise<void> {
    await client.query(sql, [groveId, ...values]);
    await client.query(`NOTIFY ${escapeIdentifier(channelOf(groveId))}`);
  }

  return {
    list: () => enter().then(all),
    async add({ role, admin }) {
      await checkMayChange(role);
      return connection.transaction(async (client) => {
        const password = await ensureRole(client, role);
        const sql = `INSERT INTO hypha.members (grove, role, is_admin) VALUES ($1, $2, $3)
          ON CONFLICT (role, grove) DO UPDATE SET is_admin = excluded.is_admin`;
        await change(client, sql, [role, admin]);
        return { url: urlFor(role, url), password };
      });
    },
    async remove(role) {
      const members = await checkMayChange(role);
      if (!members.some((member) => member.role === role))
        throw new HyphaError('not_found', `${role} is not a member of this grove. \`hypha sync members\` lists them.`);
      await connection.transaction((client) =>
        change(client, 'DELETE FROM hypha.members WHERE grove = $1 AND role = $2', [role]),
      );
    },
  };
}
