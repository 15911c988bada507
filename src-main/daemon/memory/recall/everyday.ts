// Models differ in how alike they call any two texts about software. These requests, which are made in every project
// and say nothing of its subject, show where a model's middle is, even before a project has any history.
import { unit } from '../../../base/vectors.ts';
import type { EmbeddingModel } from '../semantic/embedder.ts';

const REQUESTS = [
  'Commit this and push it.',
  'Run the tests and fix the ones that fail.',
  'Fix the lint errors.',
  'The build is failing in CI.',
  'Rebase on main and resolve the merge conflicts.',
  'Create a pull request.',
  'Review the changes in this branch.',
  'Address the review comments.',
  'Can you explain what this code does?',
  'Yes, go ahead with that plan.',
  'Add a test for this.',
  'Why does this give an error?',
];

export type Vector = Float32Array | Int8Array;

/** The vectors of everyday requests, from one model. */
export interface Everyday {
  requests: Float32Array[];
  mean: Float32Array;
}

/** Embeds them once for each model. */
export type EverydayOf = (model: EmbeddingModel, signal: AbortSignal) => Promise<Everyday>;

/** Which way a vector of length 1 lies from a centre. */
export const directionFrom = (centre: Float32Array, vector: Float32Array): Float32Array =>
  unit(vector.map((value, index) => value - (centre[index] as number)));

export function createEveryday(): EverydayOf {
  let known: { name: string; everyday: Promise<Everyday> } | undefined;

  async function embed(model: EmbeddingModel, signal: AbortSignal): Promise<Everyday> {
    const requests = (await model.embed(REQUESTS, { urgent: true, signal })).map(unit);
    const meanAt = (_: number, index: number): number =>
      requests.reduce((sum, request) => sum + (request[index] as number), 0) / requests.length;
    return { requests, mean: (requests[0] as Float32Array).map(meanAt) };
  }

  return (model, signal) => {
    if (known?.name === model.name) return known.everyday;
    const asked = { name: model.name, everyday: embed(model, signal) };
    known = asked;
    asked.everyday.catch(() => {
      if (known === asked) known = undefined;
    });
    return asked.everyday;
  };
}
