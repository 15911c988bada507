import { HyphaError } from '../../../../src-shared/errors.ts';
import type { TaskSpore } from '../../../../src-shared/operations/vault-tools.ts';
import { excerpt } from '../../memory/digest/excerpt.ts';
import { type Gate, passesGate } from '../../store/harness/session-gate.ts';
import { givenBatches } from '../../store/harness/watermarks.ts';
import { type StoredSpore, sourcesOf, sporeById } from '../../store/memory/spores.ts';
import type { Grove, Synchronous } from '../../store/store.ts';
import { withFreshness } from '../../watcher/anchors/freshness.ts';
import type { TaskScope } from '../context.ts';
import { tokensOf } from '../models/context-window.ts';
import { LONGEST_TEXT } from './turns.ts';

/** The vault as one run may see it at this moment. */
export interface View extends Gate {
  grove: Grove;
  run: TaskScope;
  isWithheld(sessionId: string): boolean;
  /** Takes a path from the project's root. */
  isExcluded(file: string): boolean;
  /** Whether a file is excluded or holds secrets. Takes an absolute path. */
  isHidden(file: string): boolean;
}

/** Lends `work` the run's view of the vault. */
export type WithView = <Result>(work: (view: View) => Synchronous<Result>) => Result;

export function mayRead({ grove, projectId, settledBefore, isWithheld }: View, sessionId: string): boolean {
  return passesGate(grove, { projectId, settledBefore }, sessionId) && !isWithheld(sessionId);
}

/** What a run learned while a session was settled is not lost because the session has resumed since. */
export function mayWriteAbout(view: View, sessionId: string, batchId?: number): boolean {
  if (mayRead(view, sessionId)) return true;
  const given = givenBatches(view.grove, view.run.runId).filter(({ session_id }) => session_id === sessionId);
  return given.some(({ id }) => id === (batchId ?? id)) && !view.isWithheld(sessionId);
}

/** One message for every cause, so that it reveals nothing about a session that the task may not read. */
export function notReadable(what: string): HyphaError {
  return new HyphaError('not_found', `There is no ${what} among this project's settled sessions.`);
}

/** Whether a task may see a spore. An automatic fix quotes its session, so that session must be readable. */
export function maySee(view: View, { project_id, author, imported, sources, files }: StoredSpore): boolean {
  if (project_id !== view.projectId || imported?.routine || files.some(view.isExcluded)) return false;
  if (sources.length === 0) return true;
  return sources.some(({ session_id }) =>
    author === 'hypha' ? mayRead(view, session_id) : !view.isWithheld(session_id),
  );
}

export function visibleSpore(view: View, id: number): StoredSpore {
  const spore = sporeById(view.grove, id);
  if (spore && maySee(view, spore)) return spore;
  throw new HyphaError('not_found', `This project has no spore with id ${id}.`);
}

export function sporeForTask(view: View, worktree: string, spore: StoredSpore): TaskSpore {
  const { id, type, content, author, pinned, files, freshness, updated_at } = withFreshness(
    view.grove,
    worktree,
    spore,
  );
  const turn_ids = sourcesOf(view.grove, id)
    .filter(({ session_id }) => mayRead(view, session_id))
    .flatMap(({ prompt_batch_id }) => prompt_batch_id ?? []);
  const shown = excerpt(content, LONGEST_TEXT);
  return { id, type, content: shown, author, pinned, files, freshness, turn_ids, learned_at: updated_at };
}

// In characters: about 16,000 tokens. However large its context, a model reads more than this less well.
const LONGEST_FETCH = 64_000;
// The fields around a fetch's list.
const TOKENS_AROUND_LIST = 60;

/** The tokens that the items of a fetch may take. */
export const roomForItems = ({ run }: View): number => run.room - TOKENS_AROUND_LIST;

/** The first items, until they fill one fetch or the model's room. There is always room for one. */
export function* whileRoom<Item>(view: View, items: Iterable<Item>): Generator<Item> {
  let [characters, tokens] = [0, 0];
  for (const item of items) {
    tokens += tokensOf(item);
    if (characters > 0 && tokens > roomForItems(view)) return;
    yield item;
    characters += JSON.stringify(item).length;
    if (characters >= LONGEST_FETCH) return;
  }
}
