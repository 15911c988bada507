import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';

const filler = (word: string) => Array.from({ length: 90 }, (_, line) => `${word} ${line}`).join('\n\n');

test('a hit opens its prompt, plan or correction unfolded, with the matching words marked and in view @slow', async ({
  user,
}) => {
  const window = await (await user.launch('--route=/sessions')).firstWindow();
  const marked = window.getByRole('region', { name: 'Timeline' }).locator('[aria-current]');
  const highlighted = () => window.evaluate(() => [...(CSS.highlights.get('match') ?? [])].map(String));

  user.hook('UserPromptSubmit', { prompt: `${filler('Log')}\n\nWhy the zeppelin?\n\n${filler('Trace')}` });
  user.hook('PostToolUseFailure', {
    tool_name: 'ExitPlanMode',
    tool_use_id: 'call-1',
    tool_input: { plan: `# Plan\n\n${filler('Step')}\n\nAdd a **marzipan** table.\n\n${filler('Check')}` },
    error: "The user doesn't want to proceed with this tool use. To tell you how, the user said:\nKeep the nougat.",
  });
  user.hook('Stop', { last_assistant_message: 'Kept.' });
  await expect(window.getByRole('link', { name: /1 prompt, 1 tool call/ })).toBeVisible();

  for (const [word, name] of Object.entries({
    zeppelin: 'Prompt 1',
    marzipan: 'Rejected plan',
    nougat: 'Correction',
  })) {
    await window.keyboard.press('ControlOrMeta+k');
    await window.getByRole('combobox', { name: 'Search' }).fill(word);
    await expect(window.getByRole('option', { selected: true }).locator('mark').first()).toHaveText(word);
    await window.keyboard.press('Enter');
    await expect(marked.getByRole('article', { name })).toBeVisible();
    await expect.poll(highlighted).toEqual([word]);
    await expect
      .poll(() =>
        window.evaluate(() => {
          const [range] = CSS.highlights.get('match') ?? [];
          const { top, bottom } = (range as Range).getBoundingClientRect();
          return top > 0 && bottom < innerHeight;
        }),
      )
      .toBe(true);
  }
  await expect(window.getByRole('button', { name: /ExitPlanMode/ })).toContainText('Refused');
});
