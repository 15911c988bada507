import { basename } from 'node:path';
import { INSIGHT_KINDS, type InsightKind, type Risk } from '../../../../src-shared/operations/insights.ts';
import { toIso } from '../../../base/clock.ts';
import type { CleanCall } from '../../privacy/clean-facts.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import { editsOfSession, sessionHead } from '../../store/memory/digests.ts';
import type { Grove } from '../../store/store.ts';
import { hintsTold, markHintTold } from '../../store/watcher/insights.ts';
import { risksOf } from '../../watcher/insights/risks.ts';
import { viewOf } from '../../watcher/insights/view.ts';
import type { MemoryContext } from '../context.ts';
import { pathNamer } from '../digest/files.ts';
import { NO_SOURCE, type Note } from './notes.ts';

export interface Hint extends Note {
  path: string;
  kind: InsightKind;
}

// The agent is waiting, and a reply has room for hints about no more files than this.
const MOST_FILES_OF_AN_EDIT = 10;

function hintOf(path: string, { kind, message, suggested_action, evidence }: Risk, at: string): Hint {
  const text = `${message} ${suggested_action}`;
  return { ...NO_SOURCE, path, kind, at, label: 'about your edit', text, reason: evidence.join('; ') };
}

/** What the session has yet to hear about the files of this edit. The watcher has not seen the edit itself. */
export function hintsFor(context: MemoryContext, grove: Grove, sessionId: string, edit: CleanCall): Hint[] {
  const { hints: switches } = context.config.current().watcher;
  const kinds = INSIGHT_KINDS.filter((kind) => switches[kind]);
  const session = kinds.length > 0 && sessionHead(grove, sessionId);
  const view =
    session && viewOf(context, grove, { projectId: session.project_id, worktree: session.worktree ?? session.root });
  if (!session || !view) return [];

  const nameOf = pathNamer(session);
  let edited: string[] | undefined;
  const changedToo = (other: string): boolean => {
    edited ??= editsOfSession(grove, sessionId).flatMap(pathsOfCall);
    const name = basename(other);
    return edited.some((spelling) => spelling.endsWith(name) && nameOf(spelling) === other);
  };
  const spellings = edit.filePaths ?? (edit.filePath ? [edit.filePath] : []);
  return [...new Set(spellings.slice(0, MOST_FILES_OF_AN_EDIT).map(nameOf))].flatMap((path) => {
    const told = hintsTold(grove, sessionId, path);
    const untold = kinds.filter((kind) => !told.includes(kind));
    return risksOf(view, { path, changedToo }, untold).map((risk) => hintOf(path, risk, toIso(view.now)));
  });
}

export function markTold(grove: Grove, sessionId: string, hints: Hint[]): void {
  for (const { path, kind } of hints) markHintTold(grove, sessionId, path, kind);
}
