import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { MergeReport, Tally } from '../../../src-shared/operations/exchange.ts';
import type { FoundProject, ImportStatus } from '../../../src-shared/operations/import.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { count, type Formatters, indent, lines, paragraphs, table } from './layout.ts';

export const importFormatters: Formatters = { import_status: formatImport, import_cancel: formatImport };

export function formatProgress(status: ImportStatus): string {
  if (status.state === 'scanning') return 'Looking for transcripts…';
  const { sessions_done, sessions_total, bytes_done, bytes_total, seconds_left: left } = status;
  const time = left !== null && `about ${left < 90 ? `${left} s` : `${Math.round(left / 60)} min`} left`;
  return lines(
    [
      `Importing: ${sessions_done} of ${count(sessions_total, 'session')}`,
      `${fileSize(bytes_done)} of ${fileSize(bytes_total)}`,
      time,
    ],
    ', ',
  );
}

export function formatImport(status: ImportStatus): string {
  const { state, added, failed } = status;
  if (state === 'idle') return 'Nothing has been imported yet. `hypha import --dry-run` shows what there is.';
  if (state === 'scanning' || state === 'importing') return formatProgress(status);
  const skipped = lines(
    [
      status.unknown_files > 0 && count(status.unknown_files, 'unknown file'),
      status.unknown_rows > 0 && count(status.unknown_rows, 'unknown row'),
      status.damaged_lines > 0 && count(status.damaged_lines, 'damaged line'),
    ],
    ', ',
  );
  return lines([
    state === 'failed' && `The import failed. ${status.message}`,
    state === 'cancelled' && 'The import was cancelled. Start it again to go on from here.',
    `Went through ${status.sessions_done} of ${count(status.sessions_total, 'session')}.`,
    Object.values(added).some(Boolean)
      ? `Added ${count(added.sessions, 'session')}, ${count(added.prompts, 'prompt')} and ${count(added.tool_calls, 'tool call')}.`
      : 'Nothing was new.',
    status.withheld > 0 && `Kept out ${count(status.withheld, 'session')}: left out, excluded, disabled or deleted.`,
    memoryToolNote(status.memory_tool_sessions),
    skipped !== '' && `Skipped ${skipped}.`,
    failed.length > 0 && 'Could not import:',
    ...failed.map(({ path, message }) => indent(`${path}: ${message}`)),
  ]);
}

function memoryToolNote(sessions: number): string | false {
  return sessions > 0 && `Left out ${count(sessions, 'session')} that another memory tool ran for itself.`;
}

function remark({ root, exists, excluded, left_out }: FoundProject): string {
  if (excluded) return ' (excluded)';
  if (left_out) return ' (left out last time)';
  return exists || !root ? '' : ' (gone)';
}

export function formatFindings({
  projects,
  folders,
  memory_tool_sessions,
  unknown_files,
}: Output<'import_preview'>): string {
  const rows = projects.map((project) => [
    project.name,
    project.sessions,
    project.new_sessions,
    fileSize(project.bytes),
    project.last_at.slice(0, 10),
    project.agents.map((agent) => AGENT_LABELS[agent]).join(', '),
    project.root + remark(project),
  ]);
  return paragraphs([
    rows.length > 0
      ? table([['PROJECT', 'SESSIONS', 'NEW', 'SIZE', 'LAST', 'AGENTS', 'FOLDER'], ...rows])
      : 'No history was found.',
    folders.length > 0 && lines(['Looked in:', ...folders.map(indent)]),
    memoryToolNote(memory_tool_sessions),
    unknown_files > 0 && `Not recognised: ${count(unknown_files, 'file')}.`,
    'This was a dry run: nothing was stored. Leave a project out with --leave-out FOLDER.',
  ]);
}

/** Empty when it counts nothing. */
export function formatTally(tally: Tally): string {
  const parts = Object.entries(tally).map(
    ([key, amount]) => amount > 0 && count(amount, key.slice(0, -1).replace('_', ' ')),
  );
  return lines(parts, ', ');
}

export function formatMerge(report: MergeReport, dryRun: boolean): string {
  const { bad_lines, problems } = report;
  const [read, added, updated, keptOut] = [report.read, report.added, report.updated, report.kept_out].map(formatTally);
  return lines([
    dryRun && `It holds ${read || 'nothing'}. This was a dry run: nothing was stored.`,
    !dryRun && !added && !updated && 'Nothing was new.',
    added !== '' && `Added ${added}.`,
    updated !== '' && `Updated ${updated}.`,
    keptOut !== '' && `Kept out ${keptOut}.`,
    ...report.notices,
    report.added.sessions > 0 && 'No task reads these sessions until you agree with `hypha distil-history`.',
    bad_lines > 0 && `Skipped ${count(bad_lines, 'bad line')}:`,
    ...problems.map(({ line, message }) => indent(`Line ${line}: ${message}`)),
    bad_lines > problems.length && indent(`And ${bad_lines - problems.length} more.`),
  ]);
}
