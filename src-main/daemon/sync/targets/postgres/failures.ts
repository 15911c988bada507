// Turns what the driver, the network and the server throw into a fault with its remedy.

import { DatabaseError } from 'pg';
import { errorCode } from '../../../../base/files.ts';
import { networkCause } from '../../../../base/provider-http.ts';
import { TargetError, type TargetFault } from '../target.ts';
import type { Address } from './address.ts';

type Diagnosis = [fault: TargetFault, happened: string, remedy: string];

export const GIVE_PASSWORD = 'Run `hypha sync add` again with the right role and password.';
export const FIND_GROVE =
  'Check the URL and the key. If the database was lost, restore it, or have an admin run the same `hypha sync add` again.';

const UNREACHABLE: Diagnosis = [
  'unreachable',
  'cannot be reached',
  'Check that the server is running and that this machine can reach it. Changes wait here until then.',
];
const UNTRUSTED: Diagnosis = [
  'untrusted',
  'cannot be trusted',
  'Give the server a TLS certificate for its host name. If your own authority signed it, add ?sslrootcert=FILE to the URL. ' +
    'On a network that you trust, sslmode=no-verify skips the check and sslmode=disable goes without TLS.',
];
const UNKNOWN_LOGIN: Diagnosis = [
  'refused',
  'asks for a kind of login that Hypha lacks, such as Kerberos',
  'Ask its administrator to let this role log in with a password or a certificate (pg_hba.conf).',
];
const REFUSED: Diagnosis = ['refused', 'refused a request', "Show this message to the server's administrator."];

/** By SQLSTATE. The first that matches counts. */
const SERVER_ERRORS: [RegExp, Diagnosis][] = [
  [/^28P01/, ['refused', 'refused the login', GIVE_PASSWORD]],
  [/^28/, ['refused', 'refused the login', 'Ask its administrator to let this role log in from here (pg_hba.conf).']],
  [/^3D000/, ['refused', 'has no such database', 'Check the URL, or make the database with `createdb`.']],
  [/^(3F000|42P01)/, ['unknown_grove', 'has no tables of Hypha', FIND_GROVE]],
  [
    /^42501/,
    [
      'refused',
      'refused this role',
      "Ask its administrator for the right. Setting up the first grove takes CREATE on the database, as the database's owner has.",
    ],
  ],
  [/^25006/, ['refused', 'is read-only', 'Use the primary server, or ask its administrator to allow writing.']],
  [/^53300/, ['full', 'has no connection to spare', 'Raise max_connections. Each awake machine holds one per grove.']],
  [/^53/, ['full', 'is full', 'Free some space on the server. Changes wait here until then.']],
  [/^(08|40|57)/, UNREACHABLE],
];

function diagnose(error: unknown): Diagnosis {
  if (!(error instanceof DatabaseError)) {
    if (networkCause(error).startsWith('Unknown authentication')) return UNKNOWN_LOGIN;
    const isTls = /CERT|SIGNATURE|ISSUER|SSL|TLS|^INVALID_(CA|PURPOSE)$/.test(errorCode(error) ?? networkCause(error));
    return isTls ? UNTRUSTED : UNREACHABLE;
  }
  const code = error.code ?? '';
  if (code === '23505' && error.table === 'records')
    return ['taken', "holds a different end of this machine's stream", 'Hypha begins a new stream by itself.'];
  return SERVER_ERRORS.find(([pattern]) => pattern.test(code))?.[1] ?? REFUSED;
}

export const serverName = ({ host, port, database }: Address): string => `PostgreSQL at ${host}:${port}/${database}`;

export function toTargetError(error: unknown, address: Address): TargetError {
  if (error instanceof TargetError) return error;
  const [fault, happened, remedy] = diagnose(error);
  return new TargetError(fault, `${serverName(address)} ${happened}: ${networkCause(error)}.`, remedy, {
    cause: error,
  });
}
