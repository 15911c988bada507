import PQueue from 'p-queue';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { StorageLock } from '../../projects/storage-lock.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import { type Entry, listEntries, removeEntry } from '../../store/db/journal.ts';
import type { UpkeepContext } from '../context.ts';
import { finishGrovePurge, finishPurge, type PurgeOutcome } from '../purge/steps.ts';
import { wipe, wipeGrove } from '../wiping.ts';
import { eraseSteps, mergeSteps, moveSteps } from './steps.ts';

/** Carries out the changes that are written in the journal, one at a time. */
export interface Journal {
  /** Runs `begin` in its turn, and finishes the entries that it adds. Rejects if one of them fails. */
  change<Result>(begin: () => Result): Promise<Result>;
  /** Runs `begin` in its turn, and leaves the entries that it adds to `resume`. */
  defer(begin: () => void): Promise<void>;
  /** Finishes what a kill or a failure left. An entry that fails raises an alert and stops no other. */
  resume(): Promise<void>;
  close(): Promise<void>;
}

const NOUNS: Record<Entry['kind'], string> = {
  move: 'move',
  merge: 'merge',
  erase: 'deletion',
  wipe: 'deletion',
  rename: 'rename',
  purge: 'purge',
  'purge-grove': 'purge',
  'purge-backups': 'purge of the backups',
};

export function createJournal(
  context: UpkeepContext,
  gate: StorageLock,
  onPurged: (outcome: PurgeOutcome) => void,
): Journal {
  const { store, config, alerts, log, events } = context;
  const queue = new PQueue({ concurrency: 1 });
  let closed = false;

  async function renameInSettings(from: string, to: string): Promise<void> {
    for (const [index, rule] of config.current().projects.rules.entries()) {
      if (rule.grove === from) await config.set(`projects.rules.${index}.grove`, to);
    }
    const open = config.current().mcp.open_groves.map((name) => (name === from ? to : name));
    if (config.current().mcp.open_groves.includes(from)) await config.set('mcp.open_groves', open);
  }

  async function carryOut(entry: Entry): Promise<void> {
    if (entry.kind === 'purge' || entry.kind === 'purge-backups') return onPurged(await finishPurge(context, entry));
    if (entry.kind === 'rename') {
      // Opening the grove renames its folder, if a kill came before that.
      store.withGrove(entry.target, () => {});
      return renameInSettings(entry.grove, entry.target);
    }
    if (entry.kind === 'purge-grove') return finishGrovePurge(context, entry.grove);
    if (entry.kind === 'wipe') return wipeGrove(context, entry.grove);
    const steps =
      entry.kind === 'move'
        ? moveSteps(context, entry.grove, entry.project_id)
        : entry.kind === 'merge'
          ? mergeSteps(context, entry)
          : eraseSteps(context, entry);
    while (!(await gate.alone(() => steps.next())).done) {
      await letHooksThrough();
      if (closed) throw new Error('Hypha is stopping.');
    }
    // A later deletion would not reach what a move has left behind.
    if (entry.kind !== 'merge') await wipeGrove(context, entry.grove);
    if (entry.kind === 'erase') await wipe(context, store.state.file);
  }

  /** Resolves to what went wrong, if anything did. */
  async function finish(entry: Entry): Promise<string | null> {
    const { id, kind, grove, project_id } = entry;
    const key = `${kind}:${grove}:${project_id}`;
    try {
      await carryOut(entry);
      removeEntry(store.state, id);
      // The journal's own entries named the purged project's folder.
      if (kind === 'purge-backups') await wipe(context, store.state.file);
      alerts.resolve('change_unfinished', key);
      log.info('projects.changed', { change: kind, grove, project_id });
      events.changed('projects', 'sessions', 'deletions');
      return null;
    } catch (error) {
      const message = `A ${NOUNS[kind]}${grove && ` in the "${grove}" grove`} is unfinished. ${errorMessage(error)}`;
      const suggestedAction = 'Nothing is lost. It is taken up again on every tick and at the next start.';
      if (!closed) alerts.raise({ kind: 'change_unfinished', key, message, suggestedAction });
      return `${message} ${suggestedAction}`;
    }
  }

  async function finishEach(entries: Entry[]): Promise<string[]> {
    const failures: (string | null)[] = [];
    for (const entry of entries) failures.push(await finish(entry));
    return failures.filter((failure) => failure !== null);
  }

  return {
    change: (begin) =>
      queue.add(async () => {
        await finishEach(listEntries(store.state));
        const { result, added } = await gate.alone(() => {
          // Alerts that were saved any later would bring back what the change removes.
          alerts.flush();
          const earlier = listEntries(store.state).length;
          return { result: begin(), added: listEntries(store.state).slice(earlier) };
        });
        const [failure] = await finishEach(added);
        if (failure) throw new HyphaError('unavailable', failure);
        return result;
      }),
    defer: (begin) => queue.add(() => gate.alone(begin)),
    resume: () => queue.add(async () => void (closed || (await finishEach(listEntries(store.state))))),
    async close() {
      closed = true;
      await queue.onIdle();
    },
  };
}
