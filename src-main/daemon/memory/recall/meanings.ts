import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import { dot } from '../../../base/vectors.ts';
import type { Db } from '../../store/db/database.ts';
import * as rows from '../../store/memory/recall-vectors.ts';
import { directionFrom, type Everyday } from './everyday.ts';

/** What a prompt means, to one model. */
export interface PromptMeaning {
  model: string;
  /** Of length 1. */
  vector: Float32Array;
  everyday: Everyday;
}

/** How a prompt's meaning bears on memories of one kind. */
export interface Margins<Owner> {
  /** By how much each is closer to the prompt than chance would have it. The others are left out. */
  beyondChance: ReadonlyMap<Owner, number>;
  /** False for one that is too new to have a vector, or in a language that the model does not know. */
  isRead(owner: Owner): boolean;
}

/** How a prompt's meaning bears on a project's memory. */
export interface Closeness {
  sessions: Margins<string>;
  spores: Margins<number>;
  /** How close each text of a session's turns is: 1 for the closest, and 0 for one that is half as close. */
  within(sessionId: string): (turnId: number, kind: string) => number;
}

interface Point<Owner> {
  owner: Owner;
  vector: Int8Array;
  length: number;
  /** Its dot product with the centre, at length 1. Zero until it is worked out. */
  byCentre: number;
}

// Seen from the centre, unrelated texts are seldom closer than this cosine.
const CHANCE = 0.22;
// Among many memories some are close by chance, so one has to stand out by this many times their spread.
const STANDING_OUT = 3;
// A spread counts for half among this many memories. A few may well all be on the prompt's subject.
const FEW_MEMORIES = 25;
// In the centre, everyday requests count as much as this many memories.
const WEIGHT_OF_EVERYDAY = 8;
// The centre is worked out again once this share of the vectors has changed.
const DRIFT = 0.02;
// Each of these takes a hook about 10 ms to read.
const MOST_SESSIONS_AT_ONCE = 1500;
const MOST_SPORE_PASSAGES = 5000;
const MOST_PASSAGES_OF_A_SESSION = 1000;

function pointOf<Owner>({ owner, vector: bytes }: rows.OwnedVector<Owner>): Point<Owner> {
  const vector = new Int8Array(bytes);
  return { owner, vector, length: Math.hypot(...vector) || 1, byCentre: 0 };
}

/**
 * Gives the cosine between a prompt and a point as seen from the centre, where what all texts share falls away. It is
 * never more than their plain cosine, since two texts are not alike for both being far from the centre.
 */
function measureFrom(centre: Float32Array, prompt: Float32Array): (point: Point<unknown>) => number {
  const [promptByCentre, square] = [dot(prompt, centre), dot(centre, centre)];
  const distance = (byCentre: number): number => Math.sqrt(1 - 2 * byCentre + square);
  return (point) => {
    const { vector, length } = point;
    // A provider may serve another model under the same name.
    if (vector.length !== prompt.length || vector.length !== centre.length) return 0;
    point.byCentre ||= dot(centre, vector) / length;
    const plain = dot(prompt, vector) / length;
    const product = plain - promptByCentre - point.byCentre + square;
    return Math.min(plain, product / (distance(promptByCentre) * distance(point.byCentre))) || 0;
  };
}

function marginsOf<Owner>(points: Point<Owner>[], cosines: number[], least: number): Margins<Owner> {
  const spread = Math.sqrt(cosines.reduce((sum, cosine) => sum + cosine ** 2, 0) / points.length);
  const chance = Math.max(least, (STANDING_OUT * spread * points.length) / (points.length + FEW_MEMORIES));
  const margins = new Map<Owner, number>();
  points.forEach(({ owner }, index) => {
    const margin = (cosines[index] as number) - chance;
    if (margin > 0 && margin > (margins.get(owner) ?? 0)) margins.set(owner, margin);
  });
  return { beyondChance: margins, isRead: (owner) => points.some((point) => point.owner === owner) };
}

/** One model's vectors of one project's sessions and spores, in memory. */
export class Meanings {
  readonly scope: rows.VectorScope;
  /** By revision. */
  readonly #sessions = new Map<number, Point<string>>();
  #spores: Point<number>[] = [];
  #centre: Float32Array | undefined;
  #changes = 0;
  /** What the database held when it was last the same. */
  readonly #stamps = { sessions: '', spores: '' };

