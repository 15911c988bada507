// The words in which the command line and the window tell of one program's memories.
import { count } from './count.ts';
import type { SourceReport } from './operations/memories.ts';

export const countMemories = (amount: number): string => count(amount, 'memory', 'memories');

/** Whether an import would change any spore, without being told where anything belongs. */
export const hasChanges = ({ added, changed, retired }: SourceReport): boolean => added + changed + retired > 0;

function figures(parts: [amount: number, words: string][]): string {
  return parts.flatMap(([amount, words]) => (amount > 0 ? count(amount, words, words) : [])).join(', ');
}

/** What an import would do or, if it is `done`, what it did. */
export function outcomesOf(report: SourceReport, done: boolean): string {
  return figures([
    [report.added, done ? 'added' : 'new'],
    [report.changed, 'changed'],
    [report.known, 'already here'],
    [report.retired, done ? 'retired' : 'gone'],
    [report.withheld, 'kept out'],
    [report.sensitive, 'sensitive and not read'],
  ]);
}

export function placesOf({ projects, personal }: SourceReport): string {
  return figures([
    ...projects.map(({ name, memories }): [number, string] => [memories, `in ${name}`]),
    [personal, 'personal'],
  ]);
}

export function routineOf({ routine }: SourceReport): string {
  return routine > 0 ? `${count(routine, 'routine observation')}, to be searched and never told unasked` : '';
}
