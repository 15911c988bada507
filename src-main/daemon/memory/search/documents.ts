import { stripVTControlCharacters } from 'node:util';
import type { Kind, SourceRow } from '../../store/memory/search-index.ts';

// About ten thousand words. More is a pasted log, and would hold up hooks while it is indexed.
const LONGEST_START = 64_000;
// The question about a pasted log often follows it.
const LONGEST_END = 16_000;
// A message with a few lines of its trace.
const LONGEST_ERROR = 1500;
const TELLING_LINE =
  /error|fail|exception|fatal|panic|cannot|can't|denied|refused|not found|no such|expected|timed? ?out|[✗✕×]/i;
const HASH = /\b[\da-f]{7,64}\b/g;
// A commit is often followed by a short log.
const MOST_HASHES = 10;

function bothEnds(text: string): string {
  if (text.length <= LONGEST_START + LONGEST_END) return text;
  return `${text.slice(0, LONGEST_START)}\n…\n${text.slice(-LONGEST_END)}`;
}

function hashesIn(output: string): string[] {
  return [...new Set(stripVTControlCharacters(bothEnds(output)).match(HASH))].slice(0, MOST_HASHES);
}

/** Of long output: the lines that name a failure, then the end, where most tools sum up. */
function tellingPart(output: string): string {
  const text = stripVTControlCharacters(output).trim();
  if (text.length <= LONGEST_ERROR) return text;
  const lines = text.split('\n').filter((line) => TELLING_LINE.test(line));
  const named = [...new Set(lines)].join('\n').slice(0, (LONGEST_ERROR * 2) / 3);
  return `${named}\n${text.slice(named.length - LONGEST_ERROR)}`;
}

/** What is indexed of a row as one kind of document, and what snippets are cut from. */
export function documentText(row: SourceRow, kind: Kind): string {
  const text = row[kind] ?? '';
  if (kind === 'error') return tellingPart(text);
  return kind === 'tool_call' && row.commit_output
    ? [bothEnds(text), ...hashesIn(row.commit_output)].join(' ')
    : bothEnds(text);
}
