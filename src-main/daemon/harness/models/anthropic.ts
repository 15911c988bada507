import * as z from 'zod';
import type { Provider } from '../../../../src-shared/settings.ts';
import { readKey } from '../../../base/provider-key.ts';
import type { HarnessContext } from '../context.ts';
import { DEFAULT_OUTPUT_TOKENS, type Message, type Reply, type Request } from './model.ts';
import { exchange, modelList, replayable, SILENCE, tokenCount, type Wire } from './wire.ts';

const DEFAULT_ADDRESS = 'https://api.anthropic.com';
const API_VERSION = '2023-06-01';
// The API's largest page size, which lists every model at once.
const LIST_LIMIT = 1000;

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({ type: z.string() }).transform(() => ({ type: 'other' as const })),
]);

const answer = z.object({
  content: z.array(block),
  stop_reason: z.string().nullish(),
  usage: z
    .object({
      input_tokens: tokenCount,
      cache_creation_input_tokens: tokenCount,
      cache_read_input_tokens: tokenCount,
      output_tokens: tokenCount,
    })
    .nullish(),
});

function encodeMessage(message: Message): object {
  if (message.role === 'user') return { role: 'user', content: message.text };
  if (message.role === 'tool') {
    const content = message.results.map(({ id, text, failed }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: text,
      is_error: failed,
    }));
    return { role: 'user', content };
  }
  const text = message.text.trim();
  const content = [
    ...(text ? [{ type: 'text', text }] : []),
    ...message.calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input: replayable(input) })),
  ];
  return { role: 'assistant', content: content.length > 0 ? content : SILENCE };
}

function encodeRequest(provider: Provider, model: string, { system, messages, tools }: Request): object {
  return {
    model,
    system,
    messages: messages.map(encodeMessage),
    max_tokens: provider.max_output_tokens ?? DEFAULT_OUTPUT_TOKENS,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, input }) => ({ name, description, input_schema: input })),
    }),
  };
}

function decodeReply({ content, stop_reason, usage }: z.output<typeof answer>): Reply {
  // A call that was cut off arrives as a well-formed object with parts missing, which must not pass for a whole one.
  const cutOff = stop_reason === 'max_tokens' ? content.at(-1) : undefined;
  return {
    text: content.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    calls: content
      .filter((part) => part.type === 'tool_use')
      .map((call) => ({
        id: call.id,
        name: call.name,
        input: call === cutOff ? JSON.stringify(replayable(call.input)).slice(0, -1) : call.input,
      })),
    inputTokens: usage ? usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens : 0,
    outputTokens: usage?.output_tokens ?? 0,
  };
}

/** The Messages API. */
export function createAnthropic({ clock, env }: HarnessContext, provider: Provider): Wire {
  const base = `${(provider.base_url ?? DEFAULT_ADDRESS).replace(/(\/v1)?\/*$/, '')}/v1`;
  function headers(): Record<string, string> {
    const key = readKey(provider, env);
    return { 'anthropic-version': API_VERSION, ...(key && { 'x-api-key': key }) };
  }
  return {
    async ask(model, request) {
      const body = encodeRequest(provider, model, request);
      const sent = { url: `${base}/messages`, headers: headers(), body, signal: request.signal };
      return decodeReply(await exchange(clock, sent, answer));
    },
    listModels: (signal) =>
      exchange(clock, { url: `${base}/models?limit=${LIST_LIMIT}`, headers: headers(), signal }, modelList),
  };
}
