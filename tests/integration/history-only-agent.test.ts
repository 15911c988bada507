import { expect, onTestFinished, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { inHome, jsonLines, makeRepository, storedPrompts, writeFile } from '../support/home.ts';

test('an agent with no live half is imported and examined, but cannot be connected', async () => {
  const agent = AGENTS['claude-code'];
  const { live } = agent;
  agent.live = undefined;
  onTestFinished(() => void Object.assign(agent, { live }));
  const cwd = makeRepository(inHome('shop'));
  const message = { role: 'user', content: 'Fix the cart' };
  const row = { type: 'user', uuid: 'u1', sessionId: 's1', cwd, timestamp: '2026-01-01T10:00:00Z', message };
  writeFile(inHome('.claude/projects/shop/s1.jsonl'), jsonLines(row));
  const daemon = await startTestDaemon();

  await daemon.call('import', {});
  await expect.poll(storedPrompts).toEqual(['Fix the cart']);

  expect((await daemon.call('agents', {})).agents.map((each) => each.agent)).not.toContain('claude-code');
  await expect(daemon.call('connect', { agents: ['claude-code'] })).rejects.toThrow('Claude Code has no hooks');
  const { layers } = await daemon.call('doctor', { session: 's1' });
  expect(layers.map(({ status }) => status)).toEqual([
    'not_applicable',
    'not_applicable',
    'not_applicable',
    'pass',
    'pass',
    'not_applicable',
  ]);
});
