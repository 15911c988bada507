// The harness runs background tasks through a model. It offers their definitions, triggers, runs, models and skills.

import type { CallTool, HarnessContext } from './context.ts';
import { createTaskRegistry, type TaskRegistry } from './definitions/registry.ts';
import { createModels, type Models } from './models/models.ts';
import { createRunner, type Runner } from './run/runner.ts';
import { createSkills, type Skills } from './skills/skills.ts';
import { createTriggers, type Triggers } from './triggers/triggers.ts';

/** Background tasks: triggers say when, the registry says what, and the runner takes a model through the phases. */
export interface Harness {
  registry: TaskRegistry;
  models: Models;
  runner: Runner;
  triggers: Triggers;
  skills: Skills;
  /** No task runs before this. */
  start(callTool: CallTool): void;
  close(): Promise<void>;
}

export function createHarness(context: HarnessContext): Harness {
  const registry = createTaskRegistry(context);
  const models = createModels(context);
  const runner = createRunner(context, registry, models);
  const triggers = createTriggers(context, { registry, models, runner });
  const skills = createSkills(context);
  return {
    registry,
    models,
    runner,
    triggers,
    skills,
    start(callTool) {
      runner.open(callTool);
      triggers.start();
    },
    async close() {
      triggers.close();
      skills.close();
      await runner.close();
      await Promise.all([models.close(), registry.close()]);
    },
  };
}