  constructor(scope: rows.VectorScope) {
    this.scope = scope;
  }

  /** Reads what has changed, as far as a hook has time for. Returns whether that was all. */
  refresh(grove: Db, personal?: Db): boolean {
    this.#readSpores(grove, personal);
    const stamp = rows.sessionRevisions(grove, this.scope);
    if (stamp === this.#stamps.sessions) return true;
    const revisions = new Set<number>(JSON.parse(stamp));
    for (const revision of this.#sessions.keys()) {
      if (!revisions.has(revision)) this.#changes += Number(this.#sessions.delete(revision));
    }
    const unread = [...revisions].filter((revision) => !this.#sessions.has(revision));
    for (const revision of unread.slice(-MOST_SESSIONS_AT_ONCE)) {
      const row = rows.sessionVectorAt(grove, this.scope, revision);
      if (row) this.#sessions.set(revision, pointOf(row));
      this.#changes++;
    }
    const isWhole = unread.length <= MOST_SESSIONS_AT_ONCE;
    this.#stamps.sessions = isWhole ? stamp : '';
    return isWhole;
  }

  closenessTo({ vector, everyday }: PromptMeaning, grove: Db): Closeness {
    const sessions = [...this.#sessions.values()];
    const measure = measureFrom(this.#centreOf(sessions, everyday), vector);
    // "The linter fails" is close to each earlier time that it did, and none of those helps.
    const asked = directionFrom(everyday.mean, vector);
    const chores = everyday.requests.map((request) => dot(asked, directionFrom(everyday.mean, request)));
    const least = Math.max(CHANCE, ...chores);
    const { beyondChance, isRead } = marginsOf(sessions, sessions.map(measure), least);
    return {
      // A session in another language has a vector too, from the odd English line or piece of code.
      sessions: { beyondChance, isRead: (id) => isRead(id) && rows.arePromptsEmbedded(grove, id) },
      spores: marginsOf(this.#spores, this.#spores.map(measure), least),
      within: (sessionId) => {
        const of = { sessionId, model: this.scope.model, limit: MOST_PASSAGES_OF_A_SESSION };
        const cosines = new Map<string, number>();
        for (const row of rows.passageVectorsOf(grove, of)) {
          const key = `${row.owner} ${row.kind}`;
          cosines.set(key, Math.max(cosines.get(key) ?? 0, measure(pointOf(row))));
        }
        const best = Math.max(0, ...cosines.values()) || 1;
        return (turnId, kind) => Math.max(0, (2 * (cosines.get(`${turnId} ${kind}`) ?? 0)) / best - 1);
      },
    };
  }

  #readSpores(grove: Db, personal?: Db): void {
    const sources: [Db, rows.VectorScope][] = [[grove, this.scope]];
    if (personal) sources.push([personal, { ...this.scope, projectId: PERSONAL_PROJECT }]);
    const stamp = sources.map(([db, scope]) => rows.sporeVectorsStamp(db, scope)).join();
    if (stamp === this.#stamps.spores) return;
    const spores = sources.flatMap(([db, scope]) => rows.sporeVectors(db, scope, MOST_SPORE_PASSAGES).map(pointOf));
    this.#changes += Math.abs(spores.length - this.#spores.length) || 1;
    this.#spores = spores;
    this.#stamps.spores = stamp;
  }

  #centreOf(sessions: Point<string>[], { mean }: Everyday): Float32Array {
    const isCurrent = this.#changes <= DRIFT * (sessions.length + this.#spores.length);
    if (isCurrent && this.#centre?.length === mean.length) return this.#centre;
    const points = [...sessions, ...this.#spores].filter(({ vector }) => vector.length === mean.length);
    const sum = mean.map((value) => value * WEIGHT_OF_EVERYDAY);
    for (const point of points) {
      const { vector, length } = point;
      for (let index = 0; index < sum.length; index++) (sum[index] as number) += (vector[index] as number) / length;
      point.byCentre = 0;
    }
    this.#changes = 0;
    this.#centre = sum.map((value) => value / (points.length + WEIGHT_OF_EVERYDAY));
    return this.#centre;
  }
}
