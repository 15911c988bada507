import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../types.ts';
import { claudeCode } from './claude-code.ts';

const [provider, model, apiKey] = ['anthropic', 'claude-sonnet-4-5', 'dummy'];

export const cline: Client = {
  // Only its terminal interface can compact, or attach an image to a resumed session.
  adapt: (turns) => turns.filter((turn) => !turn.compact).map((turn) => ({ ...turn, image: undefined })),
  launch({ url, home, turn, session }) {
    const folder = join(home, '.cline/data/settings');
    const settings = { provider, model, apiKey, baseUrl: `${url}/v1` };
    const providers = { [provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: 'manual' } };
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, 'providers.json'),
      JSON.stringify({ version: 1, lastUsedProvider: provider, providers }),
    );
    return {
      command: process.execPath,
      args: [join(import.meta.dirname, 'cline-turn.ts'), turn.prompt ?? '', session ?? ''],
      env: {
        CLINE_PROVIDER: provider,
        CLINE_MODEL: model,
        CLINE_API_KEY: apiKey,
        CLINE_NO_AUTO_UPDATE: '1',
        // Otherwise a session may run in a hub, which outlives the test.
        CLINE_SESSION_BACKEND_MODE: 'local',
        // By default Cline goes on without a plugin that takes 4 s to load, as it may on a loaded machine.
        CLINE_PLUGIN_IMPORT_TIMEOUT_MS: '60000',
      },
    };
  },
  sessionId: /^session (\S+)$/m,
  asker: claudeCode.asker,
  tool(action, project, { subagent }) {
    if (action.op === 'hypha') return { name: `hypha__${action.tool}`, input: action.input };
    if (action.op === 'shell') return { name: 'run_commands', input: { commands: [action.command] } };
    if (action.op === 'subagent')
      return { name: 'spawn_agent', input: { systemPrompt: 'Help.', task: subagent?.prompt } };
    const path = join(project, action.path);
    if (action.op === 'read') return { name: 'read_files', input: { files: [{ path }] } };
    if (action.op === 'edit') return { name: 'editor', input: { path, old_text: action.from, new_text: action.to } };
    // Its editor refuses a text of over 6,000 characters.
    return { name: 'editor', input: { path, new_text: action.content.slice(0, 6000) } };
  },
};
