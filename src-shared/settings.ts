import * as z from 'zod';
import { groveName } from './operations/groves.ts';
import { modelName } from './task-definition.ts';

const minutes = (fallback: number, description: string): z.ZodDefault<z.ZodNumber> =>
  z.number().positive().default(fallback).describe(description);

const days = (fallback: number, fewest: number, description: string): z.ZodDefault<z.ZodInt> =>
  z.int().min(fewest).max(36_500).default(fallback).describe(description);

const power = z
  .strictObject({
    idle_after_minutes: minutes(5, 'Minutes without activity before the daemon is idle'),
    sleep_after_minutes: minutes(30, 'Minutes without activity before it sleeps'),
    deep_sleep_after_minutes: minutes(90, 'Minutes without activity before it stops background jobs'),
  })
  .refine((value) => value.sleep_after_minutes >= value.idle_after_minutes, {
    path: ['sleep_after_minutes'],
    message: 'must be at least idle_after_minutes',
  })
  .refine((value) => value.deep_sleep_after_minutes >= value.sleep_after_minutes, {
    path: ['deep_sleep_after_minutes'],
    message: 'must be at least sleep_after_minutes',
  });

const pathRule = z
  .strictObject({
    path: z
      .string()
      .regex(/^(~$|~?[/\\]|\*\*[/\\]|[A-Za-z]:[/\\])/, 'must be a full path, or begin with ~/ or **/')
      .describe('A folder, with all below it. It may hold *, ? and **'),
    grove: groveName.optional().describe('The grove that new projects there go to'),
    exclude: z.boolean().optional().describe('Keep it out; false makes an exception to an earlier rule'),
  })
  .refine((rule) => !(rule.exclude && rule.grove), {
    path: ['grove'],
    message: 'must be left out with exclude = true',
  });
export type PathRule = z.output<typeof pathRule>;

function isTrustworthyUrl(text: string): boolean {
  const url = URL.parse(text);
  return (
    url?.protocol === 'https:' ||
    (url?.protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))
  );
}

const PROVIDER_TYPES = ['openai-compatible', 'anthropic', 'claude-cli', 'openai', 'google'] as const;

const price = z.strictObject({
  input: z.number().min(0).describe('US dollars for a million tokens sent'),
  output: z.number().min(0).describe('US dollars for a million tokens received'),
});

export const providerFields = z.strictObject({
  type: z.enum(PROVIDER_TYPES).describe('The API that it speaks'),
  base_url: z
    .url({ protocol: /^https?$/ })
    .regex(/^[^/]*\/\/[^/@]*(\/|$)/, 'must hold no user name or password')
    .optional()
    .describe('Its address, such as http://127.0.0.1:11434/v1 for Ollama'),
  api_key_env: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "must be a variable's name, not the key itself")
    .optional()
    .describe('The environment variable that holds its key'),
  api_key_file: z.string().min(1).optional().describe('A private file that holds its key'),
  command: z.string().min(1).optional().describe('For claude-cli, the program to run (default: claude)'),
  local: z.boolean().optional().describe('Whether its models run on your own hardware (default: by its address)'),
  timeout_seconds: z.number().positive().optional().describe('How long one request may take'),
  max_output_tokens: z.int().min(1).optional().describe('The longest answer to one request'),
  context_tokens: z
    .int()
    .min(1024)
    .optional()
    .describe("Its models' context size (default for a local one: what the server says, else 4096)"),
  concurrency: z.int().min(1).optional().describe('The most requests at once (default for a local one: 1)'),
  temperature: z.number().min(0).max(2).optional().describe('The sampling temperature (default for a local one: 0.2)'),
  prices: z.record(z.string(), price).optional().describe('What its models cost, by model'),
});

// OpenAI is only one of the servers that speak its API, so that type has no natural address.
const provider = providerFields.refine(({ type, base_url }) => base_url || type !== 'openai-compatible', {
  path: ['base_url'],
  message: 'must be given for an openai-compatible provider',
});
export type Provider = z.output<typeof provider>;

/** Claude Code and Codex cut a hook's text at about 10,000 characters. */
export const LARGEST_INJECTION_BYTES = 9500;
/** About 600 tokens. Only pins take a briefing past this. */
export const USUAL_BRIEFING_BYTES = 2500;

const injectionSwitch = z.boolean().describe('Whether to inject it');
const injectionBudget = z.int().min(0).max(LARGEST_INJECTION_BYTES).describe('The most bytes that it may take');
const injectionOverride = z.strictObject({ enabled: injectionSwitch, max_bytes: injectionBudget }).partial().optional();
const injectionDefault = (bytes: number): z.ZodPrefault<z.ZodType<{ enabled: boolean; max_bytes: number }, object>> =>
  z.strictObject({ enabled: injectionSwitch.default(true), max_bytes: injectionBudget.default(bytes) }).prefault({});

const injection = z.strictObject({
  // A briefing uses all of its budget only for pins.
  briefing: injectionDefault(LARGEST_INJECTION_BYTES),
  prompt: injectionDefault(3000),
  error: injectionDefault(2000),
  projects: z
    .record(
      z.string(),
      z.strictObject({ briefing: injectionOverride, prompt: injectionOverride, error: injectionOverride }),
    )
    .default({})
    .describe("What differs for a project, by the project's id"),
});

