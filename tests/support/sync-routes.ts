// How a machine reaches its target. It is cut off from the others except while the test holds its route open.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { dirname, join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFile } from './home.ts';

export interface Route {
  /** What the machine gives to `sync add`. */
  target: string;
  open(): void;
  /** Lets only part through. */
  openBadly(choice: number): void;
  close(): void;
}

const PACKETS_OF_A_ROUND = 80;

type Files = Map<string, Buffer>;

const isSame = (a?: Buffer, b?: Buffer) => (a && b ? a.equals(b) : a === b);

/** Its daemon is running, so a file may be renamed between the listing and the reading. Then it looks again. */
function filesIn(folder: string): Files {
  try {
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map(({ parentPath, name }) => join(parentPath, name));
    return new Map(paths.map((path) => [relative(folder, path), readFileSync(path)]));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return filesIn(folder);
    throw error;
  }
}

function put(files: Files, path: string, bytes: Buffer | undefined): void {
  if (bytes) files.set(path, bytes);
  else files.delete(path);
}

/** A service such as Dropbox. Each machine has its own copy of the folder. */
export function createMirror() {
  const service: Files = new Map();
  let conflicts = 0;

  return function addCopy(folder: string): Route {
    mkdirSync(folder, { recursive: true });
    /** The copy's files as this last saw or left them. */
    const seen: Files = new Map();
    /** The service's files when they were last fetched. */
    const fetched: Files = new Map();

    function upload(): void {
      const present = filesIn(folder);
      for (const path of new Set([...present.keys(), ...seen.keys()])) {
        const [mine, theirs] = [present.get(path), service.get(path)];
        if (isSame(mine, seen.get(path))) continue;
        if (theirs && !isSame(theirs, fetched.get(path)) && !isSame(theirs, mine)) {
          service.set(path.replace(/(\.\w+)?$/, `.sync-conflict-${++conflicts}$1`), theirs);
        }
        for (const files of [service, seen, fetched]) put(files, path, mine);
      }
    }

    function download(arriving: (bytes: Buffer, index: number) => Buffer | undefined): void {
      const changed = [...new Set([...service.keys(), ...seen.keys()])].filter(
        (path) => !isSame(service.get(path), seen.get(path)),
      );
      for (const [index, path] of changed.entries()) {
        const whole = service.get(path);
        const bytes = whole && arriving(whole, index);
        if (whole && !bytes) continue;
        const file = join(folder, path);
        if (bytes) {
          mkdirSync(dirname(file), { recursive: true });
          renameSync(writeFile(`${folder}.arriving`, bytes), file);
        } else rmSync(file, { force: true });
        put(seen, path, bytes);
        put(fetched, path, whole);
      }
    }

    return {
      target: folder,
      open() {
        upload();
        download((bytes) => bytes);
      },
      // Of the files that are due, a third arrive whole, a third in part and a third not yet.
      openBadly(choice) {
        upload();
        download((bytes, index) => [bytes, bytes.subarray(0, bytes.length / 2), undefined][(index + choice) % 3]);
      },
      close: upload,
    };
  };
}

/** A machine's own way to the test's PostgreSQL server. */
export async function relayTo(url: string): Promise<Route> {
  const address = new URL(url);
  const server = { host: address.hostname, port: Number(address.port) };
  const sockets = new Set<Socket>();
  let packetsLeft = 0;

  function close(): void {
    packetsLeft = 0;
    for (const socket of sockets) socket.destroy();
  }

  function forward(from: Socket, to: Socket): void {
    sockets.add(from.setNoDelay());
    from.on('data', (bytes) => (packetsLeft-- > 0 ? to.write(bytes) : close()));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      to.destroy();
    });
  }

  const relay = createServer((near) => {
    if (packetsLeft <= 0) return void near.destroy();
    const far = connect(server);
    forward(near, far);
    forward(far, near);
  });
  await once(relay.listen(0, server.host), 'listening');
  onTestFinished(() => {
    close();
    relay.close();
  });
  address.port = String((relay.address() as AddressInfo).port);
  return {
    target: address.href,
    open() {
      packetsLeft = Number.POSITIVE_INFINITY;
    },
    // It breaks somewhere in a round, such as between a commit and its acknowledgement.
    openBadly(choice) {
      packetsLeft = choice % PACKETS_OF_A_ROUND;
    },
    close,
  };
}
