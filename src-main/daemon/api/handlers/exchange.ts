import { randomUUID } from 'node:crypto';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { exchangeOperations } from '../../../../src-shared/operations/exchange.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { reviewable } from '../../harness/skills/document.ts';
import type { ExportScope, Page } from '../../sync/export.ts';
import type { ExportReader } from '../../sync/import.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { namedProject } from './scope.ts';

// More than anyone runs at once. One that was abandoned holds no file or transaction, and is pushed out in time.
const MOST_UNDER_WAY = 8;

/** Work that goes on over several calls. */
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

export function exchangeHandlers(services: Services): Handlers<keyof typeof exchangeOperations> {
  const exports = createCursors<Generator<Page, Page>>('export');
  const imports = createCursors<ExportReader>('import');

  function scopeOf({ project, session, all }: ParsedInput<'export'>, caller: Caller): ExportScope {
    if ([project, session, all].filter(Boolean).length > 1) {
      throw new HyphaError('invalid_input', 'Give only one of --project, --session and --all.');
    }
    if (!session) return { projectId: project && namedProject(services, project, caller).id };
    const home = services.registry.projectOf(session);
    if (!home) throw new HyphaError('not_found', `There is no session with id "${session}".`);
    return { projectId: home.id, sessionId: session };
  }

  // Both are loaded when first used: most daemons never export or import.
  return {
    async export(input, caller) {
      const { cursor, format = 'jsonl' } = input;
      const { exportPages } = await import('../../sync/export.ts');
      const { version } = services.install;
      const pages = cursor
        ? exports.take(cursor)
        : exportPages(services, { ...scopeOf(input, caller), format, version });
      const { value, done } = pages.next();
      return { ...value, cursor: done ? null : exports.keep(pages) };
    },
    async import_export({ base64, last, cursor, ...choices }) {
      const { createExportReader } = await import('../../sync/import.ts');
      const read = cursor ? imports.take(cursor) : createExportReader(services, { ...choices, reviewable });
      const report = read(Buffer.from(base64, 'base64'), last);
      if (!last) return { ...report, cursor: imports.keep(read) };
      if (report.added.skills + report.updated.skills > 0) services.harness.skills.refresh();
      const { complete, added, bad_lines } = report;
      services.log.info('capture.merged', { complete, bad_lines, ...added });
      return { ...report, cursor: null };
    },
  };
}
