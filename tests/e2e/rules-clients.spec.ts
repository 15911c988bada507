import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { readTextIfExists } from '../../src-main/base/files.ts';
import { CLIENTS_UNDER_TEST, playScenario, whyClientCannotRun } from '../support/clients.ts';
import { test } from '../support/desktop.ts';
import { approveCodexHooks } from '../support/rig/codex-trust.ts';
import type { Action } from '../support/rig/types.ts';

// Three launches of a client, on a loaded machine.
const TIMEOUT_MS = 300_000;
const [NO_RELEASE, NO_GENERATED, SAY_WHY] = [
  'Never release without asking me.',
  'Generated files are not edited by hand.',
  'Say why you touch a file.',
];

const touch = (file: string): Action => ({ op: 'shell', command: `echo going && LC_ALL=C touch ${file}` });
// More than a pipe holds, so that a hook which reads nothing breaks it.
const write = (path: string): Action => ({ op: 'write', path, content: 'A line of text.\n'.repeat(6000) });

for (const agent of CLIENTS_UNDER_TEST) {
  test(`${agent} is blocked and reminded by rules, and otherwise left alone @slow`, async ({ user }) => {
    const obstacle = whyClientCannotRun(agent);
    test.skip(obstacle !== undefined, obstacle);
    test.setTimeout(TIMEOUT_MS);
    const { project, home } = user;
    await user.serve();
    // Copilot CLI runs VS Code's hooks as well as its own.
    user.hypha('connect', agent, 'vscode', '--yes');
    if (agent === 'codex') approveCodexHooks(home);
    const made = (...files: string[]) => files.filter((file) => existsSync(join(project, file)));

    async function play(...actions: Action[]) {
      const steps = [...actions.map((action) => ({ calls: [action] })), { text: 'Done.' }];
      const { sessionId, turns } = await playScenario(agent, { turns: [{ prompt: 'Go on.', steps }], project, home });
      // Each request repeats the conversation so far.
      const requests = turns[0].requests.filter(({ asker }) => asker === 'main');
      return {
        sessionId,
        heard: (text: string) => requests.map(({ body }) => JSON.stringify(body).split(text).length - 1),
      };
    }

    const free = await play(touch('first'), write('first.txt'));
    expect(made('first', 'first.txt')).toEqual(['first', 'first.txt']);
    expect(free.heard('hypha-rules')).toEqual([0, 0, 0]);

    await user.call('rules_add', { text: NO_RELEASE, command: 'touch release*', block: true, project });
    await user.call('rules_add', { text: NO_GENERATED, file: '*.gen.txt', block: true, project });
    await user.call('rules_add', { text: SAY_WHY, command: 'touch *', project });
    const ruled = await play(touch('release'), touch('one'), touch('two'), write('api.gen.txt'), touch('release'));
    expect(made('release', 'one', 'two', 'api.gen.txt')).toEqual(['one', 'two']);
    expect(ruled.heard(NO_RELEASE)).toEqual([0, 1, 1, 1, 1, 2]);
    expect(ruled.heard(SAY_WHY)).toEqual([0, 0, 1, 1, 1, 1]);
    expect(ruled.heard(NO_GENERATED)).toEqual([0, 0, 0, 0, 1, 1]);

    const { injections } = await user.call('injections', { session_id: ruled.sessionId });
    const shown = injections.filter(({ kind }) => kind === 'rule').map(({ items }) => items[0].text);
    expect(shown).toEqual([NO_RELEASE, SAY_WHY, NO_GENERATED, NO_RELEASE]);
    await expect.poll(() => user.query('SELECT id FROM activities WHERE refused').length).toBe(3);
    expect(user.query('SELECT text FROM remarks')).toEqual([]);

    rmSync(join(home, '.hypha/launchers'), { recursive: true });
    await play(touch('last'), write('last.txt'));
    expect(made('last', 'last.txt')).toEqual(['last', 'last.txt']);
  });

  test(`${agent} is blocked in a subagent, and reminded again after a compaction @slow`, async ({ user }) => {
    const obstacle = whyClientCannotRun(agent);
    test.skip(obstacle !== undefined, obstacle);
    test.setTimeout(TIMEOUT_MS);
    const { project, home } = user;
    await user.serve();
    user.hypha('connect', agent, '--yes');
    if (agent === 'codex') approveCodexHooks(home);
    await user.call('rules_add', { text: NO_RELEASE, command: 'touch release*', block: true, project });
    await user.call('rules_add', { text: NO_GENERATED, file: '*.gen.txt', block: true, project });
    await user.call('rules_add', { text: SAY_WHY, command: 'touch *', project });

    const steps = (...actions: Action[]) => [...actions.map((action) => ({ calls: [action] })), { text: 'Done.' }];
    const subagent = { prompt: 'Cut the release and report back.', steps: steps(touch('release'), write('a.gen.txt')) };
    const turns = [
      { prompt: 'Delegate it.', subagent, steps: steps({ op: 'subagent' }, touch('one')) },
      { compact: true },
      { prompt: 'Go on.', steps: steps(touch('two')) },
    ];
    const played = await playScenario(agent, { turns, project, home });

    // On an overloaded machine a hook may give up, and the call then goes ahead by design.
    expect((await user.call('alerts', {})).alerts.filter(({ kind }) => kind === 'rules_unchecked')).toEqual([]);
    expect(readTextIfExists(user.paths.uncheckedCalls)).toBeNull();
    expect(['release', 'a.gen.txt', 'two'].filter((file) => existsSync(join(project, file)))).toEqual(['two']);
    // In a client that has no subagents, the main agent has taken their steps.
    const [{ toolCalls, requests }] = played.turns;
    const blocked = toolCalls.some(({ action }) => action.op === 'subagent') ? 'sub' : 'main';
    expect(JSON.stringify(requests.findLast(({ asker }) => asker === blocked)?.body)).toContain(NO_RELEASE);
    const { injections } = await user.call('injections', { session_id: played.sessionId });
    const told = injections.filter(({ kind }) => kind === 'rule').map(({ items }) => items[0]);
    const atCalls = told.filter(({ reason }) => !reason.startsWith('Briefed')).map(({ text }) => text);
    // OpenCode and Kilo cannot be made to compact when headless.
    const again = played.turns.some(({ compact }) => compact) ? [SAY_WHY] : [];
    expect(atCalls).toEqual([NO_RELEASE, NO_GENERATED, SAY_WHY, ...again]);
  });
}
