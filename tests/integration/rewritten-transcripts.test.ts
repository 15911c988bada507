import { appendFileSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, jsonLines } from '../support/home.ts';

const stored = () => column('SELECT user_prompt FROM prompt_batches ORDER BY prompt_number');

function transcript({ withIds = true, padding = 0 } = {}) {
  const session = pastSession('s1', []).write();
  const filler = { type: 'summary', summary: 'x'.repeat(padding) };
  /** Each prompt is a minute, such as "03", which is also its id. */
  const rows = (minutes: string[]) =>
    minutes.map((minute) =>
      session.promptRow(minute, `t${minute}`, {
        timestamp: `2025-03-01T00:${minute}:00.000Z`,
        // Import takes a file for a transcript only if some row has an id.
        ...(withIds || minute === '02' ? { uuid: `u${minute}` } : { uuid: undefined, promptId: undefined }),
      }),
    );
  return {
    session,
    write: (...minutes: string[]) => writeFileSync(session.file, jsonLines(filler, ...rows(minutes), filler)),
    append: (...minutes: string[]) => appendFileSync(session.file, jsonLines(...rows(minutes))),
  };
}

describe.each([
  ['a short transcript', {}],
  ['one whose rows have no ids', { withIds: false }],
  ['a long one', { padding: 1_100_000 }],
])('import loses and doubles no turn of %s', (_, options) => {
  test('that is rewritten longer, and then to the same length and time', async () => {
    const daemon = await startTestDaemon();
    const file = transcript(options);
    async function imported(...minutes: string[]) {
      file.write(...minutes);
      utimesSync(file.session.file, 1e9, 1e9);
      await daemon.call('import', {});
      return stored();
    }
    expect(await imported('02', '04')).toEqual(['02', '04']);
    expect(await imported('01', '02', '03', '04')).toEqual(['01', '02', '03', '04']);
    expect(await imported('01', '02', '04', '05')).toEqual(['01', '02', '03', '04', '05']);
  });
});

test('the follower notices a rewrite, and goes on from its end', async () => {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['claude-code'] });
  const file = transcript();
  file.write('01');
  await daemon.eventually(() => column('SELECT id FROM sessions'), 2000).toEqual(['s1']);
  file.write('02', '03');
  await daemon.eventually(stored, 2000).toEqual(['01', '02', '03']);
  file.append('04');
  await daemon.eventually(stored, 2000).toEqual(['01', '02', '03', '04']);
});

test("so does the reading after a session's hook", async () => {
  const daemon = await startTestDaemon();
  const file = transcript();
  file.write('02');
  await daemon.send(file.session.prompt('02', 't02'), file.session.stop('Done', 't02'));
  await daemon.eventually(() => column('SELECT prompts FROM transcripts'), 2000).toEqual([1]);
  file.write('01', '02', '03');
  await daemon.send(file.session.stop('Done', 't03'));
  await daemon.eventually(stored, 2000).toEqual(['01', '02', '03']);
});
