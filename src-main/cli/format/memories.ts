import { countMemories, hasChanges, outcomesOf, placesOf, routineOf } from '../../../src-shared/memory-report.ts';
import { MEMORY_SOURCE_LABELS } from '../../../src-shared/memory-sources.ts';
import type { SourceReport } from '../../../src-shared/operations/memories.ts';
import { quoted } from '../../base/shell-quote.ts';
import { type Formatters, indent, lines, oneLine, paragraphs } from './layout.ts';

function describeUnplaced({ source, unplaced }: SourceReport): string[] {
  return unplaced.map(({ name, memories, suggestion }) => {
    const command = `hypha memories import ${source} --place ${quoted(`${name}=${suggestion ?? 'FOLDER'}`)}`;
    return oneLine(`Choose a project for ${countMemories(memories)} of "${name}": \`${command}\``);
  });
}

/** One program's memories: what an import would do to them or, if it is `done`, what it did. */
export function describeSource(report: SourceReport, done: boolean): string {
  const { source, memories, followed, problems } = report;
  const details = [
    outcomesOf(report, done),
    oneLine(placesOf(report)),
    routineOf(report),
    ...describeUnplaced(report),
    ...problems.map(({ path, message }) => oneLine(`${path}: ${message}`)),
  ];
  return lines([
    `${MEMORY_SOURCE_LABELS[source]}: ${countMemories(memories)}${followed ? ', followed as they change' : ''}`,
    ...details.filter(Boolean).map(indent),
  ]);
}

/** What was imported, what was not, and how to import that. */
export function formatMemoryOffer(imported: SourceReport[], waiting: SourceReport[]): string {
  const sources = waiting.filter(hasChanges).map(({ source }) => source);
  return paragraphs([
    ...imported.map((report) => describeSource(report, true)),
    ...waiting.map((report) => describeSource(report, false)),
    sources.length > 0 && `To import these memories: \`hypha memories import ${sources.join(' ')}\``,
  ]);
}

export const importedMemoryFormatters: Formatters = {
  memories_preview: ({ sources }) =>
    formatMemoryOffer([], sources) || 'No other program keeps memories on this machine.',
  memories_import: ({ sources }) => formatMemoryOffer(sources, []),
  memories_unfollow: ({ unfollowed }) =>
    unfollowed.length === 0
      ? 'None of those was being followed.'
      : `Stopped following ${unfollowed.map((source) => MEMORY_SOURCE_LABELS[source]).join(', ')}. The spores stay.`,
};
