import { joinStatements, plainText, statementsOf } from './prose.ts';

/** The start of a text, on one line. */
export function opening(text: string, longest: number): string {
  const line = text
    .trimStart()
    .slice(0, longest * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > longest ? `${line.slice(0, longest - 1).toWellFormed()}…` : line;
}

/** Word for word where it fits. Otherwise its start and its end, and how much lies between. */
export function excerpt(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const half = Math.floor(longest / 2);
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters left out]\n${text.slice(-half)}`.toWellFormed();
}

/** The first few, and a last item that counts the rest. */
export function firstOf(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

/** What an answer or a plan says first, as one line of plain text of at most `room` characters. */
export function gist(markdown: string, room: number): string {
  // Code blocks and tables come between the sentences, so more is read than can be kept.
  const start = markdown.slice(0, room * 20);
  const statements = statementsOf(start);
  if (statements.length === 0) return opening(plainText(start), room);
  const kept: string[] = [];
  for (const statement of statements) {
    // A sentence is cut only where stopping before it would leave most of the room unused.
    if (joinStatements([...kept, statement]).length > room && joinStatements(kept).length > room / 2) break;
    kept.push(statement);
  }
  return opening(joinStatements(kept), room);
}
