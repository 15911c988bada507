import { MEMORY_SOURCE_LABELS } from '../../../src-shared/memory-sources.ts';
import type { SourceReport } from '../../../src-shared/operations/memories.ts';
import { quoted } from '../../base/shell-quote.ts';
import { count, type Formatters, indent, lines, oneLine, paragraphs } from './layout.ts';

const figure = (amount: number, words: string): string | false => amount > 0 && `${amount} ${words}`;

function describeUnplaced({ source, unplaced }: SourceReport): string[] {
  return unplaced.map(({ name, memories, suggestion }) => {
    const command = `hypha memories import ${source} --place ${quoted(`${name}=${suggestion ?? 'FOLDER'}`)}`;
    return oneLine(`${figure(memories, 'of')} "${name}" need a project: \`${command}\``);
  });
}

/** One program's memories: what an import would do to them or, if it is `done`, what it did. */
export function describeSource(report: SourceReport, done: boolean): string {
  const { source, memories, added, changed, known, retired, withheld, sensitive, routine, personal } = report;
  const outcomes = [
    figure(added, done ? 'added' : 'new'),
    figure(changed, 'changed'),
    figure(known, 'already here'),
    figure(retired, done ? 'retired' : 'gone'),
    figure(withheld, 'kept out'),
    figure(sensitive, 'sensitive and not read'),
  ];
  const places = [
    ...report.projects.map(({ name, memories }) => figure(memories, `in ${name}`)),
    figure(personal, 'personal'),
  ];
  const total = `${memories} ${memories === 1 ? 'memory' : 'memories'}`;
  return lines([
    `${MEMORY_SOURCE_LABELS[source]}: ${total}${report.followed ? ', followed as they change' : ''}`,
    indent(
      lines([
        lines(outcomes, ', '),
        oneLine(lines(places, ', ')),
        routine > 0 && `${count(routine, 'routine observation')}, to be searched and never told unasked`,
        ...describeUnplaced(report),
        ...report.problems.map(({ path, message }) => oneLine(`Not read: ${path}. ${message}`)),
      ]),
    ),
  ]);
}

export const importedMemoryFormatters: Formatters = {
  memories_preview({ sources }) {
    if (sources.length === 0) return 'No other program keeps memories on this machine.';
    const waiting = sources.filter(({ added, changed, retired }) => added + changed + retired > 0);
    return paragraphs([
      ...sources.map((report) => describeSource(report, false)),
      waiting.length > 0 &&
        `To import them: \`hypha memories import ${waiting.map(({ source }) => source).join(' ')}\``,
    ]);
  },
  memories_import: ({ sources }) => paragraphs(sources.map((report) => describeSource(report, true))),
  memories_unfollow: ({ unfollowed }) =>
    unfollowed.length === 0
      ? 'None of those was being followed.'
      : `Stopped following ${unfollowed.map((source) => MEMORY_SOURCE_LABELS[source]).join(', ')}. The spores stay.`,
};
