import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src-main/base/clock.ts';
import { dataFolders } from '../../src-main/daemon/agents/vscode/folders.ts';
import { put, scratchConnector } from '../support/connector.ts';
import { inHome } from '../support/home.ts';

const read = (path) => readFileSync(path, 'utf8');
const valuesIn = (path) => (path.endsWith('.toml') ? parseToml : parseJsonc)(read(path).replace(/^\uFEFF/, ''));
const editorFile = (edition = 0) => `${dataFolders({ HOME: inHome() })[edition]}/User/mcp.json`;

describe.each([
  ['claude-code', () => inHome('.claude.json'), 'mcpServers', { type: 'stdio', alwaysLoad: true }],
  ['codex', () => inHome('.codex/config.toml'), 'mcp_servers', { default_tools_approval_mode: 'approve' }],
  ['gemini-cli', () => inHome('.gemini/settings.json'), 'mcpServers', {}],
  ['qwen-code', () => inHome('.qwen/settings.json'), 'mcpServers', { alwaysLoadTools: true }],
  ['copilot-cli', () => inHome('.copilot/mcp-config.json'), 'mcpServers', { type: 'local', tools: ['*'] }],
  ['opencode', () => inHome('.config/opencode/opencode.jsonc'), 'mcp', { type: 'local' }],
  ['kilo', () => inHome('.config/kilo/kilo.jsonc'), 'mcp', { type: 'local' }],
  ['cursor', () => inHome('.cursor/mcp.json'), 'mcpServers', { type: 'stdio' }],
  ['vscode', editorFile, 'servers', { type: 'stdio' }],
])('the MCP server of %s', (agent, file, key, extras) => {
  const input = { agents: [agent] };
  const withServer = (name) =>
    agent === 'codex'
      ? `# mine\n[${key}.${name}]\ncommand = "theirs" # why\nenv = { KEY = "hunter2" }\n`
      : `{\n  // mine\n  "${key}": {\n    "${name}": { "command": "theirs", "env": { "KEY": "hunter2" } }\n  }\n}\n`;

  test.each(['kept', 'lost'])('joins the others, and leaves byte for byte when the manifest is %s', (fate) => {
    const { connect, disconnect, status, registrations, paths } = scratchConnector();
    const path = put(file(), withServer('other'));
    const added = connect(input);
    const command = [`${paths.launchers}/hypha`, 'mcp', '--agent', agent];
    expect(valuesIn(path)[key]).toMatchObject({ other: { command: 'theirs' }, hypha: extras });
    expect(registrations(agent)).toEqual([{ path, command, problem: null }]);
    expect(status(agent)).toMatchObject({ connected: true, problem: null });

    if (fate === 'lost') rmSync(paths.connections);
    for (const { changes } of [added, disconnect(input)]) {
      const { diff } = changes.find((change) => change.path === path);
      for (const shown of [command[0], ...Object.keys(extras)]) expect(diff).toContain(shown);
      expect(diff).not.toContain('hunter2');
    }
    expect(read(path)).toBe(withServer('other'));
    expect(registrations(agent)).toMatchObject([{ command: null }]);
  });

  test("never takes the place of someone else's, and says so", () => {
    const { connect, disconnect, status } = scratchConnector();
    const path = put(file(), withServer('hypha'));
    expect(connect(input).notes.join()).toContain('another server named "hypha"');
    expect(status(agent)).toMatchObject({ connected: true, problem: expect.stringContaining('another server') });
    expect(valuesIn(path)[key].hypha.command).toBe('theirs');
    disconnect(input);
    expect(read(path)).toBe(withServer('hypha'));
  });

  test('is missed by the status, and put back by connect', () => {
    const { connect, disconnect, status } = scratchConnector();
    const path = put(file(), withServer('other'));
    connect(input);
    put(path, agent === 'codex' ? '' : JSON.stringify({ ...valuesIn(path), [key]: undefined }));
    expect(status(agent)).toMatchObject({ connected: true, problem: expect.stringContaining("lacks Hypha's MCP") });
    expect(connect(input).changes).toMatchObject([{ path }]);
    expect(status(agent).problem).toBeNull();
    disconnect(input);
    expect(read(path)).toBe(agent === 'codex' ? '' : '{}');
  });
});

