import * as z from 'zod';
import type { AnswerFact, Fact } from './facts.ts';

const optionalText = z.string().optional();
export const endingState = z
  .object({
    /** The offset of the row that holds the text. */
    offset: z.int().min(0),
    at: optionalText,
    turnId: optionalText,
    promptKey: optionalText,
    presumed: z.boolean().optional(),
  })
  .optional();
type EndingState = z.output<typeof endingState>;

/**
 * Tells a turn's answer by what follows it, since the field that marks a turn's end is often left out. Text is the
 * answer when the next prompt or the end of the transcript comes before any further call.
 */
interface Endings {
  /** A row's facts, after whatever they settle about the text before them. */
  follow(facts: Fact[], offset: number): Fact[];
  /** The turn has ended. */
  close(): Fact[];
  /** The turn went on, or was cut short, so its latest text was no answer. */
  dismiss(): Fact[];
  /** The transcript ends here for now. */
  presume(): Fact[];
  state(): EndingState;
}

export function followEndings(saved: EndingState, textAt: (offset: number) => string | undefined): Endings {
  let open = saved;
  let text = saved && textAt(saved.offset);

  function answer(verdict: Pick<AnswerFact, 'final' | 'presumed'>): Fact[] {
    if (!open || !text) return [];
    const { at, turnId, promptKey } = open;
    return [{ kind: 'answer', at, turnId, promptKey, text, ...verdict }];
  }

  function settle(final: boolean): Fact[] {
    const facts = final || open?.presumed ? answer({ final }) : [];
    open = undefined;
    return facts;
  }

  function settledBy(fact: Fact, offset: number): Fact[] {
    if (fact.kind === 'prompt') return settle(!fact.midTurn);
    if (fact.kind === 'call' || fact.kind === 'result') return settle(false);
    if (fact.kind !== 'answer') return [];
    const earlier = settle(false);
    const { at, turnId, promptKey } = fact;
    if (!fact.final) open = { offset, at, turnId, promptKey };
    text = fact.text;
    return earlier;
  }

  return {
    follow: (facts, offset) => facts.flatMap((fact) => [...settledBy(fact, offset), fact]),
    close: () => settle(true),
    dismiss: () => settle(false),
    presume() {
      open &&= { ...open, presumed: true };
      return answer({ final: true, presumed: true });
    },
    state: () => open,
  };
}
