import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import { errorCode } from '../../../base/files.ts';
import { closeWithoutCheckpoint, DamagedError, FAILED_CHECK, findDamage, isDamage, markDamaged } from './damage.ts';
import { type Db, isWriteLocked } from './database.ts';

export type Trouble = { file: string } & ({ kind: 'damaged'; finding: string } | { kind: 'locked' });

/** Learns from failures which databases are damaged or locked. A damaged one is not touched again. */
export interface Health {
  /** `heldData` says whether the file is known to have had something in it. */
  open(file: string, connect: () => Db, heldData: () => boolean): Db;
  /** Reads the whole database, and throws if it is damaged. */
  verify(db: Db): void;
  /** Records damage that another connection has found. */
  condemn(file: string, finding: string): void;
  /** Lets `empty` answer for a damaged file until `endStandIn`, so that the daemon's parts can be built. */
  standIn(file: string, empty: Db): Db;
  endStandIn(): void;
  isDamaged(file: string): boolean;
  refuseIfDamaged(file: string): void;
  /** The databases that are damaged, or still locked when tried again. */
  troubles(): Trouble[];
  /** Called a moment after damage is found, outside any transaction. */
  onDamage(listener: () => void): void;
  forget(file: string): void;
}

export function createHealth(): Health {
  const damaged = new Map<string, string>();
  const locked = new Set<string>();
  const listeners: (() => void)[] = [];
  let standingIn: string | null = null;

  function condemn(file: string, finding: string): DamagedError {
    damaged.set(file, finding);
    markDamaged(file);
    queueMicrotask(() => {
      for (const listener of listeners) listener();
    });
    return new DamagedError(file, finding);
  }

  function refuseIfDamaged(file: string): void {
    const finding = damaged.get(file);
    if (finding !== undefined) throw new DamagedError(file, finding);
  }

  function attempt<Result>(file: string, work: () => Result): Result {
    if (file !== standingIn) refuseIfDamaged(file);
    try {
      return work();
    } catch (error) {
      const cause = error instanceof HyphaError ? error.cause : error;
      if (isDamage(cause)) throw condemn(file, errorMessage(cause));
      if (errorCode(cause)?.startsWith('SQLITE_BUSY')) locked.add(file);
      throw error;
    }
  }

  function watched(file: string, db: Db): Db {
    return {
      ...db,
      get: (sql, ...params) => attempt(file, () => db.get(sql, ...params)),
      all: (sql, ...params) => attempt(file, () => db.all(sql, ...params)),
      run: (sql, ...params) => attempt(file, () => db.run(sql, ...params)),
      transaction: (work) => attempt(file, () => db.transaction(work)),
      vacuum: () => attempt(file, db.vacuum),
      close: () => (damaged.has(file) ? closeWithoutCheckpoint(db) : db.close()),
    };
  }

  return {
    open: (file, connect, heldData) =>
      attempt(file, () => {
        const finding = findDamage(file, heldData);
        if (finding !== null) throw condemn(file, finding);
        return watched(file, connect());
      }),
    verify(db) {
      const verdict = db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
      if (verdict !== 'ok') throw condemn(db.file, FAILED_CHECK);
    },
    condemn,
    standIn(file, empty) {
      standingIn = file;
      return { ...watched(file, empty), file, close: empty.close };
    },
    endStandIn() {
      standingIn = null;
    },
    isDamaged: (file) => damaged.has(file),
    refuseIfDamaged,
    troubles() {
      for (const file of locked) if (damaged.has(file) || !isWriteLocked(file)) locked.delete(file);
      return [
        ...[...damaged].map(([file, finding]) => ({ kind: 'damaged' as const, file, finding })),
        ...[...locked].map((file) => ({ kind: 'locked' as const, file })),
      ];
    },
    onDamage: (listener) => void listeners.push(listener),
    forget: (file) => void damaged.delete(file),
  };
}
