import { join } from 'node:path';
import type { Installer } from '../installer.ts';
import { pluginText } from '../plugin.ts';

export const installer: Installer = {
  folder: { variable: 'PI_CODING_AGENT_DIR', inHome: '.pi/agent' },
  executable: 'pi',
  files: (commands) => [
    { name: 'extensions/hypha.js', text: pluginText(commands, 'pi', 'pi-extension.js'), ruleMark: "'tool_call'" },
  ],
  server: ({ command, args }, { folder }) => ({
    paths: [join(folder, 'mcp.json')],
    syntax: 'json',
    key: 'mcpServers',
    // By default pi hides a server's tools from the model, and turns on a scripting tool through which to reach them.
    entry: { command, args, exposure: 'direct' },
  }),
  afterConnect: ['Run /reload in any pi that is already open, so that it loads the extension and the MCP server.'],
};
