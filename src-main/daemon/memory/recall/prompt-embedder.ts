import { errorSentence } from '../../../../src-shared/errors.ts';
import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import { MINUTE, SECOND } from '../../../base/clock.ts';
import { withDeadline } from '../../../base/deadline.ts';
import { unit } from '../../../base/vectors.ts';
import { PLAN_HANDOVER } from '../../agents/typed-text.ts';
import { hasVectors } from '../../store/memory/recall-vectors.ts';
import type { ProjectRow } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import { CapReached, type Embedder, type EmbeddingModel } from '../semantic/embedder.ts';
import { readPersonal } from '../spores/personal.ts';
import type { EverydayOf } from './everyday.ts';
import type { PromptMeaning } from './meanings.ts';
import { profileOf } from './profile.ts';
import { namesASubject } from './ranking.ts';

/** A prompt that the model is at work on. */
export interface PendingMeaning {
  model: string;
  /** Null, and counted, if the meaning is not there in this many milliseconds. Never rejects. */
  within(ms: number): Promise<PromptMeaning | null>;
}

/** Gets the meaning of prompts. They must have been redacted, and let in by the gate. */
export interface PromptEmbedder {
  isOn(): boolean;
  /** Readies the model for the project's next prompt. Returns at once. */
  warm(project: ProjectRow): void;
  /** For a hook. Null if the prompt goes by words. */
  begin(project: ProjectRow, prompt: string): PendingMeaning | null;
  /** Waits for the model to load, and counts nothing. A notice says why a model that should have answered did not. */
  forPreview(project: ProjectRow, prompt: string): Promise<{ meaning: PromptMeaning | null; notice: string | null }>;
  /** How many hooks have gone without their prompt's meaning since the daemon started. */
  hooksByWords(): number;
}

// A prompt's start names its subject. The built-in model reads this many characters in the time that words take.
const LONGEST_READ = 200;
// Time for a model to load. Work that a hook has given up on goes on this long, since it may be what loads the model.
const PATIENCE_MS = 10 * SECOND;
// One slow answer is a busy moment. This many in a row is a fault.
const MISSES_BEFORE_ALERT = 5;
// After that the model is left alone, twice as long with each miss, so that a spell of load costs only seconds.
const REST_MS = { first: 5 * SECOND, longest: 5 * MINUTE };

const restAfter = (misses: number): number =>
  misses < MISSES_BEFORE_ALERT ? 0 : Math.min(REST_MS.longest, REST_MS.first * 2 ** (misses - MISSES_BEFORE_ALERT));

function textToEmbed(prompt: string): string {
  const start = prompt
    .trimStart()
    .replace(PLAN_HANDOVER, '')
    .slice(0, 4 * LONGEST_READ);
  return start.replace(/\s+/g, ' ').slice(0, LONGEST_READ).trim().toWellFormed();
}

export function createPromptEmbedder(
  context: MemoryContext,
  embedder: Embedder,
  everydayOf: EverydayOf,
): PromptEmbedder {
  const { store, config, clock, log, alerts, events, hold } = context;
  let hooksByWords = 0;
  let streak = { model: config.current().embeddings.model, misses: 0, lastAt: 0 };

  function endStreak(): void {
    streak = { model: config.current().embeddings.model, misses: 0, lastAt: 0 };
    alerts.resolve('recall_by_words');
  }
  config.onChange(() => {
    if (config.current().embeddings.model !== streak.model) endStreak();
  });

  function allowedModel({ grove }: ProjectRow): EmbeddingModel | null {
    const model = embedder.current();
    return model?.isAllowedIn(grove) && !hold.reason() ? model : null;
  }

  function hasAnyVector({ id, grove }: ProjectRow, { name: model }: EmbeddingModel): boolean {
    if (store.withGrove(grove, (db) => hasVectors(db, { projectId: id, model }))) return true;
    return readPersonal(context, id, (db) => hasVectors(db, { projectId: PERSONAL_PROJECT, model })) ?? false;
  }

  /** Null where meaning could add nothing, or the model may not see the text. */
  function modelFor(project: ProjectRow, text: string): EmbeddingModel | null {
    const model = allowedModel(project);
    return model?.canRead(text) && namesASubject(profileOf([[text, 1]])) && hasAnyVector(project, model) ? model : null;
  }

  function meaningOf(model: EmbeddingModel, text: string, projectId: string): Promise<PromptMeaning> {
    const embed = async (signal: AbortSignal): Promise<PromptMeaning> => {
      const asking = model.embed([text], { urgent: true, projectId, signal });
      const [[vector], everyday] = await Promise.all([asking, everydayOf(model, signal)]);
      return { model: model.name, vector: unit(vector as Float32Array), everyday };
    };
    return withDeadline(clock, PATIENCE_MS, embed, 'it');
  }

  function warm(project: ProjectRow): void {
    const model = allowedModel(project);
    if (!model || (model.provider && !hasAnyVector(project, model))) return;
    model.warm();
    // A failure shows again, and is counted, at the next prompt.
    withDeadline(clock, PATIENCE_MS, (signal) => everydayOf(model, signal)).catch(() => {});
  }

  function goByWords({ name }: EmbeddingModel, cause: string): null {
    hooksByWords++;
    events.changed('embeddings');
    log.info('injection.by_words', { model: name, cause });
    return null;
  }

  function miss(model: EmbeddingModel, error: unknown): null {
    const cause = errorSentence(error);
    if (error instanceof CapReached) return goByWords(model, cause);
    streak.lastAt = clock.now();
    if (++streak.misses >= MISSES_BEFORE_ALERT) {
      alerts.raise({
        kind: 'recall_by_words',
        message: `${streak.misses} times in a row, a prompt went without ${model.name}: ${cause}`,
        suggestedAction: model.provider
          ? 'Prompts still get notes by their words. If the provider is too slow, `hypha embeddings enable` uses the built-in model.'
          : 'Prompts still get notes by their words. If the machine is not overloaded, restart Hypha.',
      });
    }
    return goByWords(model, cause);
  }

  function begin(project: ProjectRow, prompt: string): PendingMeaning | null {
    const text = textToEmbed(prompt);
    const model = modelFor(project, text);
    if (!model) return null;
    if (!model.isReady()) {
      // No fault: the model ends when idle, and one that cannot load has an alert of its own.
      warm(project);
      return goByWords(model, 'it was not loaded.');
    }
    const isResting = Math.abs(clock.now() - streak.lastAt) < restAfter(streak.misses);
    if (isResting) return goByWords(model, 'it has been failing.');
    const meaning = meaningOf(model, text, project.id);
    // Nobody may come for it, if the event cannot be stored.
    meaning.catch(() => {});
    return {
      model: model.name,
      async within(ms) {
        if (ms <= 0) return goByWords(model, 'the hook could not wait.');
        try {
          const found = await withDeadline(clock, Math.round(ms), () => meaning, 'it');
          endStreak();
          return found;
        } catch (error) {
          return miss(model, error);
        }
      },
    };
  }

  return {
    isOn: () => Boolean(config.current().embeddings.model),
    warm,
    begin,
    async forPreview(project, prompt) {
      const text = textToEmbed(prompt);
      const model = modelFor(project, text);
      try {
        return { meaning: model && (await meaningOf(model, text, project.id)), notice: null };
      } catch (error) {
        const cause = errorSentence(error);
        if (error instanceof CapReached) return { meaning: null, notice: `Matched by words only. ${cause}` };
        return { meaning: null, notice: `Matched by words only, because ${model?.name} failed: ${cause}` };
      }
    },
    hooksByWords: () => hooksByWords,
  };
}
