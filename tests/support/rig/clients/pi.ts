import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client, Turn } from '../types.ts';
import { claudeCode } from './claude-code.ts';

// /compact belongs to the terminal interface. This gives a headless run the same command.
const COMPACT_COMMAND = `export default (pi) => pi.registerCommand('compact-now', {
  handler: (_, context) => new Promise((onComplete, onError) => context.compact({ onComplete, onError })),
});`;

/** pi has no subagents, so the main agent takes their steps. */
function undelegated({ subagent, steps, ...turn }: Turn): Turn {
  const ownSteps = subagent?.steps.filter(({ calls }) => calls?.length) ?? [];
  return { ...turn, steps: steps?.flatMap((step) => (step.calls?.[0]?.op === 'subagent' ? ownSteps : step)) };
}

export const pi: Client = {
  adapt: (turns) => turns.map(undelegated),
  launch({ url, home, turn, session }) {
    const folder = join(home, '.pi/agent');
    const files = {
      'models.json': JSON.stringify({ providers: { anthropic: { baseUrl: url, apiKey: 'dummy' } } }),
      // By default a session this short has nothing to compact.
      'settings.json': JSON.stringify({ compaction: { keepRecentTokens: 1 } }),
      'compact-now.js': COMPACT_COMMAND,
    };
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return {
      command: 'pi',
      args: [
        ...['--mode', 'json', '--model', 'anthropic/claude-sonnet-4-5'],
        ...(session ? ['--session', session] : []),
        ...(turn.image ? [`@${turn.image}`] : []),
        ...(turn.prompt ? [turn.prompt] : ['--extension', join(folder, 'compact-now.js'), '/compact-now']),
      ],
      env: { PI_OFFLINE: '1' },
    };
  },
  sessionId: /"type":"session".*?"id":"([^"]+)"/,
  asker: claudeCode.asker,
  tool(action) {
    if (action.op === 'hypha') return { name: `mcp__hypha__${action.tool}`, input: action.input };
    if (action.op === 'shell') return { name: 'bash', input: { command: action.command } };
    if (action.op === 'subagent') throw new Error('pi has no subagents.');
    const { path } = action;
    if (action.op === 'read') return { name: 'read', input: { path } };
    if (action.op === 'write') return { name: 'write', input: { path, content: action.content } };
    return { name: 'edit', input: { path, edits: [{ oldText: action.from, newText: action.to }] } };
  },
};
