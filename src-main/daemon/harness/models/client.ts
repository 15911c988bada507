import { errorMessage } from '../../../../src-shared/errors.ts';
import type { Output } from '../../../../src-shared/operations/index.ts';
import type { Provider } from '../../../../src-shared/settings.ts';
import { DAY, SECOND, toIso } from '../../../base/clock.ts';
import type { Environment } from '../../../base/paths.ts';
import { ProviderError } from '../../../base/provider-answer.ts';
import { mayBeSecret, readKey, withoutKey } from '../../../base/provider-key.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import type { HarnessContext } from '../context.ts';
import { type Ask, kindOfRefusal, LacksTools, ModelError, ModelLoading, type Wire, WrongModel } from './model.ts';

type ModelList = Output<'providers_models'>;

/** A provider as one version of its settings describes it. Every request has a deadline, and no error holds the key. */
export interface Client {
  ask: Ask;
  listModels(refresh: boolean, signal: AbortSignal): Promise<ModelList>;
}

// As in the providers' own libraries: an answer is not streamed, and a long one takes minutes.
const DEFAULT_TIMEOUT_SECONDS = 600;
// Short, because a user is waiting for the list of models.
const LIST_TIMEOUT_SECONDS = 20;
const LIST_LASTS_MS = DAY;
// Enough of an error to recognise it, in an alert.
const LONGEST_COMPLAINT = 400;
// Claude Code has no command that lists models, and resolves these names itself.
const CLAUDE_ALIASES = ['haiku', 'opus', 'sonnet'];

async function loadWire(context: HarnessContext, provider: Provider): Promise<Wire> {
  if (provider.type !== 'claude-cli') return (await import('./wire.ts')).createWire(context, provider);
  const { createClaudeCli } = await import('./claude-cli.ts');
  return { ask: createClaudeCli(context, provider), listModels: async () => CLAUDE_ALIASES };
}

/** Why no request can be made with this provider's key, or null. */
export function keyProblem(name: string, provider: Provider, env: Environment): ModelError | null {
  try {
    if (readKey(provider, env) || provider.type === 'claude-cli' || provider.base_url) return null;
    return new ModelError('auth_error', `${name}: it needs a key. Set api_key_env or api_key_file.`);
  } catch (error) {
    return new ModelError('auth_error', `${name}: ${errorMessage(error)}.`);
  }
}

function safeErrorText(complaint: string, key: string | undefined): string {
  const line = complaint.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  // Cut roughly first, because a server can send megabytes, and exactly only once nothing secret is left to cut through.
  const safe = redact(withoutKey(line.slice(0, 10 * LONGEST_COMPLAINT), key));
  return safe.length > LONGEST_COMPLAINT ? `${safe.slice(0, LONGEST_COMPLAINT)}…` : safe.replace(/(?<![.?!])$/, '.');
}

function retryAfterMs({ headers }: ProviderError, now: number): number | undefined {
  const value = headers['retry-after'] ?? '';
  // A date is by the server's clock, which may differ from ours.
  const ms = /^[\d.]+$/.test(value)
    ? Number(value) * SECOND
    : Date.parse(value) - (Date.parse(headers.date ?? '') || now);
  return ms >= 0 ? ms : undefined;
}

/** Whatever a wire threw, as a failure of a known kind that names the provider and holds no key. */
function toModelError(error: unknown, name: string, key: string | undefined, now: number): ModelError {
  const message = `${name}: ${safeErrorText(errorMessage(error), key)}`;
  if (error instanceof ModelError) return new ModelError(error.kind, message, error.retryAfterMs);
  if (!(error instanceof ProviderError)) return new ModelError('temporary_failure', message);
  const { fault, status, words } = error;
  if (fault === 'loading') return new ModelLoading(message);
  if (fault === 'no_tools') return new LacksTools(message);
  // A gateway to OpenAI passes on its demand for the other API.
  const remedy = words.includes('use /v1/responses') ? ` Set providers.${name}.type to "openai".` : '';
  if (remedy || status === 404) return new WrongModel(message + remedy);
  return new ModelError(kindOfRefusal(status, fault), message, retryAfterMs(error, now));
}

export function createClient(context: HarnessContext, name: string, provider: Provider): Client {
  const { clock, env } = context;
  let wire: Wire | undefined;
  let listed: ModelList | undefined;

  async function use<Value>(
    seconds: number,
    signal: AbortSignal,
    work: (wire: Wire, signal: AbortSignal, key: string | undefined) => Promise<Value>,
  ): Promise<Value> {
    wire ??= await loadWire(context, provider);
    signal.throwIfAborted();
    const problem = keyProblem(name, provider, env);
    if (problem) throw problem;
    const key = readKey(provider, env);
    const deadline = new AbortController();
    const cancelDeadline = clock.after(seconds * SECOND, () => deadline.abort());
    try {
      return await work(wire, AbortSignal.any([signal, deadline.signal]), key);
    } catch (error) {
      signal.throwIfAborted();
      if (deadline.signal.aborted) throw new ModelError('timeout', `${name} did not answer within ${seconds} s.`);
      throw toModelError(error, name, key, clock.now());
    } finally {
      cancelDeadline();
    }
  }

  return {
    ask: (model, request) =>
      use(provider.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS, request.signal, async (wire, signal, key) => {
        const reply = await wire.ask(model, { ...request, signal });
        if (reply.failure) return { ...reply, failure: toModelError(reply.failure, name, key, clock.now()) };
        // Some gateways send their complaint as an ordinary answer.
        return mayBeSecret(key) ? { ...reply, text: withoutKey(reply.text, key) } : reply;
      }),
    async listModels(refresh, signal) {
      if (listed && !refresh && clock.now() - Date.parse(listed.fetched_at) < LIST_LASTS_MS) return listed;
      const models = await use(LIST_TIMEOUT_SECONDS, signal, (wire, signal) => wire.listModels(signal));
      listed = { models: [...new Set(models)].sort(), fetched_at: toIso(clock.now()) };
      return listed;
    },
  };
}
