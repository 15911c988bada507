import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';

const RULE = 'Invoice totals are rounded with bankersRound, never with toFixed';

test('search opens the matching turn, spores can be corrected, and injections show with their reason', async ({
  user,
}) => {
  const window = await (await user.launch('--route=/sessions')).firstWindow();
  const button = (name) => window.getByRole('button', { name, exact: true });
  const goTo = (name) => window.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();
  const timeline = window.getByRole('region', { name: 'Timeline' });
  const marked = timeline.locator('[aria-current]');
  const spores = window.getByRole('list', { name: 'Spores' }).getByRole('article');
  const stored = async (status) => (await user.call('spores', { all: true, status })).spores;

  async function choose(action) {
    await spores.getByRole('button', { name: 'Actions for this spore' }).click();
    await window.getByRole('menuitem', { name: action }).click();
  }

  async function searchAndOpen(words) {
    await window.keyboard.press('ControlOrMeta+k');
    await expect(window.getByRole('combobox', { name: 'Search' })).toBeFocused();
    await window.keyboard.type(words);
    await expect(window.getByRole('option', { selected: true }).locator('mark').first()).toHaveText(words);
    await window.keyboard.press('Enter');
  }

  // Enough turns that the one searched for starts far out of view.
  for (let turn = 1; turn <= 12; turn++) {
    user.hook('UserPromptSubmit', { prompt: turn === 9 ? 'Why does the zeppelin banner flicker?' : `Step ${turn}` });
    if (turn === 11) {
      const call = { tool_name: 'Bash', tool_use_id: 'call-1', tool_input: { command: 'make marzipan' } };
      user.hook('PostToolUse', { ...call, tool_response: { stdout: 'Built 3 targets', stderr: '' } });
    }
    user.hook('Stop', { last_assistant_message: `Finished part ${turn}.` });
  }
  await expect(window.getByRole('link', { name: /12 prompts, 1 tool call/ })).toBeVisible();

  await test.step('search by keyboard opens the turn, or the tool call', async () => {
    await searchAndOpen('zeppelin');
    await expect(marked).toContainText('Why does the zeppelin banner flicker?');
    await expect(marked).toBeInViewport();
    await searchAndOpen('marzipan');
    await expect(marked.getByText('Built 3 targets')).toBeInViewport();
  });

  await test.step('a spore is written, edited, pinned and superseded', async () => {
    await goTo('Memory');
    await button('New spore').click();
    await window.getByRole('textbox', { name: 'What should agents know?' }).fill('Invoice totals use toFxed');
    await window.getByRole('textbox', { name: 'Files' }).fill('src/invoice.ts');
    await button('Remember').click();
    await expect(spores).toContainText(['src/invoice.ts']);

    await choose('Edit…');
    await window.getByRole('textbox', { name: 'What should agents know?' }).fill('Invoice totals use toFixed');
    await window.keyboard.press('ControlOrMeta+Enter');
    await expect(spores).toContainText(['Invoice totals use toFixed']);

    await choose('Supersede…');
    await window.getByRole('textbox', { name: 'What is true now?' }).fill(RULE);
    await button('Supersede').click();
    await expect(spores).toContainText([RULE]);
    await spores.getByRole('button', { name: 'Pin this spore' }).click();
    await expect(spores).toContainText(['Pinned']);
    expect(await stored('active')).toMatchObject([{ content: RULE, pinned: true, files: ['src/invoice.ts'] }]);

    await window.getByRole('tab', { name: 'History' }).click();
    await expect(spores).toContainText([/Invoice totals use toFixed.*Replaced by.*bankersRound/]);
  });

  await test.step('the next session is briefed, and its timeline says why', async () => {
    user.hook('SessionStart', { session_id: 'session-2', source: 'startup' });
    user.hook('UserPromptSubmit', { session_id: 'session-2', prompt: 'Add a discount line' });
    await goTo('Sessions');
    await window.getByRole('link', { name: /Add a discount line/ }).click();
    const briefing = timeline.getByRole('article').first();
    await expect(briefing).toHaveAccessibleName('Injected: Briefing');
    await expect(briefing.getByRole('listitem').filter({ hasText: RULE })).toContainText(/Why: .*pinned/i);
  });

  await test.step('a prompt is tried out, and brings the spore with the reason', async () => {
    await goTo('Memory');
    await window.getByRole('tab', { name: 'Briefing' }).click();
    await window.getByRole('button', { name: 'Choose a project' }).click();
    await window.getByRole('option').first().click();
    const trial = window.getByRole('region', { name: 'What a prompt would bring' });
    await trial.getByRole('textbox').fill('why are invoice totals rounded with bankersRound?');
    await expect(trial.getByRole('listitem')).toContainText([/never with toFixed.*Why: .*“bankersRound”/]);
    await trial.getByRole('textbox').fill('commit this');
    await expect(trial).toContainText('No spore or earlier session has enough in common');
  });

  await test.step('a forgotten spore is gone', async () => {
    await goTo('Memory');
    await window.getByRole('tab', { name: 'Spores' }).click();
    await expect(spores).toContainText([RULE]);
    await choose('Forget…');
    await button('Forget').click();
    await expect(window.getByText('No spores yet')).toBeVisible();
    expect(await stored('active')).toEqual([]);
  });
});
