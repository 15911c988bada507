// The token shapes that secretlint maintains. Its rules are called one by one, without its engine, which is
// asynchronous, keeps a profile of every run, and obeys a `secretlint-disable` in the text.

import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';

// A short prefix with a long tail, and the rest of that word. A word may follow the letter of an escaped line break.
// The rules see only these bounded pieces, so their time is linear whatever a later version's patterns do.
const CANDIDATE =
  /(?:[_-](?<=(?:\b|_)([a-z]{2,7})[_-])|pi(?<=\b([nrt]?da)pi))(?=[\w+/-]{0,30}[A-Z\d])[\w+/-]{20}[\w.+/=-]{0,2000}/g;
// One reads a file's bytes, and the other would take account ids for secrets.
const LEFT_OUT = /-(?:gcp|aws)$/;

type Range = readonly [start: number, end: number];

function createScanner(): (word: string) => Range[] {
  let found: Range[] = [];
  const context = {
    createTranslator: () => () => '',
    report: ({ range }: { range: Range }) => found.push(range),
  } as unknown as SecretLintRuleContext;
  const scanners = rules
    .filter(({ meta }) => meta.type === 'scanner' && !LEFT_OUT.test(meta.id))
    .map((rule) => rule.create(context, {}));
  return (content) => {
    found = [];
    for (const scanner of scanners) void scanner.file?.({ content } as SecretLintSourceCode);
    return found;
  };
}

const scan = createScanner();

export function replaceSecretlintTokens(text: string, mark: string): string {
  let kept = '';
  let from = 0;
  for (const { 0: tail, 1: prefix, 2: unpunctuated, index } of text.matchAll(CANDIDATE)) {
    let start = index - (prefix ?? unpunctuated ?? '').length;
    if (text[start - 1] === '\\' && /[nrt]/.test(text.charAt(start))) start++;
    for (const range of scan(text.slice(start, index + tail.length)).sort(([a], [b]) => a - b)) {
      if (start + range[0] >= from) kept += text.slice(from, start + range[0]) + mark;
      from = Math.max(from, start + range[1]);
    }
  }
  return kept + text.slice(from);
}
