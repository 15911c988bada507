// The memory that other programs keep: what there is, making spores of it, and following an agent's own.

import { HyphaError } from '../../../../src-shared/errors.ts';
import type { MemorySource } from '../../../../src-shared/memory-sources.ts';
import type { SourceReport } from '../../../../src-shared/operations/memories.ts';
import { PERSONAL } from '../../projects/personal.ts';
import type { RecurringJob } from '../../runtime/power/scheduler.ts';
import { letHooksThrough } from '../../runtime/turns.ts';
import * as rows from '../../store/memory/imported.ts';
import { listProjects, type ProjectRow } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import { createFollowing } from './following.ts';
import { type CodeFinder, createCodeFinder } from './named-code.ts';
import { nameToPlace } from './placement.ts';
import type { CleanMemory, ReadStore } from './reading.ts';
import { createReport } from './report.ts';
import { type ImportRun, importStore } from './store-import.ts';

/** The variables of the user's shell that move the stores. */
type Variables = Record<string, string>;

interface ImportRequest {
  sources: MemorySource[];
  env: Variables;
  /** For each name that the user has placed, its project. It is asked for only once the names have been checked. */
  places: Map<string, () => ProjectRow>;
}

export interface ImportedMemories {
  preview(env: Variables): Promise<SourceReport[]>;
  /** Choosing a source is the user's consent to it. An agent's own is followed from then on. */
  import(request: ImportRequest): Promise<SourceReport[]>;
  /** Returns those that were followed. */
  unfollow(sources: MemorySource[]): Promise<MemorySource[]>;
  job: RecurringJob;
  close(): Promise<void>;
}

/** Agents make their folders before they have anything to put in them. */
function isWorthShowing({ followed, memories, retired, sensitive, problems }: SourceReport): boolean {
  return followed || memories + retired + sensitive + problems.length > 0;
}

export function createImportedMemories(context: MemoryContext): ImportedMemories {
  const { jobs, events, hold, log, gate } = context;
  const { state } = context.store;
  const closing = new AbortController();
  let last: Promise<unknown> = Promise.resolve();

  /** Two imports of one store would each take a memory for new. */
  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  }

  async function readStores(env: Variables, sources?: MemorySource[]): Promise<ReadStore[]> {
    hold.refuse();
    const roots = listProjects(state)
      .map(({ root }) => root)
      .filter((root) => root && root !== PERSONAL.root && !gate.whyNotIn({ folder: root }));
    const stores = await jobs.run('findStoresToImport', { env: { ...context.env, ...env }, roots });
    const read: ReadStore[] = [];
    for (const store of stores.filter(({ source }) => sources?.includes(source) ?? true)) {
      const { pages, ...rest } = await jobs.run('readStoreToImport', store);
      const memories: CleanMemory[] = [];
      for (const page of pages) {
        memories.push(...JSON.parse(page));
        await letHooksThrough();
      }
      read.push({ ...rest, store, memories });
    }
    return read;
  }

  async function runThrough(stores: ReadStore[], mode: ImportRun['mode']): Promise<SourceReport[]> {
    const finders = new Map<string, CodeFinder>();
    function codeIn(project: ProjectRow): CodeFinder {
      const finder = finders.get(project.id) ?? createCodeFinder(context, project);
      finders.set(project.id, finder);
      return finder;
    }
    const reports: SourceReport[] = [];
    for (const [source, ofSource] of Map.groupBy(stores, ({ store }) => store.source)) {
      const tally = createReport(context, source, ofSource);
      for (const read of ofSource) await importStore(context, read, { mode, signal: closing.signal, codeIn }, tally);
      const report = tally.finish();
      const { added, changed, retired, withheld } = report;
      if (mode !== 'preview' && added + changed + retired > 0) {
        log.info('memories.imported', { source, added, changed, retired, withheld });
        events.changed('memory');
      }
      reports.push(report);
    }
    return reports;
  }

  function refuseUnknown({ sources, places }: ImportRequest, stores: ReadStore[]): void {
    const missing = sources.find((source) => !stores.some(({ store }) => store.source === source));
    if (missing)
      throw new HyphaError('not_found', `No memories of ${missing} are here. \`hypha memories\` lists those that are.`);
    const isUsed = (name: string): boolean =>
      stores.some(({ store, memories }) => memories.some((memory) => nameToPlace(store, memory) === name));
    const unused = places.keys().find((name) => !isUsed(name));
    if (unused) throw new HyphaError('invalid_input', `None of those memories names a project "${unused}".`);
  }

  const following = createFollowing(context, (source) =>
    inTurn(async () => {
      // The user may have stopped following it while this waited for its turn.
      const followed = rows.followedSources(state).find((one) => one.source === source);
      const stores = followed ? await readStores(followed.env, [source]) : [];
      await runThrough(stores, 'follow');
      return stores;
    }),
  );

  return {
    preview: async (env) => (await runThrough(await readStores(env), 'preview')).filter(isWorthShowing),
    import: (request) =>
      inTurn(async () => {
        const { sources, env, places } = request;
        const stores = await readStores(env, sources);
        refuseUnknown(request, stores);
        for (const [name, project] of places) rows.saveProjectMeantBy(state, name, project().id);
        for (const [source, own] of Map.groupBy(
          stores.filter(({ store }) => store.loadedBy),
          ({ store }) => store.source,
        )) {
          rows.followSource(state, { source, env });
          following.watch(source, own);
        }
        return runThrough(stores, 'import');
      }),
    unfollow: (sources) =>
      inTurn(async () => {
        const followed = rows.followedSources(state).flatMap(({ source }) => (sources.includes(source) ? source : []));
        for (const source of followed) {
          rows.unfollowSource(state, source);
          following.watch(source, []);
        }
        return followed;
      }),
    job: following.job,
    async close() {
      closing.abort();
      following.close();
      await last;
    },
  };
}
