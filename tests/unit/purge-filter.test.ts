import { describe, expect, test } from 'vitest';
import { cleanMessage } from '../../src-main/daemon/privacy/clean-facts.ts';
import { createPurgeFilter } from '../../src-main/daemon/privacy/purge-filter.ts';
import { describeString } from '../../src-main/daemon/privacy/purged-strings.ts';
import { stringPatches } from '../../src-main/daemon/upkeep/purge/patches.ts';

const filterOf = (...strings: string[]) => createPurgeFilter(strings.flatMap((string) => describeString(string, [])));
const LONG = 'quokka-lantern-4417-marzipan-9023-obsidian-7781';

describe('the filter of purged strings', () => {
  test('replaces each occurrence, at either end too, and nothing that is only alike', () => {
    const { text } = filterOf('hunter22', LONG);
    expect(text(`hunter22hunter22 é ${LONG}`)).toBe('[purged][purged] é [purged]');
    const alike = `hunter23 Hunter22 ${LONG.slice(0, -1)}2 x${LONG.slice(1)} ${LONG.slice(0, 20)}`;
    expect(text(alike)).toBe(alike);
  });

  test('knows a string however it is escaped', () => {
    const secret = 'pä"ss\\wo/rd\n😀 two';
    const { text } = filterOf(secret);
    const nested = (value: string) => JSON.stringify({ a: JSON.stringify({ b: JSON.stringify(value) }) });
    expect(text(nested(secret))).toBe(nested('[purged]'));
    for (const spelling of [
      encodeURIComponent(secret),
      secret.replace('\n', '\r\n'),
      secret.replace('\n', ' '),
      String.raw`p\u00e4\"ss\\wo\/rd\n\ud83d\ude00 two`,
    ]) {
      expect(text(`<${spelling}>`)).toBe('<[purged]>');
    }
  });

  test('removes both halves of a string that was cut, wherever the cut fell', () => {
    const { text } = filterOf(LONG);
    const mark = '\n[truncated by Hypha: 5 characters cut]\n';
    for (let kept = 12; kept < LONG.length; kept++) {
      expect(text(`a ${LONG.slice(0, kept)}… b`)).toBe('a [purged]… b');
      const cut = `a ${LONG.slice(0, kept)}${mark}${LONG.slice(-kept)} b`;
      expect(text(cut)).toBe(`a [purged]${mark}[purged] b`);
      expect(JSON.parse(text(JSON.stringify(cut)))).toBe(`a [purged]${mark}[purged] b`);
      expect(text(LONG.slice(0, kept).padStart(500))).toMatch(/^ +\[purged\]$/);
    }
    const message = cleanMessage(`${'. '.repeat(374_990)}${LONG}${' .'.repeat(200_000)}`);
    expect(message).toContain('quokka');
    expect(text(message)).not.toContain('quokka');
  });

  test('keeps JSON valid when the match is a number or begins inside an escape', () => {
    expect(JSON.parse(filterOf('12345678').text('{"pin":12345678,"a":"12345678"}'))).toEqual({
      pin: '[purged]',
      a: '[purged]',
    });
    expect(JSON.parse(filterOf('nevermore').text(JSON.stringify(['\nevermore', 'nevermore'])))).toEqual([
      '\nevermore',
      '[purged]',
    ]);
  });

  test('mends a line of a file without moving the next', () => {
    const content = Buffer.from(`{"a":"ok"}\n{"a":"${LONG}"}\n{"a":"ok"}\n`);
    const [patch, ...others] = stringPatches(content, filterOf(LONG), true);
    expect(others).toEqual([]);
    expect([patch.at, patch.bytes.toString()]).toEqual([11, '{"a":"[purged]"}'.padEnd(LONG.length + 8)]);
  });

  test('records a string once, and with another salt in another home', () => {
    const known = describeString(LONG, []);
    expect(describeString(LONG, known)).toEqual(known);
    expect(describeString(LONG, [])[0].hash).not.toBe(known[0].hash);
  });
});
