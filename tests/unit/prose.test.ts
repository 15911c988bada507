import { expect, test } from 'vitest';
import { gist } from '../../src-main/daemon/memory/digest/excerpt.ts';
import { plainText } from '../../src-main/daemon/memory/digest/prose.ts';

test.each([
  ['## The **cause** is `retry()`', 'The cause is retry()'],
  ['- [x] see [the docs](https://example.com/a) *first*', 'see the docs first'],
  ['**About ~95% alike:**', 'About ~95% alike:'],
  ['1. **`cart.ts`** rounds', 'cart.ts rounds'],
  ['| a | b |\n|---|---|\n| 1 | 2 |', ' a · b \n 1 · 2 '],
  ['```py\n# a comment\nx = y**2**z\n```', '# a comment\nx = y**2**z'],
])('Markdown loses its marks: %j', (markdown, plain) => {
  expect(plainText(markdown)).toBe(plain);
});

test.each(['a * b * c', '__init__', 'src/**/*.ts and lib/**/*.js', 'f(*args, **kwargs)', 'rows[0](x)', '#include <a>'])(
  'code is left alone: %s',
  (code) => {
    expect(plainText(code)).toBe(code);
  },
);

test('a gist leaves out what only announces, labels, shows or asks', () => {
  const answer = `All done. Here's a summary of the changes:

## Summary

- Refunds go through \`ledger.post\`
- Partial refunds are **rejected**, e.g. For gift cards.

\`\`\`ts
ledger.post(refund);
\`\`\`

Shall I commit this?`;
  expect(gist(answer, 200)).toBe('Refunds go through ledger.post. Partial refunds are rejected, e.g. For gift cards.');
  expect(gist(answer, 50)).toBe('Refunds go through ledger.post.');
});

test('a gist keeps a short finding, and falls back on a text that states nothing', () => {
  expect(gist('It was the clock.\n\nThe cache is fine.', 100)).toBe('It was the clock. The cache is fine.');
  expect(gist('Which **port**?', 100)).toBe('Which port?');
  expect(gist('word '.repeat(100), 20)).toHaveLength(20);
});
