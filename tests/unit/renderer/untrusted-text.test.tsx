import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Code } from '../../../src-renderer/ui/code.tsx';
import { firstLines } from '../../../src-renderer/ui/folded-text.tsx';
import { Markdown } from '../../../src-renderer/ui/markdown.tsx';

const markdown = (text) => renderToStaticMarkup(<Markdown text={text} />);

test('HTML in an answer is shown as text', () => {
  expect(markdown('Use <b>bold</b>')).toContain('Use &lt;b&gt;bold&lt;/b&gt;');
});

test('an image in an answer is named and never loaded', () => {
  const html = markdown('![chart](https://example.com/chart.png)');
  expect(html).toContain('[Image: chart]');
  expect(html).not.toContain('example.com');
});

test('a web link opens outside the window', () => {
  expect(markdown('[docs](https://example.com)')).toMatch(/<a href="https:[^>]*target="_blank" rel="noreferrer">docs/);
});

test.each(['javascript:void(0)', 'file:///notes.txt', '#/settings', '/signin', 'mailto:a@example.com'])(
  'a link to %s is only text',
  (address) => {
    const html = markdown(`[here](${address})`);
    expect(html).toContain('>here<');
    expect(html).not.toContain('href');
  },
);

test('only the start of a huge output is rendered until it is unfolded', () => {
  const html = renderToStaticMarkup(<Code text={'x'.repeat(250_000)} />);
  expect(html.length).toBeLessThan(3000);
  expect(html).toContain('Show all 250,000 characters');
});

test('folding never cuts a character in half', () => {
  expect(firstLines(`a${'🌱'.repeat(200)}`, 1)).toBe(`a${'🌱'.repeat(59)}`);
});
