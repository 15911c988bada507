import { appendFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src-main/base/clock.ts';
import { startTestDaemon } from '../support/daemon.ts';
import { pastSession } from '../support/history.ts';
import { column, inHome, jsonLines, queryGrove, storedPrompts, writeFile } from '../support/home.ts';

async function connectedDaemon() {
  const daemon = await startTestDaemon();
  await daemon.call('connect', { agents: ['claude-code'] });
  return daemon;
}

const sources = () => Object.fromEntries(queryGrove('SELECT id, source FROM sessions').map(Object.values));

describe('following', () => {
  test('wakes the daemon for a folder that appears later, and a hook takes the recovered mark away', async () => {
    const daemon = await connectedDaemon();
    await daemon.clock.advance(3 * HOUR);
    expect([await daemon.powerState(), daemon.clock.pendingTimers]).toEqual(['deep_sleep', 0]);
    const s = pastSession('s1', ['One']).write();
    await expect.poll(daemon.powerState).toBe('active');
    await daemon.eventually(sources, 2000).toEqual({ s1: 'recovered' });
    appendFileSync(s.file, jsonLines(s.promptRow('Two', 't2')));
    await daemon.eventually(storedPrompts, 2000).toEqual(['One', 'Two']);
    await daemon.send(s.prompt('Two', 't2'));
    expect([sources(), storedPrompts()]).toEqual([{ s1: 'hooks' }, ['One', 'Two']]);
  });

  test('catches up on what came while it was stopped, and leaves older history to import', async () => {
    utimesSync(pastSession('old', ['Old']).write().file, 1e9, 1e9);
    await (await connectedDaemon()).close();
    pastSession('missed', ['Missed']).write();
    await (await startTestDaemon()).eventually(sources, 2000).toEqual({ missed: 'recovered' });
  });

  test('keeps out a session whose disabling hook is still in the spool, and a project that was left out', async () => {
    const daemon = await connectedDaemon();
    pastSession('diary', ['Dear diary'], { cwd: '/w/diary' }).write();
    await daemon.call('import', { leave_out: ['/w/diary'] });
    const disabled = pastSession('disabled', ['Private']).write();
    writeFile(join(daemon.paths.spool, '1.claude-code.SessionStart.d.json'), JSON.stringify(disabled.start()));
    pastSession('diary', ['Dear diary', 'Again'], { cwd: '/w/diary' }).write();
    pastSession('open', ['Open'], { day: '2025-04-01' }).write();
    await daemon.eventually(sources, 2000).toEqual({ open: 'recovered' });
    await daemon.call('import', {});
    expect(sources()).toEqual({ open: 'recovered', diary: 'imported' });
  });

  test('does not read an unchanged file again, even one that failed', async () => {
    const daemon = await connectedDaemon();
    pastSession('good', ['One']).write();
    const broken = writeFile(
      inHome('.gemini', 'tmp', 'p', 'chats', 'session-1.json'),
      '{"sessionId": "g1", "messages": [',
    );
    const hook = {
      session_id: 'g1',
      cwd: '/w/shop',
      transcript_path: broken,
      hook_event_name: 'BeforeAgent',
      prompt: 'Hi',
    };
    await daemon.post(hook, { agent: 'gemini-cli' });
    await daemon
      .eventually(async () => (await daemon.alerts()).map(({ kind }) => kind))
      .toEqual(['transcript_unreadable']);
    await daemon.eventually(storedPrompts, 2000).toEqual(['Hi', 'One']);
    await daemon.clock.advance(10 * MINUTE);
    await daemon.close();
    await expect.poll(() => daemon.log('processor.transcript')).toHaveLength(2);
  });
});

describe('a transcript that never appears', () => {
  const notices = () => column('SELECT notice FROM sessions');

  test.each([
    ['c', /CLAUDE_CODE_CHILD_SESSION/],
    ['', /wrote no transcript at .*s1\.jsonl/],
  ])('is explained, and what the hooks carried is kept (flags "%s")', async (flags, explanation) => {
    const daemon = await startTestDaemon();
    const s = pastSession('s1', ['One']);
    for (const hook of [s.prompt('One', 's1-t0'), s.stop('Done', 's1-t0')]) await daemon.post(hook, { flags });
    await daemon.eventually(notices, 4000).toEqual([expect.stringMatching(explanation)]);
    expect(queryGrove('SELECT user_prompt, response FROM prompt_batches')).toEqual([
      { user_prompt: 'One', response: 'Done' },
    ]);
    s.write();
    await daemon.send(s.end());
    await daemon.eventually(notices).toEqual([null]);
  });
});