describe('Claude Code', () => {
  test('keeps what it has saved since, and the diff hides what the user added to our entry', () => {
    const { connect, disconnect } = scratchConnector();
    const path = inHome('.claude.json');
    connect();
    const { hypha } = valuesIn(path).mcpServers;
    put(path, JSON.stringify({ numStartups: 2, mcpServers: { hypha: { ...hypha, env: { KEY: 'hunter2' } } } }));
    expect(connect().changes).toEqual([]);
    expect(JSON.stringify(disconnect())).not.toContain('hunter2');
    expect(read(path)).toBe('{"numStartups":2}');
  });

  test('loses nothing that it saves while connect is at work', () => {
    const path = put(inHome('.claude.json'), '{"numStartups":1}');
    const saves = ['{"numStartups":3}', '{"numStartups":2}'];
    // The clock is read for the backup, which falls between reading the file and writing it.
    function now() {
      if (saves.length > 0) put(path, saves.pop());
      return systemClock.now();
    }
    const { connect, disconnect } = scratchConnector({ clock: { ...systemClock, now } });
    connect();
    expect(valuesIn(path)).toMatchObject({ numStartups: 3, mcpServers: { hypha: {} } });
    disconnect();
    expect(read(path)).toBe('{"numStartups":3}');
  });

  test.each(['work', '.claude'])(
    'has it inside CLAUDE_CONFIG_DIR=~/%s, where it is found without the variable',
    (name) => {
      const { connect, disconnect, status, registrations } = scratchConnector();
      const path = inHome(name, '.claude.json');
      connect({ env: { CLAUDE_CONFIG_DIR: inHome(name) } });
      expect(registrations('claude-code')).toMatchObject([{ path, problem: null }]);
      expect([status().problem, existsSync(inHome('.claude.json'))]).toEqual([null, false]);
      disconnect();
      expect(existsSync(path)).toBe(false);
    },
  );
});

describe('Codex', () => {
  const input = { agents: ['codex'] };
  const config = () => inHome('.codex/config.toml');
  const LAYOUTS = [
    '',
    '\uFEFF',
    'model = "x"',
    '\uFEFF# mine\r\nmodel = "x"\r\n\r\n',
    '[mcp_servers]\nother = { command = "x" }\n',
    'mcp_servers.other.command = "x"\nbig = 9007199254740993\nday = 2024-01-02\n',
    '[mcp_servers.hypha-old]\ncommand = "x"\n',
  ];

  test.each(LAYOUTS)('gets %j back with no copy to go by', (original) => {
    const { connect, disconnect, status, paths } = scratchConnector();
    put(config(), original);
    connect(input);
    expect(status('codex').problem).toBeNull();
    rmSync(paths.connections);
    disconnect(input);
    expect(read(config())).toBe(original);
  });

  test('keeps the trust and the comments that came later, and loses only the tables of our server', () => {
    const { connect, disconnect } = scratchConnector();
    const later = '\n# trusted\n[hooks.state."hooks.json:stop:0:0"]\ntrusted_hash = "sha256:00"\n';
    put(config(), 'model = "x"\n');
    connect(input);
    appendFileSync(config(), `${later}\n[mcp_servers."hypha".tools.search]\napproval_mode = "prompt"\n`);
    disconnect(input);
    expect(read(config())).toBe(`model = "x"\n${later}`);
  });

  test('says when the server is turned off', () => {
    const { connect, status } = scratchConnector();
    connect(input);
    appendFileSync(config(), 'enabled = false\n');
    expect(status('codex').problem).toContain("turns Hypha's MCP server off");
  });

  test.each([
    ['key = "hunter2"\nmodel =\n', 'line 2: not valid TOML'],
    ['mcp_servers = { other = { command = "hunter2" } }\n', '[mcp_servers.NAME] tables'],
    ['\0', 'not UTF-8'],
  ])('still gets its hooks when config.toml is %j, which stays as it is', (text, cause) => {
    const { connect, disconnect, status } = scratchConnector();
    put(config(), text);
    const notes = connect(input).notes.join();
    expect(notes).toContain(cause);
    expect(notes).not.toContain('hunter2');
    expect(status('codex')).toMatchObject({ connected: true, problem: expect.stringContaining('MCP server') });
    disconnect(input);
    expect([read(config()), status('codex').connected]).toEqual([text, false]);
  });
});

test('each edition of VS Code that is here gets the server, and no other', () => {
  for (const folder of dataFolders({ HOME: inHome() }).slice(1)) mkdirSync(folder, { recursive: true });
  scratchConnector().connect({ agents: ['vscode'] });
  expect([0, 1, 2].map((edition) => existsSync(editorFile(edition)))).toEqual([false, true, true]);
});
