import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import { CLOUD_HOST, canEmbed, isCloudModel, splitModel } from '../../../../src-shared/providers.ts';
import { duration } from '../../../../src-shared/time.ts';
import { opening } from '../../memory/digest/excerpt.ts';
import type { Embedder } from '../../memory/semantic/embedder.ts';
import type { HarnessContext } from '../context.ts';
import { LacksTools, type Message, MOST_IDLE_TURNS, ModelError, type Reply, type ToolSpec } from './model.ts';
import type { Models } from './models.ts';
import { requireProvider } from './provider-settings.ts';
import { createBreaker, withRetries } from './retries.ts';

interface Context extends Pick<HarnessContext, 'config' | 'paths' | 'clock' | 'alerts'> {
  models: Models;
  embedder: Embedder;
  signal: AbortSignal;
}

// Claude Code lists no models, so only a request shows that its login works. This is its cheapest.
const CLAUDE_TEST_MODEL = 'haiku';
// Enough to show a notice of a used-up quota that came as an ordinary answer.
const LONGEST_QUOTE = 80;
// The user should see the first failure. A server that is loading its model is still waited for.
const NO_RETRY = { attempts: 1, backoffSeconds: 0 };

const TOOL: ToolSpec = {
  name: 'get_status',
  description: 'Gives the status of a service.',
  input: {
    type: 'object',
    properties: { service: { type: 'string', description: 'The name of the service' } },
    required: ['service'],
    additionalProperties: false,
  },
};
const SYSTEM = 'This is a connection test. Call the tool, then say in one word what it returned.';
const QUESTION = `Call ${TOOL.name} for the service "hypha".`;
const TOOLS_REMEDY =
  'Tasks need tool calls. Choose a model that supports them, such as one tagged "tools" in Ollama; llama.cpp needs --jinja.';
// llama.cpp's complaints, with status 500 or 501, when it serves an embedding model.
const NAMES_EMBEDDING = /logits|embedding/i;

const unavailable = (message: string): HyphaError => new HyphaError('unavailable', message);

/** A tool call, and then its result: some providers refuse only the second turn. */
async function callTool(context: Context, name: string): Promise<string> {
  const { clock, models, signal } = context;
  const messages: Message[] = [{ role: 'user', text: QUESTION }];
  // A breaker of its own, because the provider's may be what the user wants to end.
  const retrying = { clock, breaker: createBreaker(context, name), policy: NO_RETRY, signal, onRetry() {} };
  const ask = (): Promise<Reply> =>
    withRetries(retrying, () => models.test(name, { system: SYSTEM, messages, tools: [TOOL], signal }));
  // The model gets as many reminders as it does in a task.
  for (let turn = 1; ; turn++) {
    const { text, calls, whole } = await ask();
    const isSound = calls.some((call) => call.name === TOOL.name && typeof call.input !== 'string');
    if (!isSound && turn === MOST_IDLE_TURNS) {
      const quote = text.trim() && ` It said: "${opening(text.trim(), LONGEST_QUOTE)}"`;
      throw unavailable(`${name} answers, but made no valid tool call.${quote} ${TOOLS_REMEDY}`);
    }
    if (calls.length === 0) {
      messages.push({ role: 'assistant', text, calls, whole }, { role: 'user', text: QUESTION });
      continue;
    }
    const outcome = { text: isSound ? '{"status":"ready"}' : `That call is not valid. ${QUESTION}`, failed: !isSound };
    const results = calls.map(({ id, name }) => ({ id, name, ...outcome }));
    messages.push({ role: 'assistant', text, calls, whole }, { role: 'tool', results });
    if (isSound) return ask().then(() => 'called a tool and took its result');
  }
}

async function embedText({ embedder, signal }: Context, name: string): Promise<string> {
  try {
    const [vector] = await embedder.ofProvider(name).embed([QUESTION], { urgent: true, signal });
    return `embedded a text (${vector?.length} dimensions)`;
  } catch (error) {
    throw unavailable(`${name} could not embed a text: ${errorMessage(error).replace(/\.$/, '')}.`);
  }
}

/** For a model that no setting names. One that refuses a conversation may be an embedding model. */
async function callToolOrEmbed(context: Context, name: string): Promise<string> {
  try {
    return await callTool(context, name);
  } catch (error) {
    if (!(error instanceof ModelError) || error instanceof LacksTools) throw error;
    if (error.kind !== 'invalid_input' && !NAMES_EMBEDDING.test(error.message)) throw error;
    const embedded = await embedText(context, name).catch(() => Promise.reject(error));
    return `cannot run tasks, but ${embedded}`;
  }
}

function explain(error: unknown): never {
  if (!(error instanceof ModelError)) throw error;
  throw unavailable(error instanceof LacksTools ? `${error.message} ${TOOLS_REMEDY}` : error.message);
}

/** Does in small what tasks and semantic search do with a provider's models. Says how it went, or throws the cause. */
export async function testConnection(context: Context, input: ParsedInput<'providers_test'>): Promise<string> {
  const { config, clock, models, signal } = context;
  const provider = requireProvider(context, input.name);
  const { harness, embeddings } = config.current();
  const chosen = (setting: string | undefined): string | undefined => {
    const { provider, model } = splitModel(setting);
    return provider === input.name && model === (input.model ?? model) ? model : undefined;
  };

  const trials = [
    { model: input.embed ? undefined : chosen(harness.model), run: callTool },
    { model: chosen(embeddings.model), run: embedText },
  ];
  if (trials.every(({ model }) => model === undefined)) {
    const model = input.model ?? (provider.type === 'claude-cli' ? CLAUDE_TEST_MODEL : undefined);
    if (input.embed && !model) throw new HyphaError('invalid_input', 'Name the embedding model to test, with --model.');
    const unknownUse = canEmbed(provider) ? callToolOrEmbed : callTool;
    trials.push({ model, run: input.embed ? embedText : unknownUse });
  }

  const sentences: string[] = [];
  for (const { model, run } of trials) {
    if (model === undefined) continue;
    const [name, started] = [`${input.name}/${model}`, clock.now()];
    const deed = await run(context, name).catch(explain);
    const place = isCloudModel(provider, model) ? `, which runs at ${CLOUD_HOST},` : '';
    sentences.push(`${name}${place} ${deed} in ${duration(clock.now() - started)}.`);
  }
  if (sentences.length > 0) return `Connected. ${sentences.join(' ')}`;
  const listed = await models.list(input.name, true, signal).catch(explain);
  return `Connected. Models listed: ${listed.models.length}. Choose one, and test again to see whether it works.`;
}
