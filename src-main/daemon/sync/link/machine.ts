import { randomBytes } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import * as z from 'zod';
import { LONGEST_NAME } from '../../../../src-shared/operations/sync.ts';
import { orNothing, readJsonObject, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import type { StreamRow } from '../../store/sync/streams.ts';
import { machineOf } from '../records/record.ts';
import type { Sender } from './link.ts';

const place = z.object({ host: z.string(), path: z.string(), inode: z.string() });
const machineFile = z.object({
  id: z.string().regex(/^[0-9a-f]{16}$/),
  name: z.string(),
  /** What its user chose to be called. */
  person: z.string().nullable(),
  place,
});
export type Machine = z.output<typeof machineFile>;
type Place = Machine['place'];

function placeOfHome(home: string): Place {
  return { host: hostname(), path: realpathSync(home), inode: String(statSync(home, { bigint: true }).ino) };
}

/** A host is renamed, or a home moved or restored, one at a time. A copy differs in its inode and in one thing more. */
const isCopy = (was: Place, is: Place): boolean =>
  place.keyof().options.filter((sign) => was[sign] !== is[sign]).length > 1;

/** This machine, with any new names. It takes a new id on first use, and in a copy of the home. */
export function identifyMachine(paths: Paths, names: { name?: string; person?: string } = {}): Machine {
  const here = placeOfHome(paths.home);
  const saved = machineFile.safeParse(readJsonObject(paths.machine)).data;
  const kept = saved && !isCopy(saved.place, here) ? saved : undefined;
  const machine: Machine = {
    id: kept?.id ?? randomBytes(8).toString('hex'),
    name: names.name ?? kept?.name ?? here.host.replace(/\.local$/, ''),
    person: names.person ?? saved?.person ?? null,
    place: here,
  };
  const text = JSON.stringify(machine);
  if (text !== JSON.stringify(saved)) writeFileAtomic(paths.machine, text);
  return machine;
}

/** What this machine's user is called at a target that knows them as `member`. */
export function personOf(machine: Machine, member: string | null): string {
  return machine.person ?? member ?? orNothing(() => userInfo().username) ?? machine.name;
}

/** Of a stream's writer, who goes by its id until its names have been read. */
export function namesOf(row: StreamRow): Pick<Sender, 'machine' | 'machineName' | 'personName'> {
  const machine = machineOf(row.stream);
  const shown = (name?: string | null): string | undefined =>
    name
      ?.replace(/[\s\p{C}]+/gu, ' ')
      .trim()
      .slice(0, LONGEST_NAME);
  const machineName = shown(row.machine_name) || machine;
  // Parentheses after a person's name are for what the server vouches for.
  return {
    machine,
    machineName,
    personName: shown(row.person_name?.replace(/[()]/g, '')) || row.member || machineName,
  };
}
