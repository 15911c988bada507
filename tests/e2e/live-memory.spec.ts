import { expect } from '@playwright/test';
import { test } from '../support/desktop.ts';

test('what is deleted leaves the open page', async ({ user }) => {
  const window = await (await user.launch('--route=/sessions')).firstWindow();
  const goTo = (name: string) => window.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();
  const remember = (text: string) => user.call('remember', { text, project: user.project });
  const main = window.getByRole('main');

  user.hook('UserPromptSubmit', { prompt: 'Why does the zeppelin flicker?' });
  await window.getByRole('link', { name: /zeppelin/ }).click();
  await expect(window.getByRole('region', { name: 'Timeline' })).toContainText('zeppelin');
  const [session] = (await user.call('sessions', { all: true })).sessions;
  await user.call('sessions_delete', { ids: [session.id] });
  await expect(main).toContainText('Could not load');
  await expect(main).not.toContainText('zeppelin');

  const walrus = await remember('The walrus sleeps');
  await remember('The narwhal sleeps');
  await window.evaluate((id) => location.assign(`#/memory/${id}`), walrus.id);
  await expect(main).toContainText('walrus');
  await user.call('forget', { id: walrus.id });
  await expect(main).not.toContainText('walrus');

  await goTo('Memory');
  await expect(main).toContainText('narwhal');
  await user.call('projects_delete', { project: user.project });
  await expect(main).not.toContainText('narwhal');
});
