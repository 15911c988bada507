import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import type { Input } from '../../src-shared/operations/index.ts';
import type { FakeClock } from './clock.ts';
import { clone, machine } from './exchange.ts';
import { inHome } from './home.ts';

type Choices = Omit<Input<'sync_add'>, 'target'>;

/** An empty folder to sync through. */
export function sharedFolder(name = 'shared'): string {
  mkdirSync(inHome(name), { recursive: true });
  return inHome(name);
}

/**
 * A daemon with a home of its own, and its own clone of the project that all these machines share.
 * After `close()`, the same name starts the same machine again.
 */
export async function syncMachine(name: string, clock?: FakeClock) {
  const checkout = `${name}/shop`;
  const root = existsSync(inHome(checkout)) ? inHome(checkout) : clone(checkout);
  const daemon = await machine(name, clock);
  const { call } = daemon;

  return {
    ...daemon,
    name,
    root,
    /** Returns the key. With `choices.key`, it joins. */
    link: async (target: string, choices: Choices = {}) =>
      (await call('sync_add', { target, name, machine: name, ...choices })).key,
    sync: () => call('sync_now', {}),
    /** Of its first link. */
    status: async () => (await call('sync', {})).links[0],
    remember: (text: string, more: Partial<Input<'remember'>> = {}) =>
      call('remember', { text, ...(more.personal ? {} : { project: root }), ...more }),
    /** The texts of a grove's active spores, sorted. */
    memories: (grove?: string) =>
      daemon.column("SELECT content FROM spores WHERE status = 'active' ORDER BY content", grove) as string[],
    /** This machine's id for the spore with that text. */
    idOf(text: string, grove?: string): number {
      const spore = daemon.sql('SELECT id, content FROM spores', grove).find(({ content }) => content === text);
      if (!spore) throw new Error(`${name} has no spore that says "${text}"`);
      return spore.id as number;
    },
  };
}

export type SyncMachine = Awaited<ReturnType<typeof syncMachine>>;

/** Machines that sync through one new folder. The first made the key. */
export async function linkedMachines(names: string[], choices: Choices = {}) {
  const folder = sharedFolder();
  const machines: SyncMachine[] = [];
  let key: string | undefined;
  for (const name of names) {
    const joining = await syncMachine(name);
    key = await joining.link(folder, { ...choices, key });
    machines.push(joining);
  }
  return { machines, folder, key: key as string };
}

// A purge takes the most: it is sent, each writer sends cleaned records and erases, and those are read.
const MOST_ROUNDS = 10;

/** Syncs each in turn until none has anything to send or fetch. Throws if they keep answering each other. */
export async function settle(...machines: Pick<SyncMachine, 'sync'>[]): Promise<void> {
  // A machine may have sent by itself since the others last looked, so one quiet round proves nothing.
  let quietRounds = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    let records = 0;
    for (const { sync } of machines) {
      const { sent, received } = await sync();
      records += sent + received;
    }
    quietRounds = records === 0 ? quietRounds + 1 : 0;
    if (quietRounds === 2) return;
  }
  throw new Error(`The machines were still sending after ${MOST_ROUNDS} rounds`);
}

export async function pair() {
  const { machines, ...rest } = await linkedMachines(['laptop', 'desktop']);
  const [laptop, desktop] = machines as [SyncMachine, SyncMachine];
  await settle(laptop, desktop);
  return { laptop, desktop, ...rest };
}

export const alertsOf = async (machine: SyncMachine) =>
  (await machine.alerts()).filter(({ kind }) => kind.startsWith('sync'));
export const streamOf = (machine: SyncMachine) => machine.column('SELECT stream FROM sync_position')[0] as string;

export function replaceFolder(folder: string, copy: string) {
  rmSync(folder, { recursive: true });
  cpSync(copy, folder, { recursive: true });
}
