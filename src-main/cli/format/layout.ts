import stringWidth from 'string-width';
import type { OperationName, Output } from '../../../src-shared/operations/index.ts';
import { printable } from '../terminal.ts';

export { count } from '../../../src-shared/count.ts';

/** How results read without `--json`. `now` is for "2 min ago". */
export type Formatters = { [Name in OperationName]?: (result: Output<Name>, now: number) => string };

export const SHORT_SHA = 10;
const GAP = '  ';

/** Aligned columns. A header is just the first row. */
export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell))));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => stringWidth(row[column] ?? ''))));
  const pad = (cell: string, column: number): string =>
    cell.padEnd((widths[column] ?? 0) + cell.length - stringWidth(cell));
  return cells.map((row) => row.map(pad).join(GAP).trimEnd()).join('\n');
}

export function oneLine(text: string, longest: number = Number.POSITIVE_INFINITY): string {
  const characters = [...printable(text).replace(/\s+/g, ' ').trim()];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : characters.join('');
}

/** An agent's name, with the machine on which it ran if that was another. */
export function agentOn(agent: string, machine: string | null): string {
  return machine ? `${agent} on ${oneLine(machine)}` : agent;
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, GAP);
}

/** Joins the parts that have something to say. */
export function lines(parts: (string | false | null)[], separator: string = '\n'): string {
  return parts.filter(Boolean).join(separator);
}

export function paragraphs(parts: (string | false | null)[]): string {
  return lines(parts, '\n\n');
}

/** Says so when a list is only a part of the whole. */
export function pageNote(shown: number, total: number): string | false {
  return shown < total && `Showing ${shown} of ${total}. Raise --limit for more.`;
}
