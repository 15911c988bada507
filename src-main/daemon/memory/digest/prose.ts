// Answers and plans are Markdown, but prompts and logs only look like it, and snippets are cut from the middle of
// either. A Markdown parser would take `__init__` for bold text, so only marks that cannot be code are removed.

const FENCE = /^\s*(?:```|~~~)/;
const RULE = /^[\s|:]*(?:[-=*_][\s|:]*){3,}$/;
const TABLE_ROW = /^\s*\|.*\|\s*$/;
const HEADING = /^\s{0,3}#{1,6}\s+/;
const ITEM = /^\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?/;
const QUOTE = /^\s*(?:>\s)+/;
/** Code, a link, bold text or italics. Each is bounded, so that a mark that is never closed costs little. */
const INLINE =
  /`([^`\n]{1,300})`|!?\[([^[\]\n]{1,200})\]\([^()\s]{1,500}[/.#][^()\s]{0,200}\)|(?<![\w*/])(\*{1,3}|~~)(?=[^\s*/,)])([^*\n]{1,300}?)(?<=[^\s/(])\3(?![\w*])/g;
const SENTENCE_END = /(?<=[.!?])(?<!\b\p{L}\.\p{L}\.)\s+(?=[\p{Lu}\p{Lo}`*])|(?<=[。！？])/u;
// Longer first paragraphs say something, whatever follows them.
const LONGEST_LEAD_IN = 200;
// "Summary" and "Changes made" only name a section.
const MOST_WORDS_OF_A_LABEL = 3;

function withoutInlineMarks(line: string): string {
  return line.replace(
    INLINE,
    (_whole, code?: string, link?: string, _mark?: string, stressed?: string) =>
      code ?? withoutInlineMarks(link ?? stressed ?? ''),
  );
}

function plainLine(line: string): string {
  const cells = TABLE_ROW.test(line) ? line.trim().slice(1, -1).replaceAll('|', '·') : line;
  return withoutInlineMarks(cells.replace(QUOTE, '').replace(HEADING, '').replace(ITEM, ''));
}

function* linesOf(markdown: string): Generator<{ line: string; isCode: boolean }> {
  let isCode = false;
  for (const line of markdown.split(/\r?\n/)) {
    if (FENCE.test(line)) isCode = !isCode;
    else yield { line, isCode };
  }
}

/** The same words without Markdown's marks. Code stays as it is. */
export function plainText(markdown: string): string {
  return Array.from(linesOf(markdown))
    .flatMap(({ line, isCode }) => (isCode ? line : RULE.test(line) ? [] : plainLine(line)))
    .join('\n');
}

/** An answer often opens with "All done. Here is a summary:", which only announces what follows. */
function withoutLeadIn(markdown: string): string {
  const [, first = '', rest = ''] = /^\s*([^\n]*)\n\s*(\S.*)$/s.exec(markdown) ?? [];
  const announces = /[:：]$/.test(first.trimEnd()) ? !FENCE.test(rest) : /^(?:#|---)/.test(rest);
  const isProse = !HEADING.test(first) && !/[`*]/.test(first);
  const isFiller = (sentence: string): boolean => /[:：]$/.test(sentence) || sentence.length < LONGEST_LEAD_IN / 3;
  if (!announces || !isProse || first.length > LONGEST_LEAD_IN) return markdown;
  const said = first.trimEnd().split(SENTENCE_END);
  return `${said.filter((sentence) => !isFiller(sentence)).join(' ')}\n${rest}`;
}

function isLabel(line: string): boolean {
  return HEADING.test(line) && plainLine(line).trim().split(/\s+/).length <= MOST_WORDS_OF_A_LABEL;
}

/** What a text states, a sentence at a time and in plain words: no code blocks, tables, labels or questions. */
export function statementsOf(markdown: string): string[] {
  const lines = Array.from(linesOf(withoutLeadIn(markdown))).filter(({ line }) => line.trim() !== '');
  const isShown = (index: number): boolean => Boolean(lines[index]?.isCode) || TABLE_ROW.test(lines[index]?.line ?? '');
  return lines
    .flatMap(({ line }, index) => {
      if (isShown(index) || isLabel(line)) return [];
      // A heading is no sentence: it announces what follows.
      if (/^#{2,6} /.test(line) && !/[.:!?]$/.test(line.trim()) && !isShown(index + 1))
        return `${plainLine(line).trim()}:`;
      // What a colon announced is left out, so the sentence has to end without it.
      return (isShown(index + 1) ? plainLine(line).replace(/[:：]\s*$/, '') : plainLine(line)).split(SENTENCE_END);
    })
    .map((sentence) => sentence.replace(/[\s\p{Cc}]+/gu, ' ').trim())
    .filter((sentence) => /\p{L}/u.test(sentence) && !/[?？]$/.test(sentence));
}

/** On one line. An item of a list has no full stop of its own, and the last one announces nothing. */
export function joinStatements(statements: string[]): string {
  return statements
    .slice(0, statements.findLastIndex((statement) => !/[:：]$/.test(statement)) + 1 || undefined)
    .map((statement) => (/[.!:;…。！：]$/.test(statement) ? statement : `${statement}.`))
    .join(' ');
}
