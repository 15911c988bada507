import * as z from 'zod';

export const kebabCase = z.string().regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, 'must be kebab-case, such as "weekly-review"');

export const modelName = z.string().regex(/^[^/]+\/.+$/, 'must be provider/model, such as "local/qwen3"');

const fetchConfig = z.strictObject({
  tool: z.string().describe('A read tool, which the harness calls itself'),
  params: z.record(z.string(), z.unknown()).default({}),
  itemField: z.string().describe('The list in its result'),
  emptySkip: z.boolean().default(true).describe('With an empty list, skip the phase and call no model'),
});

const accelerator = z.strictObject({
  initial_batch_size: z.int().min(1).default(5),
  max_batch_size: z.int().min(1).default(20),
  ramp_factor: z.number().min(1).default(1.5),
  success_threshold: z.number().min(0).max(1).default(0.85),
});

const resultSchema = z.record(z.string(), z.unknown());

const omit = z.array(z.string()).optional().describe('Fields of the input that the model is not shown');
const question = z
  .string()
  .trim()
  .min(1)
  .optional()
  .describe('What to ask after the input, where a small model heeds it');

const resultIn = z.string().optional().describe('Hands the result on as the one item of a list with this name');

const restates = z
  .string()
  .optional()
  .describe("A text of the result that must be a new sentence, mostly in the input's words");

const finishAs = z
  .string()
  .regex(/^[a-z][a-z_]*$/, 'must be a name such as save_lesson')
  .optional()
  .describe('Another name for the tool finish');

const compact = z.strictObject({
  systemPrompt: z.string().trim().min(1).optional(),
  tools: z.array(z.string()).optional(),
  result: resultSchema.optional(),
  finishAs,
  resultIn,
  restates,
  omit,
  question,
});

const phase = z.strictObject({
  name: kebabCase,
  systemPrompt: z.string().trim().default('').describe('Required, unless the phase has forEach'),
  tools: z.array(z.string()),
  turnBudget: z
    .int()
    .min(0)
    .max(100)
    .default(0)
    .describe('The most model turns; in a map phase, for each item. Required, unless the phase has forEach'),
  advisor: modelName.optional(),
  readOnly: z.boolean().default(false),
  mode: z.enum(['agent', 'map']).default('agent'),
  retry: z
    .strictObject({ attempts: z.int().min(1).max(10).default(3), backoffSeconds: z.number().min(0).default(2) })
    .prefault({}),
  fetchConfig: fetchConfig.optional().describe("What a map phase iterates over, or another phase's input"),
  argMap: z
    .record(z.string(), z.record(z.string(), z.string()))
    .default({})
    .describe("By tool and then by argument, the item's field that fills it"),
  accelerator: accelerator.prefault({}),
  dependsOn: z.array(kebabCase).optional().describe('The phases whose results it needs; by default the one before'),
  result: resultSchema.optional().describe('A JSON Schema of the object that ends the phase'),
  mustCall: z.string().optional().describe('One of its tools, without a call of which the phase cannot finish'),
  oncePer: z
    .string()
    .optional()
    .describe('An earlier list, as phase.field. The phase ends once mustCall has succeeded for each entry'),
  skipIfEmpty: z.string().optional().describe('An earlier result, as phase.field. If it is empty, skip this phase'),
  forEach: z
    .string()
    .optional()
    .describe('An earlier list, as phase.field. With no model, the one tool gets each item'),
  finishAs,
  resultIn,
  restates,
  omit,
  question,
  compact: compact.optional().describe("What replaces these keys where the model's context is under 8,192 tokens"),
});

export const taskDefinition = z.strictObject({
  name: kebabCase,
  description: z.string().default(''),
  isDefault: z.boolean().default(false).describe('Run when a session settles'),
  triggers: z
    .strictObject({
      schedule: z.string().optional().describe('A cron expression, in local time'),
      requireSettledSessions: z.boolean().default(false),
      settledSessionIdleMinutes: z.number().min(0).default(5),
    })
    .prefault({}),
  phases: z.array(phase).min(1),
});

export type TaskDefinition = z.output<typeof taskDefinition>;
export type PhaseDefinition = z.output<typeof phase>;
