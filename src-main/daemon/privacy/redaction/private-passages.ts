// Passages that the user wrapped in `<private>`. The same tag is also a type's argument, and what macOS logs in
// place of a value.

export const PRIVATE = '[private]';
export const LEFT_OPEN = `${PRIVATE} [erased by Hypha to the end: a private tag was not closed]`;

const TAG_OR_FENCE = /<(\\?\/)?private\s*>|```/gi;
// Enough of a line to tell a log by.
const LINE_CHARS = 400;
const LOG_LINE = /\d\d:\d\d:\d\d|\w\[\d+(?::\w+)?\]|\[com\.\w+\./;

function isCode(text: string, start: number, end: number, inFence: boolean): boolean {
  const before = text.slice(Math.max(0, start - LINE_CHARS), start);
  const next = text.charAt(end);
  if (text.startsWith('<Private>', start) && /\w(?:::)?$/.test(before.slice(-3))) return true;
  // Nothing is wrapped in `<private>` that is quoted, or in `f(<private>, 1)`.
  if (/[,;)\]}>]/.test(next) || (/["'`]/.test(next) && before.endsWith(next))) return true;
  const standsAlone = !/[\p{L}\p{N}]/u.test(next);
  return standsAlone && (inFence || LOG_LINE.test(before.slice(before.lastIndexOf('\n') + 1)));
}

/** Erases each closed passage. In text that the user `typed`, a tag that is left open erases all that follows it. */
export function erasePrivatePassages(text: string, typed: boolean): string {
  if (!/<private/i.test(text)) return text;
  const open: number[] = [];
  let lastInCode: number | undefined;
  const passages: [start: number, end: number][] = [];
  let inFence = false;
  for (const { 0: tag, 1: closes, index } of text.matchAll(TAG_OR_FENCE)) {
    const end = index + tag.length;
    if (tag === '```') inFence = !inFence;
    else if (!closes && isCode(text, index, end, inFence)) lastInCode = index;
    else if (!closes) open.push(index);
    else {
      // A type or a log inside a passage does not take its closing tag.
      const start = open.pop() ?? lastInCode;
      lastInCode = undefined;
      if (start === undefined) continue;
      while ((passages.at(-1)?.[0] ?? -1) > start) passages.pop();
      passages.push([start, end]);
    }
  }
  const leftOpen = typed ? open[0] : undefined;
  let kept = '';
  let from = 0;
  for (const [start, end] of passages.filter(([at]) => leftOpen === undefined || at < leftOpen)) {
    kept += text.slice(from, start) + PRIVATE;
    from = end;
  }
  return kept + text.slice(from, leftOpen) + (leftOpen === undefined ? '' : LEFT_OPEN);
}
