import { join } from 'node:path';
import { expect } from '@playwright/test';
import { CLIENTS_UNDER_TEST, playScenario, scenarios, whyClientCannotRun } from '../support/clients.ts';
import { test } from '../support/desktop.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import type { PlayedTurn } from '../support/rig/drive.ts';

// Ten launches of a client, on a loaded machine.
const TIMEOUT_MS = 600_000;

/** Codex's model calls `exec` with JavaScript. What counts is the tool inside, by the name that its hooks give it. */
function toolName({ name, namespace = '', action }: PlayedTurn['toolCalls'][number]): string {
  if (name !== 'exec') return namespace + name;
  return action.op === 'edit' || action.op === 'write' ? 'apply_patch' : 'Bash';
}

function scripted(turns: PlayedTurn[]) {
  const prompted = turns.filter(({ prompt }) => prompt && !prompt.startsWith('/'));
  const calls = prompted.flatMap(({ prompt, toolCalls }) =>
    toolCalls
      .map((call) => ({
        user_prompt: prompt,
        tool_name: toolName(call),
        success: call.action.op === 'shell' && call.action.exitCode ? 0 : 1,
        by_subagent: call.agent === 'sub' ? 1 : 0,
      }))
      .sort((a, b) => a.by_subagent - b.by_subagent),
  );
  return {
    batches: prompted.map(({ prompt, finalAnswer }) => ({ user_prompt: prompt, response: finalAnswer })),
    calls,
  };
}

for (const agent of CLIENTS_UNDER_TEST) {
  test(`${agent} is captured exactly, in a checkout and in a worktree, as one project @slow`, async ({ user }) => {
    const obstacle = whyClientCannotRun(agent);
    test.skip(obstacle !== undefined, obstacle);
    test.setTimeout(TIMEOUT_MS);
    const worktree = join(user.home, 'shop-fix');
    user.git('-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', 'commit', '-q', '--allow-empty', '-m', 'Start');
    user.git('worktree', 'add', '-q', '-b', 'fix', worktree);

    await user.serve();
    // Copilot CLI runs VS Code's hooks as well as its own, so each of its events arrives twice.
    user.hypha('connect', agent, 'vscode', '--yes');
    const status = async () => (await user.call('agents', {})).agents.find((each) => each.agent === agent);
    if (agent === 'codex') {
      expect((await status()).needs_approval).toContain('Codex');
      approveCodexHooks(user.home);
    }
    expect(await status()).toMatchObject({ connected: true, problem: null, needs_approval: null });

    const sessions = [];
    for (const [project, branch] of [
      [user.project, 'main'],
      [worktree, 'fix'],
    ]) {
      const { sessionId: id, turns } = await playScenario(agent, { turns: scenarios.basic, project, home: user.home });
      sessions.push({ id, agent, worktree: project, branch });
      const script = scripted(turns);
      expect(script.batches).toHaveLength(4);
      const captured = () => ({
        batches: user.query(`SELECT user_prompt, response FROM prompt_batches
          WHERE session_id = '${id}' AND origin != 'command' ORDER BY prompt_number`),
        calls: user.query(`SELECT user_prompt, tool_name, success, subagent_id IS NOT NULL AS by_subagent
          FROM activities a LEFT JOIN prompt_batches b ON b.id = prompt_batch_id
          WHERE a.session_id = '${id}' ORDER BY prompt_number, by_subagent, a.started_at, a.id`),
      });
      await expect.poll(captured).toEqual(script);
      // The transcript alone would give the same rows.
      expect(
        user.query(
          `SELECT id FROM prompt_batches WHERE session_id = '${id}' AND origin = 'human' AND hook_key IS NULL`,
        ),
      ).toEqual([]);
      const failures = async () =>
        (await user.call('doctor', { session: id })).layers.filter((layer) => layer.status === 'fail');
      await expect.poll(failures).toEqual([]);
    }

    expect(user.query('SELECT id, agent, worktree, branch FROM sessions ORDER BY started_at')).toEqual(sessions);
    expect(user.query('SELECT DISTINCT root FROM sessions JOIN projects ON projects.id = project_id')).toEqual([
      { root: user.project },
    ]);
    const { alerts } = await user.call('alerts', {});
    expect(alerts.filter(({ kind }) => kind !== 'untouched_test_companion')).toEqual([]);
  });
}
