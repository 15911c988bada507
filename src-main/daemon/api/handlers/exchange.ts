import { HyphaError } from '../../../../src-shared/errors.ts';
import type { exchangeOperations } from '../../../../src-shared/operations/exchange.ts';
import type { importOperations } from '../../../../src-shared/operations/import.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { ExportScope } from '../../sync/export.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, namedProject } from './scope.ts';

export function exchangeHandlers(services: Services): Handlers<keyof typeof exchangeOperations> {
  const { sync } = services;

  function scopeOf({ project, session, all }: ParsedInput<'export'>, caller: Caller): ExportScope {
    if ([project, session, all].filter(Boolean).length > 1) {
      throw new HyphaError('invalid_input', 'Give only one of --project, --session and --all.');
    }
    if (!session) return { projectId: project && namedProject(services, project, caller).id };
    const home = services.registry.projectOf(session);
    if (!home) throw new HyphaError('not_found', `There is no session with id "${session}".`);
    return { projectId: home.id, sessionId: session };
  }

  return {
    export: (input, caller) =>
      sync.exportPage(input, () => ({ ...scopeOf(input, caller), includeExcluded: input.include_excluded })),
    async import_export(input) {
      const report = await sync.importChunk(input);
      if (input.last && report.added.skills + report.updated.skills > 0) services.harness.skills.refresh();
      return report;
    },
  };
}

export function importHandlers(services: Services): Handlers<keyof typeof importOperations> {
  const { importer } = services.capture.history;
  // Sessions that name no folder are listed under an empty root.
  const absolute = (caller: Caller, paths: string[]): string[] =>
    paths.map((path) => path && callerPath(services, caller, path));
  return {
    async import({ dry_run, wait, leave_out, paths, ...rest }, caller) {
      const sources = { ...rest, paths: absolute(caller, paths) };
      if (dry_run) return { ...importer.status(), found: await importer.preview(sources) };
      const ended = importer.start({ ...sources, leave_out: leave_out && absolute(caller, leave_out) });
      // What an import brings may suggest rules.
      void ended.then(() => services.events.changed('rules'));
      if (wait) await ended;
      const status = importer.status();
      if (status.state === 'failed') throw new HyphaError('invalid_input', status.message ?? 'The import failed.');
      return status;
    },
    import_preview: (sources, caller) => importer.preview({ ...sources, paths: absolute(caller, sources.paths) }),
    import_status: importer.status,
    async import_cancel() {
      await importer.cancel();
      return importer.status();
    },
  };
}
