import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { parseWithinLimits } from './json.ts';
import { callProvider, type HttpRequest } from './provider-http.ts';

/** What a provider's words show to be wrong, where its status would mislead. */
export type Fault = 'account' | 'too_long' | 'flagged' | 'loading' | 'no_tools';

const FAULTS: { fault: Fault; statuses: number[]; words: RegExp }[] = [
  {
    // OpenAI reports an empty account as 429 and Anthropic as 400. Google reports a bad key or region as 400.
    fault: 'account',
    statuses: [400, 429],
    words:
      /insufficient.(quota|balance|credit)|credit balance is too low|reached your .{0,30}usage limit|api.key.(not valid|invalid|expired)|(incorrect|pass a valid) api key|location is not supported|enable billing/i,
  },
  { fault: 'too_long', statuses: [413], words: /^/ },
  // More than the account's tokens for a whole minute, which no wait mends.
  { fault: 'too_long', statuses: [429], words: /request too large/i },
  {
    // llama.cpp, Ollama and others answer 500 to a text that is longer than their batch or context.
    fault: 'too_long',
    statuses: [400, 422, 500],
    words:
      /\b(input|prompt|text)\b.{0,80}\btoo (large|long)|exceed.{0,40}(context|batch|number of tokens)|context.(length|size|window).{0,20}(exceeded|of only)|maximum context length/i,
  },
  // OpenRouter answers 403 when a filter or the model turns the text down.
  { fault: 'flagged', statuses: [403], words: /flagged|moderation|content.policy|request blocked|refusal/i },
  { fault: 'loading', statuses: [503], words: /loading model|model is .{0,20}loading/i },
  {
    // As Ollama, OpenRouter, llama.cpp, vLLM and Google put it.
    fault: 'no_tools',
    statuses: [400, 404, 422, 500],
    words: /support (tool|function)|tools? (param|choice) requires|(tool|function) (use|calling) is not/i,
  },
];
// A server can send megabytes, and says what is wrong at the start.
const LONGEST_SEARCHED = 4000;

export function faultOf(status: number, complaint: string): Fault | undefined {
  const searched = complaint.slice(0, LONGEST_SEARCHED);
  return FAULTS.find(({ statuses, words }) => statuses.includes(status) && words.test(searched))?.fault;
}

/** A provider's refusal of a request. Its words may quote the key and the request. */
export class ProviderError extends Error {
  readonly status: number;
  readonly words: string;
  readonly fault: Fault | undefined;
  /** Google's wish for a wait is here as `retry-after`, although it comes in the body. */
  readonly headers: IncomingHttpHeaders;

  constructor(status: number, words: string, headers: IncomingHttpHeaders, details: string) {
    super(`HTTP ${status}${words && `: ${words}`}`);
    this.status = status;
    this.words = words;
    this.fault = faultOf(status, details);
    this.headers = { 'retry-after': /"retryDelay":\s*"([\d.]+)s"/.exec(details)?.[1], ...headers };
  }
}

/** A success that is not what the API describes. */
export class FormatError extends Error {
  constructor(body: string) {
    super(`its answer is not in the API's format: ${body || 'it is empty'}`);
  }
}

const complaint = z.object({
  error: z.union([
    z.string().transform((message) => ({ message, code: undefined, metadata: undefined })),
    z.looseObject({
      message: z.string(),
      code: z.unknown().optional(),
      // OpenRouter passes on the words of the provider behind it.
      metadata: z.looseObject({ raw: z.string().optional() }).optional().catch(undefined),
    }),
  ]),
});
const firstComplaint = z.tuple([complaint], z.unknown()).transform(([first]) => first);
// Gemini's compatible endpoint puts it in a list, and OpenRouter in the choice that failed.
const anyComplaint = z.union([
  complaint,
  firstComplaint,
  z.object({ choices: firstComplaint }).transform(({ choices }) => choices),
]);

function parseOrNothing(text: string, mostValues?: number): unknown {
  try {
    return parseWithinLimits(text, mostValues);
  } catch {
    return undefined;
  }
}

/** One request, and the JSON of its answer. Anything but a success rejects. */
export async function askForJson(request: HttpRequest, mostValues?: number): Promise<unknown> {
  const { status, headers, text } = await callProvider(request);
  const body = parseOrNothing(text, mostValues);
  const error = anyComplaint.safeParse(body).data?.error;
  const succeeded = status < 300;
  if (succeeded && !error) {
    if (body === undefined) throw new FormatError(text);
    return body;
  }
  // OpenRouter sends 200 before it asks the model, and the real status in the body.
  const realStatus = succeeded && typeof error?.code === 'number' ? error.code : status;
  const said = error ? [error.message, error.metadata?.raw].filter(Boolean).join(': ') : text;
  const words = headers.location ? `it redirects to ${headers.location}` : said;
  throw new ProviderError(realStatus, words, headers, error ? JSON.stringify(error) : text);
}
