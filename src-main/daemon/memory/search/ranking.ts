import type { Kind } from '../../store/memory/search-index.ts';
import type { Found, ScoredDocument } from '../../store/memory/search-query.ts';
import { bm25, type Damping, rarity } from '../../store/memory/search-scoring.ts';

/** One entry of a ranking. `toHits` turns a page of them into results. */
export interface Candidate {
  grove: string;
  kind: Kind;
  /** The id of the batch, activity or spore. */
  id: number;
  session_id: string | null;
  score: number;
  /** The share of the query's words that it holds. */
  coverage?: number;
  /** Which of its passages matched, if it was found more by meaning than by words. */
  passage?: number;
}

export interface GroveMatches extends Found {
  grove: string;
  /** The number of terms said in each of the documents' sessions. */
  sessionLengths: Map<string, number>;
}

type Match = ScoredDocument & { grove: string; sessionLength: number };

const KIND_WEIGHTS: Partial<Record<Kind, number>> = {
  // A call repeats the names of files and commands, and says less about them than a sentence does.
  tool_call: 0.6,
  // Another tool's observations retell the sessions many times over, so the sessions themselves go first.
  observation: 0.5,
};
// What two neighbouring words of the query add by standing together, as a share of the commoner one's weight.
const CLOSENESS = 0.75;
// A long session mentions everything once. It is about what it comes back to, for its length.
const SESSION_DAMPING: Damping = { saturation: 4, dilution: 0.9 };

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const bestFirst = (a: Candidate, b: Candidate): number => b.score - a.score || b.id - a.id;

function addUp(lists: number[][]): number[] {
  return (lists[0] ?? []).map((_, term) => sum(lists.map((list) => list[term] ?? 0)));
}

const weightOfKind = ({ kind }: ScoredDocument): number => KIND_WEIGHTS[kind] ?? 1;

/** The score of several documents that are read as one text. */
function scoreTogether(documents: ScoredDocument[], weights: number[], relativeLength: number): number {
  const closeness = weights.map((weight, term) =>
    documents.some(({ closeToNext }) => closeToNext[term]) ? Math.min(weight, weights[term + 1] as number) : 0,
  );
  return bm25(addUp(documents.map(({ counts }) => counts)), weights, relativeLength) + CLOSENESS * sum(closeness);
}

/** A prompt and its answer are one thought, so the better of the two is scored as both together. */
function scoreTurns(matches: Match[], weights: number[]): void {
  const talk = matches.filter(({ kind }) => kind === 'prompt' || kind === 'answer');
  for (const turn of Map.groupBy(talk, ({ id }) => id).values()) {
    const [best, other] = turn.sort(bestFirst) as [Match, Match?];
    const relativeLength = (best.relativeLength + (other?.relativeLength ?? 1)) / 2;
    best.score = scoreTogether(turn, weights, relativeLength);
  }
}

/**
 * Adds each session's score, as one long text, to its best match. Its other matches gain in proportion, so that weak
 * ones do not crowd out other sessions. A spore stands for a whole session, and an observation only for itself.
 */
function scoreSessions(matches: Match[], weights: number[]): void {
  const sessions = [...Map.groupBy(matches, (match) => match.session_id ?? match).values()].map((members) => ({
    members,
    best: members.sort(bestFirst)[0] as Match,
    counts: addUp(members.map((member) => member.counts.map((count) => count * weightOfKind(member)))),
  }));
  const real = sessions.filter(({ best }) => best.session_id !== null);
  const averageLength = sum(real.map(({ best }) => best.sessionLength)) / real.length;
  // A word that many documents hold still tells sessions apart, if those documents are in few of them.
  const sessionWeights = weights.map(
    (weight, term) => weight / 2 + rarity(real.filter(({ counts }) => counts[term]).length, real.length),
  );
  for (const { members, best, counts } of sessions) {
    const relativeLength = best.session_id === null ? best.relativeLength : best.sessionLength / averageLength;
    if (best.kind === 'observation') continue;
    const gain = 1 + bm25(counts, sessionWeights, relativeLength, SESSION_DAMPING) / best.score;
    for (const member of members) member.score *= gain;
  }
}

/** One ranking, best first. Terms are weighed over all the groves, so that their scores compare. */
export function rankMatches(groves: GroveMatches[]): Candidate[] {
  const total = sum(groves.map((found) => found.total));
  const weights = addUp(groves.map((found) => found.frequencies)).map((frequency) => rarity(frequency, total));
  const matches = groves.flatMap(({ grove, documents, sessionLengths }) =>
    documents.map((document) => ({
      ...document,
      grove,
      coverage: document.counts.filter(Boolean).length / document.counts.length,
      sessionLength: sessionLengths.get(document.session_id ?? '') ?? 1,
      score: weightOfKind(document) * scoreTogether([document], weights, document.relativeLength),
    })),
  );
  scoreTurns(matches, weights);
  scoreSessions(matches, weights);
  return matches.sort(bestFirst);
}
