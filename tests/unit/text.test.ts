import { expect, test } from 'vitest';
import { parseSettings } from '../../src-main/base/config/parse.ts';

test('settings in UTF-16 with no byte order mark are refused with the cause', () => {
  expect(parseSettings(Buffer.from('[desktop]\n', 'utf16le'))).toMatchObject({
    problems: [{ line: 1, message: expect.stringContaining('UTF-16 with no byte order mark') }],
  });
});
