import { errorMessage } from '../../../../../src-shared/errors.ts';
import { PERSONAL_GROVE } from '../../../../../src-shared/operations/groves.ts';
import { SECOND } from '../../../../base/clock.ts';
import { withDeadline } from '../../../../base/deadline.ts';
import { unit } from '../../../../base/vectors.ts';
import { redact } from '../../../privacy/redaction/redact.ts';
import type { ProjectRow } from '../../../store/projects/projects.ts';
import type { MemoryContext } from '../../context.ts';
import { directionFrom, type EverydayOf } from '../../recall/everyday.ts';
import type { Embedder } from '../../semantic/embedder.ts';
import type { Directions } from './similarity.ts';

/** Never rejects: a text that is left out is compared by its words. */
export type DirectionsOf = (project: ProjectRow, texts: string[]) => Promise<Directions>;

// Someone is waiting for the list. What is not done by then is embedded for the next one.
const DEADLINE_MS = 5 * SECOND;
// A prompt's embedding may wait behind these, so they are few.
const TEXTS_AT_ONCE = 8;
// The directions of a project with more texts than this are started afresh.
const MOST_KEPT = 1000;

export function createDirections(
  { clock, log, hold }: MemoryContext,
  embedder: Embedder,
  everydayOf: EverydayOf,
): DirectionsOf {
  const kept = new Map<string, { model: string; known: Directions }>();

  return async (project, texts) => {
    const model = embedder.current();
    // Personal rules are among the texts.
    const isAllowed = (): boolean =>
      !hold.reason() && [project.grove, PERSONAL_GROVE].every((grove) => model?.isAllowedIn(grove));
    if (!model || !isAllowed()) return new Map();
    const last = kept.get(project.id);
    const known: Directions = last?.model === model.name && last.known.size < MOST_KEPT ? last.known : new Map();
    kept.set(project.id, { model: model.name, known });
    const missing = [...new Set(texts)].filter((text) => !known.has(text) && model.canRead(text));

    const embedMissing = async (signal: AbortSignal): Promise<void> => {
      const { mean } = await everydayOf(model, signal);
      while (missing.length > 0 && isAllowed()) {
        const some = missing.splice(0, TEXTS_AT_ONCE);
        const sent = some.map((text) => redact(text).toWellFormed());
        for (const [index, vector] of (
          await model.embed(sent, { urgent: true, projectId: project.id, signal })
        ).entries()) {
          known.set(some[index] as string, directionFrom(mean, unit(vector)));
        }
      }
    };
    if (missing.length > 0) {
      await withDeadline(clock, DEADLINE_MS, embedMissing, 'it').catch((error) =>
        log.warn('rules.grouped_by_words', { model: model.name, message: errorMessage(error) }),
      );
    }
    return new Map([...known].filter(([text]) => texts.includes(text)));
  };
}