const hint = (fallback: boolean): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(fallback).describe('Tell the agent that has just edited the file, once');

/** Everything that config.toml may hold. Every key is optional. */
export const settingsSchema = z.strictObject({
  server: z
    .strictObject({
      port: z.int().min(0).max(65535).optional().describe('The loopback port, from the next start; 0 is any free one'),
    })
    .prefault({}),
  power: power.prefault({}),
  capture: z
    .strictObject({
      session_idle_minutes: minutes(5, 'Minutes without an event before a session counts as completed'),
    })
    .prefault({}),
  projects: z
    .strictObject({
      opt_in: z.boolean().default(false).describe('Capture only the paths that a rule lists'),
      rules: z.array(pathRule).default([]).describe('Rules that send a path to a grove, or exclude it'),
    })
    .prefault({}),
  import: z
    .strictObject({
      folders: z.array(z.string().min(1)).default([]).describe('Further folders in which import looks for transcripts'),
      follow: z
        .boolean()
        .default(true)
        .describe('Keep reading the history of an agent that has no hooks, once it has been imported'),
    })
    .prefault({}),
  retention: z
    .strictObject({
      prune_tool_output: z.boolean().default(true).describe('Remove the old output of tool calls that did not fail'),
      tool_output_days: days(180, 1, "Days to keep a tool call's output, counted from when Hypha stored it"),
      // As far back as the weekly backups reach, so that any of them can be brought up to date.
      buffer_days: days(35, 0, "Days to keep a finished session's buffer. It also waits for a backup that holds it"),
      log_days: days(
        90,
        1,
        'Days to keep older logs, reports, resolved alerts and the record of what agents were told',
      ),
    })
    .prefault({}),
  mcp: z
    .strictObject({
      open_groves: z.array(groveName).default([]).describe("Groves whose agents may reach each other's projects"),
    })
    .prefault({}),
  injection: injection.prefault({}),
  watcher: z
    .strictObject({
      automatic: z.boolean().default(true).describe('Watch a project as soon as a session is captured in it'),
      hints: z
        .strictObject({
          co_change_prediction: hint(false),
          untouched_test_companion: hint(true),
          trust_drop: hint(false),
          tremor_hotspot: hint(false),
          graph_vs_disk_drift: hint(false),
          spores: z
            .boolean()
            .default(true)
            .describe('Tell an agent the spores about code that it reads or edits, once'),
          collisions: z
            .boolean()
            .default(true)
            .describe('Tell an agent of the other live sessions in its worktree, and of the files that they change'),
        })
        .prefault({}),
    })
    .prefault({}),
  notifications: z
    .strictObject({
      enabled: z.boolean().default(true).describe('Show a desktop notification for a new warning or error'),
      muted_kinds: z.array(z.string()).default([]).describe('Alert kinds that raise no notification'),
    })
    .prefault({}),
  update: z
    .strictObject({
      feed_url: z
        .string()
        .refine(isTrustworthyUrl, 'must be an https:// address, or http:// on this machine')
        .optional()
        .describe('Where the packaged app looks for updates. There is no default'),
      package: z
        .string()
        .min(1)
        .optional()
        .describe('The npm package that an npm install updates from. There is no default'),
    })
    .prefault({}),
  providers: z.record(z.string(), provider).default({}).describe('Model providers, by a name of your choice'),
  harness: z
    .strictObject({
      enabled: z.boolean().default(true).describe('Run tasks, once a model is set'),
      model: modelName.optional().describe('The model of every phase that has no advisor. Sessions are sent to it'),
      daily_token_cap: z
        .int()
        .min(0)
        .default(2_000_000)
        .describe('The most tokens that tasks and embeddings may use in a day'),
      daily_request_cap: z.int().min(0).optional().describe('The most model requests in a day'),
      local_turn_multiplier: z.number().min(1).default(3).describe('How many times the turn budget a local model gets'),
      tasks: z.record(z.string(), z.boolean()).default({}).describe('Whether a task runs by itself, by its name'),
      allowed_programs: z.array(z.string().min(1)).optional().describe('What the bash tool may run'),
    })
    .prefault({}),
  embeddings: z
    .strictObject({
      model: z
        .string()
        .regex(/^[^/]+\/.+$/, 'must be provider/model, such as "local/nomic-embed-text"')
        .optional()
        .describe('Turns on semantic search, and sends prompts, answers and spores to that provider'),
      on_battery: z.boolean().default(false).describe('Embed turns and spores on battery power too'),
    })
    .prefault({}),
  backups: z
    .strictObject({
      enabled: z.boolean().default(true).describe('Make a backup every day'),
      keep_daily: z.int().min(1).default(7).describe('How many of the latest daily backups to keep'),
      keep_weekly: z.int().min(0).default(4).describe('For how many weeks before those to keep one each'),
    })
    .prefault({}),
  desktop: z
    .strictObject({
      start_at_login: z.boolean().default(false).describe('Start the tray app when you log in'),
    })
    .prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;
