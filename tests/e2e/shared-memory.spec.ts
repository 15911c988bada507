import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { CLIENTS_UNDER_TEST, type ClientName, playScenario, whyClientCannotRun } from '../support/clients.ts';
import { test } from '../support/desktop.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import type { Turn } from '../support/rig/types.ts';

// One launch of each client, on a loaded machine.
const TIMEOUT_MS = 400_000;

const PROMPT = 'Write down what you found out.';
const NOTES = {
  'claude-code': 'Refunds go through the heron queue',
  codex: 'Invoices are numbered by the walrus counter',
  'gemini-cli': 'Coupons expire at midnight in Lisbon',
  'copilot-cli': 'Shipping labels print on the juniper host',
  opencode: 'Stock levels sync every eleven minutes',
  kilo: 'Parcels are sorted by the badger service',
  pi: 'Returns are weighed on the pelican scale',
  'qwen-code': 'Gift cards are settled by the otter job',
  cline: 'Receipts are archived in the marmot bucket',
};

const remembering = (text: string): Turn => ({
  prompt: PROMPT,
  steps: [{ calls: [{ op: 'hypha', tool: 'remember', input: { text } }] }, { text: 'Noted.' }],
});

// A briefing holds the five latest memories: Claude Code's, and those of four more agents.
const GROUP_SIZE = 4;
const OTHERS = CLIENTS_UNDER_TEST.filter((agent) => agent !== 'claude-code');
const GROUPS = Map.groupBy(OTHERS, (_, index) => Math.floor(index / GROUP_SIZE)).values();

for (const others of GROUPS) {
  test(`what Claude Code remembers over MCP passes through ${others.join(', ')} and back @slow`, async ({ user }) => {
    const agents: ClientName[] = ['claude-code', ...others];
    const obstacle = agents.map(whyClientCannotRun).find(Boolean);
    test.skip(obstacle !== undefined, obstacle);
    test.setTimeout(TIMEOUT_MS);
    await user.serve();
    user.hypha('connect', ...agents, '--yes');
    if (agents.includes('codex')) approveCodexHooks(user.home);

    const remembered: string[] = [];
    for (const agent of agents) {
      await test.step(agent, async () => {
        const play = { turns: [remembering(NOTES[agent])], project: user.project, home: user.home };
        const { sessionId, turns } = await playScenario(agent, play);

        // The model has called no tool yet, so only injection can have put a note in this request.
        const opening = JSON.stringify(turns[0].requests.find(({ asker }) => asker === 'main')?.body);
        expect.soft(Object.values(NOTES).filter((note) => opening.includes(note))).toEqual(remembered);

        remembered.push(NOTES[agent]);
        expect(
          user.query('SELECT content, root FROM spores JOIN projects ON projects.id = project_id ORDER BY spores.id'),
        ).toEqual(remembered.map((content) => ({ content, root: user.project })));
        await expect
          .poll(() => user.query(`SELECT response FROM prompt_batches WHERE session_id = '${sessionId}'`))
          .toEqual([{ response: 'Noted.' }]);
      });
    }

    // Importing reads every transcript to its end, and those hold the injected blocks.
    user.hypha('import');
    expect(
      user.query('SELECT agent, user_prompt FROM prompt_batches b JOIN sessions s ON s.id = session_id ORDER BY b.id'),
    ).toEqual(agents.map((agent) => ({ agent, user_prompt: PROMPT })));
    const log = readFileSync(user.paths.daemonLog, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(log.filter(({ kind }) => kind === 'mcp.call')).toMatchObject(
      agents.map((agent) => ({ agent, tool: 'remember', outcome: 'ok' })),
    );
    const { alerts } = await user.call('alerts', {});
    expect(alerts.filter(({ kind }) => kind !== 'untouched_test_companion')).toEqual([]);

    await test.step('back to claude-code', async () => {
      const turn = { prompt: 'What is known here?', steps: [{ text: 'A few things.' }] };
      const { turns } = await playScenario('claude-code', { turns: [turn], project: user.project, home: user.home });
      const opening = JSON.stringify(turns[0].requests.find(({ asker }) => asker === 'main')?.body);
      expect(remembered.filter((note) => !opening.includes(note))).toEqual([]);
    });

    // The clients have had their own say in these files by now.
    user.hypha('disconnect', '--yes');
    const again = JSON.parse(user.hypha('connect', ...agents, '--dry-run', '--json'));
    const adding = again.agents.filter(({ changes }) => changes.some(({ diff }) => /^@@ mcp\w*\.hypha$/m.test(diff)));
    expect(adding.map(({ agent }) => agent)).toEqual(agents);
  });
}
