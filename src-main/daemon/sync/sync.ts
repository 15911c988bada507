// Sync carries records between homes. It offers export and import, a page at a time, and links that keep groves in step.

import { randomUUID } from 'node:crypto';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Output, ParsedInput } from '../../../src-shared/operations/index.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { RecurringJob } from '../runtime/power/scheduler.ts';
import { linkOfGrove, listLinks } from '../store/sync/links.ts';
import type { ExportScope, Page } from './export.ts';
import type { ExportReader } from './import.ts';
import type { Links } from './link/links.ts';
import type { LinkContext } from './link/open-link.ts';
import { reportLostLinks } from './link/secrets.ts';

export interface Sync {
  /** `scope` is asked only for the first page. */
  exportPage(input: ParsedInput<'export'>, scope: () => ExportScope): Promise<Output<'export'>>;
  importChunk(input: ParsedInput<'import_export'>): Promise<Output<'import_export'>>;
  /** Loads them on first use. */
  links(): Promise<Links>;
  status(): Promise<Output<'sync'>>;
  /** Runs `rename` while no round uses the grove's old name. */
  renaming(grove: string, rename: () => Promise<void>): Promise<void>;
  /** Throws if the grove syncs. */
  refuseIfLinked(grove: string): void;
  /** Has each link look for news. It runs at the start, on waking and on every tick. */
  job: RecurringJob;
  close(): Promise<void>;
}

// More exports or imports than anyone runs at once. One that was abandoned holds no file or transaction, and is pushed out in time.
const MOST_UNDER_WAY = 8;

// Some fifty spores, which are merged in about 10 ms.
const SLICE_BYTES = 16 * 1024;

/** Hooks are answered between the slices, however much the caller sent at once. */
async function readInSlices(read: ExportReader, bytes: Buffer, last: boolean): Promise<ReturnType<ExportReader>> {
  let start = 0;
  for (; start + SLICE_BYTES < bytes.length; start += SLICE_BYTES) {
    read(bytes.subarray(start, start + SLICE_BYTES), false);
    await yieldToEvents();
  }
  return read(bytes.subarray(start), last);
}

/** Keeps an export or an import between the calls that it takes. */
function createCursors<Work>(noun: string): { keep(work: Work): string; take(cursor: string): Work } {
  const underWay = new RecentMap<string, Work>(MOST_UNDER_WAY);
  return {
    keep(work) {
      const cursor = randomUUID();
      underWay.set(cursor, work);
      return cursor;
    },
    take(cursor) {
      const work = underWay.get(cursor);
      if (!work) throw new HyphaError('not_found', `This ${noun} cannot go on, as after a restart. Start it again.`);
      underWay.delete(cursor);
      return work;
    },
  };
}

export function createSync(context: LinkContext): Sync {
  const { events, hold, power, store } = context;
  const exports = createCursors<Generator<Page, Page>>('export');
  const imports = createCursors<ExportReader>('import');

  let loading: Promise<Links> | undefined;
  const links = (): Promise<Links> => (loading ??= import('./link/links.ts').then((each) => each.createLinks(context)));
  const hasLinks = (): boolean => listLinks(store.state).length > 0;

  let isAsleep = false;
  events.onChange('status', () => {
    const was = isAsleep;
    isAsleep = power.state() === 'deep_sleep';
    if (isAsleep && !was) void loading?.then((loaded) => loaded.rest());
  });

  // Each part is loaded when first used: most daemons never export, import or sync.
  return {
    links,
    status: async () => (hasLinks() ? (await links()).status() : { links: [] }),
    renaming: async (grove, rename) =>
      linkOfGrove(store.state, grove) ? (await links()).whileStopped(rename) : rename(),
    refuseIfLinked(grove) {
      if (!linkOfGrove(store.state, grove)) return;
      throw new HyphaError('conflict', `The "${grove}" grove syncs. First run \`hypha sync remove --grove ${grove}\`.`);
    },
    job: {
      name: 'sync',
      runIn: ['active', 'idle', 'sleep'],
      async run() {
        if (hold.reason() !== null) return;
        reportLostLinks(context);
        if (hasLinks()) (await links()).wake();
      },
    },
    close: async () => (await loading)?.close(),
    async exportPage({ cursor, format = 'jsonl' }, scope) {
      const { exportPages } = await import('./export.ts');
      const { version } = context.install;
      const pages = cursor ? exports.take(cursor) : exportPages(context, { ...scope(), format, version });
      const { value, done } = pages.next();
      return { ...value, cursor: done ? null : exports.keep(pages) };
    },
    async importChunk({ base64, last, cursor, ...choices }) {
      const { createExportReader } = await import('./import.ts');
      const read = cursor ? imports.take(cursor) : createExportReader(context, choices);
      const report = await readInSlices(read, Buffer.from(base64, 'base64'), last);
      if (!last) return { ...report, cursor: imports.keep(read) };
      const { complete, added, bad_lines } = report;
      context.log.info('capture.merged', { complete, bad_lines, ...added });
      return { ...report, cursor: null };
    },
  };
}
