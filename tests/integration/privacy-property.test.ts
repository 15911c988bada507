import * as fc from 'fast-check';
import { test } from 'vitest';
import { openWorld } from '../support/privacy-world.ts';

const WEIGHTS = {
  begin: 5,
  resume: 5,
  remember: 4,
  edit: 3,
  forget: 3,
  backup: 3,
  restore: 3,
  pauseOrResume: 2,
  excludeOrInclude: 2,
  disconnectOrConnect: 1,
  leaveOut: 2,
  importHistory: 1,
  merge: 1,
  move: 2,
  deleteSession: 2,
  deleteProject: 1,
  purgeSession: 1,
  export: 2,
  importExport: 2,
  restart: 1,
};
const step = fc.tuple(
  fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight }))),
  fc.nat(11),
);
// PRIVACY_SEEDS=100 tries more. Each sequence is a test of its own, since it needs a home of its own.
const SEEDS = Array.from({ length: Number(process.env.PRIVACY_SEEDS ?? 12) }, (_, seed) => seed + 1);

for (const seed of SEEDS) {
  test(`whatever the user does, what is withheld is nowhere and all else is there once: seed ${seed}${seed > 2 ? ' @slow' : ''}`, async () => {
    const steps = await fc.sample(step, { seed, numRuns: 30, unbiased: true });
    const world = await openWorld();
    for (const [index, [name, choice]] of steps.entries()) {
      try {
        await world.take(name, choice);
        if (name === 'restore' || index === steps.length - 1) await world.check();
      } catch (error) {
        throw new Error(
          `After ${steps
            .slice(0, index + 1)
            .map((one) => one.join(':'))
            .join(' ')}`,
          { cause: error },
        );
      }
    }
  });
}
