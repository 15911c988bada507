import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Provider } from '../../../../src-shared/settings.ts';
import { readKey } from '../../../base/provider-key.ts';
import { parseOrKeep } from '../../agents/values.ts';
import type { HarnessContext } from '../context.ts';
import { DEFAULT_OUTPUT_TOKENS, type Message, type Reply, type Request } from './model.ts';
import { exchange, modelList, replayable, SILENCE, tokenCount, type Wire } from './wire.ts';

const textParts = z
  .array(z.object({ text: z.string().optional() }))
  .transform((parts) => parts.map(({ text }) => text).join(''));

const choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({
    content: z.union([z.string(), textParts]).nullish(),
    tool_calls: z
      .array(
        z.object({
          id: z.string().nullish(),
          function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
        }),
      )
      .nullish(),
  }),
});

const completion = z.object({
  choices: z.tuple([choice], z.unknown()),
  usage: z
    .object({
      prompt_tokens: tokenCount,
      completion_tokens: tokenCount,
      // Only OpenRouter reports a cost, in US dollars.
      cost: z.number().nonnegative().optional().catch(undefined),
    })
    .nullish(),
});

function encodeMessage(message: Message): object[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }];
  if (message.role === 'tool') {
    return message.results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text }));
  }
  if (message.calls.length === 0) return [{ role: 'assistant', content: message.text.trim() || SILENCE }];
  const tool_calls = message.calls.map(({ id, name, input }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(replayable(input)) },
  }));
  return [{ role: 'assistant', content: message.text, tool_calls }];
}

export function encodeRequest(provider: Provider, model: string, { system, messages, tools }: Request): object {
  // OpenAI's reasoning models refuse the older name, and several other servers ignore the newer.
  const isOpenAi = /\.openai(\.azure)?\.com$/.test(new URL(provider.base_url as string).hostname);
  return {
    model,
    messages: [{ role: 'system', content: system }, ...messages.flatMap(encodeMessage)],
    [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: provider.max_output_tokens ?? DEFAULT_OUTPUT_TOKENS,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, input }) => ({
        type: 'function',
        function: { name, description, parameters: input },
      })),
    }),
  };
}

/** Some local servers send an object, or nothing for a call with no arguments. */
function decodeArguments(given: unknown, cutOff: boolean): unknown {
  if (!given) return cutOff ? '' : {};
  return parseOrKeep(given);
}

function decodeReply({ choices: [{ message, finish_reason }], usage }: z.output<typeof completion>): Reply {
  return {
    text: message.content ?? '',
    calls: (message.tool_calls ?? []).map((call) => ({
      id: call.id || randomUUID(),
      name: call.function.name,
      input: decodeArguments(call.function.arguments, finish_reason === 'length'),
    })),
    inputTokens: usage?.prompt_tokens ?? 0,
    outputTokens: usage?.completion_tokens ?? 0,
    costUsd: usage?.cost,
  };
}

/** The Chat Completions API, as OpenAI, Ollama, LM Studio and OpenRouter speak it. */
export function createOpenAi({ clock, env }: HarnessContext, provider: Provider): Wire {
  const base = provider.base_url?.replace(/\/+$/, '');
  function headers(): Record<string, string> {
    const key = readKey(provider, env);
    return key ? { authorization: `Bearer ${key}` } : {};
  }
  return {
    async ask(model, request) {
      const body = encodeRequest(provider, model, request);
      const sent = { url: `${base}/chat/completions`, headers: headers(), body, signal: request.signal };
      return decodeReply(await exchange(clock, sent, completion));
    },
    listModels: (signal) => exchange(clock, { url: `${base}/models`, headers: headers(), signal }, modelList),
  };
}
