import type { FileRecord } from '../../../src-shared/operations/insights.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { count, type Formatters, indent, lines, oneLine, pageNote, paragraphs, table } from './layout.ts';

const percent = (share: number): string => `${Math.round(share * 100)}%`;

const warnings = ({ low_trust, speeding_up }: FileRecord): string =>
  lines([low_trust && 'keeps needing fixes', speeding_up && 'speeding up'], ', ');

export const codeFormatters: Formatters = {
  canopy_get_entries({ entries, total, notice }) {
    if (entries.length === 0) return paragraphs(['No indexed files to show.', notice]);
    const rows = entries.map(({ path, language, size, unparsed, symbol_count }) => [
      path,
      language ?? '',
      size,
      unparsed ?? symbol_count,
    ]);
    return paragraphs([
      table([['PATH', 'LANGUAGE', 'BYTES', 'SYMBOLS'], ...rows]),
      pageNote(entries.length, total),
      notice,
    ]);
  },
  file_outline({ path, description, language, size, unparsed, symbols, imports, notice }) {
    const symbolRows = symbols.map(({ line, end_line, kind, parent, name }) => [
      line === end_line ? line : `${line}-${end_line}`,
      kind,
      lines([parent, name], '.'),
    ]);
    const importRows = imports.map(({ specifier, target }) => [specifier, target ?? '']);
    return paragraphs([
      lines([oneLine(path), language, count(size, 'byte'), unparsed && `not parsed (${unparsed})`], ', '),
      description && oneLine(description),
      symbols.length > 0 ? table([['LINES', 'KIND', 'SYMBOL'], ...symbolRows]) : 'No symbols.',
      imports.length > 0 && table([['IMPORT', 'FILE'], ...importRows]),
      notice,
    ]);
  },
  file_importers({ path, importers, total, notice }) {
    if (total === 0) return paragraphs([`No indexed file imports ${oneLine(path)}.`, notice]);
    return paragraphs([
      lines(importers.map((importer) => oneLine(importer))),
      pageNote(importers.length, total),
      notice,
    ]);
  },
  file_risks: ({ path, trust, defects, recent_changes, risks }) =>
    paragraphs([
      `${oneLine(path)}: trust ${percent(trust)}, ${count(defects, 'defect')}, ${count(recent_changes, 'commit')} in 7 days`,
      ...risks.map(({ message, evidence, suggested_action }) =>
        lines([oneLine(message), ...evidence.map((line) => indent(oneLine(line))), suggested_action]),
      ),
      risks.length === 0 && 'No known risks.',
    ]),
  hot_spots({ hot_spots }, now) {
    if (hot_spots.length === 0) return 'No hot spots.';
    return table([
      ['FILE', 'TRUST', 'DEFECTS', 'LAST 7 DAYS', '28 BEFORE', 'CHANGED', ''],
      ...hot_spots.map((spot) => [
        spot.path,
        percent(spot.trust),
        spot.defects,
        spot.recent_changes,
        spot.earlier_changes,
        spot.last_changed_at ? timeAgo(spot.last_changed_at, now) : '',
        warnings(spot),
      ]),
    ]);
  },
};
