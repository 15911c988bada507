// Runs only in the model's own process.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web/wasm';
import type { BuiltInModel, ModelFile } from '../../../../src-shared/built-in-models.ts';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { errorCode } from '../../../base/files.ts';
import { collectGarbage } from '../../../base/garbage.ts';
import { unit } from '../../../base/vectors.ts';

export interface ModelSource {
  model: BuiltInModel;
  folder: string;
}
export type ModelRequest = { load: ModelSource } | { text: string };
/** Loading answers with the vector of a trial text. The code MODEL_FILES says that a download would mend the fault. */
export type ModelReply = { vector: Float32Array } | { error: { message: string; code?: string } };

type Embed = (text: string) => Promise<Float32Array>;

const RUNTIME_FILE = 'ort-wasm-simd-threaded.wasm';

function readChecked(folder: string, { path, sha256 }: ModelFile): Buffer {
  const fault = (what: string): Error => Object.assign(new Error(`${path} ${what}`), { code: 'MODEL_FILES' });
  let contents: Buffer;
  try {
    contents = readFileSync(join(folder, path));
  } catch (error) {
    throw fault(errorCode(error) === 'ENOENT' ? 'is missing' : `cannot be read (${errorCode(error)})`);
  }
  if (createHash('sha256').update(contents).digest('hex') !== sha256) throw fault('is damaged: its SHA-256 is wrong');
  return contents;
}

/** The build puts the runtime beside the bundle. Run from source, it is in its package. */
function readRuntime(): Buffer {
  const bundled = join(import.meta.dirname, RUNTIME_FILE);
  return readFileSync(
    existsSync(bundled) ? bundled : createRequire(import.meta.url).resolve(`onnxruntime-web/${RUNTIME_FILE}`),
  );
}

/** Pools the tokens' vectors, which lie end to end, into one of length 1. */
function pool(tokens: Float32Array, { dimensions, pooling }: BuiltInModel): Float32Array {
  const sum = new Float32Array(dimensions);
  const counted = pooling === 'first' ? tokens.subarray(0, dimensions) : tokens;
  counted.forEach((value, index) => {
    sum[index % dimensions] = (sum[index % dimensions] as number) + value;
  });
  return unit(sum);
}

async function load({ model, folder }: ModelSource): Promise<Embed> {
  const readJson = (file: ModelFile): object => JSON.parse(readChecked(folder, file).toString());
  const weights = readChecked(folder, model.files.weights);
  const tokenizer = new Tokenizer(readJson(model.files.tokenizer), readJson(model.files.tokenizerConfig));
  env.wasm.numThreads = 1;
  // Given its binary, the runtime fetches nothing.
  env.wasm.wasmBinary = readRuntime();
  const session = await InferenceSession.create(weights);
  env.wasm.wasmBinary = undefined;

  return async (text) => {
    const { ids } = tokenizer.encode(text);
    // The last token marks the end of the text, so it stays.
    if (ids.length > model.tokens) ids.splice(model.tokens - 1, ids.length - model.tokens);
    const row = (values: number[]): Tensor => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, ids.length]);
    const { last_hidden_state } = await session.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    return pool(last_hidden_state?.data as Float32Array, model);
  };
}

/** Returns the function that answers the daemon's requests, the first of which loads the model. */
export function serveModel(): (request: ModelRequest) => Promise<ModelReply> {
  let embed: Embed;
  return async (request) => {
    try {
      if ('text' in request) return { vector: await embed(request.text) };
      embed = await load(request.load);
      // The files' buffers are a fifth of the process.
      await collectGarbage();
      // A text of the greatest length shows that the memory suffices, so that no real text is blamed for a lack of it.
      return { vector: await embed('word '.repeat(request.load.model.tokens)) };
    } catch (error) {
      return { error: { message: errorMessage(error), code: errorCode(error) } };
    }
  };
}
