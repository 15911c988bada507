import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { AGENTS } from '../../agents/agents.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import type { Db } from '../../store/db/database.ts';
import { callText, type SessionHead } from '../../store/memory/digests.ts';
import type { TurnEdit } from '../../store/memory/recall.ts';
import { pathNamer } from '../digest/files.ts';

// A sample, since the agent is waiting.
const MOST_EDITS = 6;
const MOST_FILES_OF_AN_EDIT = 4;
const MOST_LINES_OF_AN_EDIT = 12;
const LARGEST_FILE = 1_000_000;
// A shorter line, such as `return nil`, is in any file.
const SHORTEST_LINE = 16;
// Later edits rewrite some lines, and a formatter breaks others.
const SHARE_THAT_SURVIVES = 0.25;

const squeeze = (text: string): string => text.replace(/\s+/g, '');

/** Empty for a file that is not there, and null for one that cannot be read in time, or at all. */
function textAt(path: string): string | null {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file) return '';
    return file.isFile() && file.size <= LARGEST_FILE ? readFileSync(path, 'utf8') : null;
  } catch {
    return null;
  }
}

function addedLines(diff: string): string[] {
  const marked = (mark: string): string[] =>
    diff.split('\n').flatMap((line) => (line[0] === mark ? line.slice(1).trim() : []));
  const removed = new Set(marked('-'));
  return marked('+')
    .filter((line) => squeeze(line).length >= SHORTEST_LINE && !removed.has(line) && !line.includes('[redacted]'))
    .slice(0, MOST_LINES_OF_AN_EDIT);
}

/** Whether the lines that these edits wrote are missing from a worktree. False where that cannot be told. */
export function areEditsMissing(grove: Db, session: SessionHead, edits: TurnEdit[], worktree: string): boolean {
  const nameOf = pathNamer(session);
  const texts = new Map<string, string | null>();
  const found = edits.slice(0, MOST_EDITS).flatMap((edit) => {
    const files = pathsOfCall(edit).map(nameOf);
    if (files.length === 0 || files.length > MOST_FILES_OF_AN_EDIT || files.some(isAbsolute)) return [];
    for (const file of files) if (!texts.has(file)) texts.set(file, textAt(join(worktree, file)));
    if (files.some((file) => texts.get(file) === null)) return [];
    const diff = AGENTS[session.agent].diffOf(edit.tool_name, JSON.parse(callText(grove, edit.id).input ?? 'null'));
    return addedLines(diff ?? '').map((line) => files.some((file) => texts.get(file)?.includes(line)));
  });
  return found.filter(Boolean).length < SHARE_THAT_SURVIVES * found.length;
}
