import { isAbsolute, posix } from 'node:path';
import type { Output } from '../../../../src-shared/operations/index.ts';
import { pathsOfCall } from '../../store/capture/activities.ts';
import type { Db } from '../../store/db/database.ts';
import { editingTurn, editsNaming } from '../../store/memory/file-history.ts';
import { firstOf, opening } from '../digest/excerpt.ts';
import { pathNamer } from '../digest/path-names.ts';
import { REWOUND } from './hits.ts';

type FileTurn = Output<'file_history'>['turns'][number];

/** A file, or a folder with all that is in it. */
export interface Target {
  /** With forward slashes. Empty for the whole project. */
  path: string;
  /** Whether `path` starts at the project's root. If not, it may start in any folder. */
  fromRoot: boolean;
}

// A history goes into a model's context.
const LONGEST_PROMPT = 160;
const MOST_FILES = 5;

/** `file` is a path from the project's root, or an absolute one outside it. */
export function covers({ path, fromRoot }: Target, file: string): boolean {
  if (isAbsolute(file)) return false;
  const at = path === '' ? 0 : `/${file}/`.indexOf(`/${path}/`);
  return fromRoot ? at === 0 : at >= 0;
}

/** The latest turns that changed the target, in any of the project's worktrees. */
export function turnsChanging(
  grove: Db,
  projectId: string,
  target: Target,
  limit: number,
  isClosed: (sessionId: string) => boolean,
): FileTurn[] {
  const turns = new Map<number | string, FileTurn>();
  const namers = new Map<string, (path: string) => string>();
  for (const edit of editsNaming(grove, projectId, posix.basename(target.path))) {
    const { session_id, prompt_batch_id, agent, machine, at } = edit;
    const key = prompt_batch_id ?? session_id;
    const known = turns.get(key);
    if ((!known && turns.size === limit) || isClosed(session_id)) continue;
    const nameOf = namers.get(session_id) ?? pathNamer(edit);
    namers.set(session_id, nameOf);
    const spelled = pathsOfCall(edit);
    const files = spelled.map(nameOf).filter((file) => covers(target, file));
    if (known) known.files.push(...files);
    if (known || files.length === 0) continue;
    const turn = prompt_batch_id === null ? undefined : editingTurn(grove, prompt_batch_id);
    const prompt = turn?.prompt ? opening(turn.prompt, LONGEST_PROMPT) : null;
    const warning = turn?.rewound ? REWOUND : null;
    turns.set(key, {
      session_id,
      prompt_number: turn?.prompt_number ?? null,
      agent,
      machine,
      at,
      prompt,
      files,
      warning,
    });
  }
  return [...turns.values()].map((turn) => ({ ...turn, files: firstOf([...new Set(turn.files)].sort(), MOST_FILES) }));
}
