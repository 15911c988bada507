import { expect, test } from 'vitest';
import { SECOND } from '../../src-main/base/clock.ts';
import { resolvePaths } from '../../src-main/base/paths.ts';
import { duration } from '../../src-shared/time.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { serveEmbeddings } from '../support/embeddings-server.ts';
import { writeFile } from '../support/home.ts';
import { callsItsTool, type ModelServer, serveModel } from '../support/model-server.ts';
import { spawnHypha } from '../support/process.ts';
import { needs } from '../support/systems.ts';

const refusal = (status: number, message: string) => ({ status, body: JSON.stringify({ error: { message } }) });

async function setUp(answer: ModelServer['answer']) {
  const server = await serveModel({ answer });
  writeFile(resolvePaths(process.env).config, server.config());
  const { call, clock } = await startTestDaemon();
  const run = (input = {}) => call('providers_test', { name: 'mock', ...input }).then(({ message }) => message);
  return { server, clock, run };
}

test('a model passes by calling a tool and taking its result, and fails as a task would', async () => {
  const { server, run } = await setUp(callsItsTool);
  expect(await run()).toBe('Connected. mock/test-model called a tool and took its result in 1 ms.');
  expect(server.requests.map(({ messages }) => messages.at(-1)?.role)).toEqual(['user', 'tool']);

  server.answer = (request) => (request.messages.length === 1 ? { text: 'Gladly.' } : callsItsTool(request));
  expect(await run()).toContain('called a tool');

  server.answer = () => ({ text: 'The service is fine.' });
  await expect(run()).rejects.toThrow(/made no valid tool call. It said: "The service is fine." .*Choose a model/);
  server.answer = () => ({ calls: [{ name: 'invented', input: {} }] });
  await expect(run()).rejects.toThrow('made no valid tool call');
  server.answer = () => refusal(400, 'registry.ollama.ai/library/gemma:2b does not support tools');
  await expect(run()).rejects.toThrow(/does not support tools.*Choose a model/);
  server.answer = () => refusal(500, 'tools param requires --jinja flag');
  await expect(run()).rejects.toThrow(/requires --jinja.*Choose a model/);

  server.answer = (request) =>
    request.messages.length === 1 ? callsItsTool(request) : refusal(400, 'Missing thought_signature');
  await expect(run()).rejects.toThrow('Missing thought_signature');
});

test('a server that is loading its model is waited for @slow', async () => {
  const { server, clock, run } = await setUp((request) =>
    server.requests.length === 1 ? refusal(503, 'Loading model') : callsItsTool(request),
  );
  const outcome = run();
  await expect.poll(() => server.requests).toHaveLength(1);
  await expect.poll(() => clock.advance(SECOND).then(() => server.requests)).toHaveLength(3);
  expect(await outcome).toContain('called a tool');
});

test('an embedding model is tested by embedding', async () => {
  const server = await serveEmbeddings();
  const { call } = await startTestDaemon();
  await call('providers_save', { name: 'own', type: 'openai-compatible', base_url: server.url });
  const run = (input = {}) => call('providers_test', { name: 'own', ...input }).then(({ message }) => message);
  await expect(run({ embed: true })).rejects.toThrow('Name the embedding model');
  expect(await run({ model: 'small', embed: true })).toContain('own/small embedded a text (3 dimensions)');
  expect(await run({ model: 'small' })).toContain('own/small cannot run tasks, but embedded a text');

  await call('settings_set', { key: 'embeddings.model', value: 'own/small' });
  expect(await run()).toContain('own/small embedded a text');
  server.status = 401;
  await expect(run()).rejects.toThrow(/own\/small could not embed a text: .*401/);

  server.status = 200;
  await call('settings_set', { key: 'harness.model', value: 'own/small' });
  await expect(run()).rejects.toThrow('does not support chat');
});

test('Ctrl-C ends the request to the server @slow', { timeout: 60_000 }, async () => {
  needs('POSIX signals');
  const { server } = await setUp(() => ({ fault: 'hang' }));
  const { child, finished } = spawnHypha(['providers', 'test', 'mock']);
  await expect.poll(() => server.requests, { timeout: 30_000 }).toHaveLength(1);
  child.kill('SIGINT');
  await finished;
  await expect.poll(() => server.requests).toMatchObject([{ aborted: true }]);
});

test('no duration reads as zero', () => {
  const shown = [0, 42, 999.9, 1000, 1440, 12_300, 200_000].map(duration);
  expect(shown).toEqual(['1 ms', '42 ms', '999 ms', '1 s', '1.4 s', '12 s', '3 min']);
});
