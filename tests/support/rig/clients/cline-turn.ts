// Runs one turn of Cline and prints its session's id: `node cline-turn.ts PROMPT SESSION [FLAG...]`.
// An empty SESSION starts a new one.
// `cline --id` needs a terminal, so a session is resumed over the Agent Client Protocol, as an editor would.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const APPROVE = ['--auto-approve', 'true'];

function start(prompt: string, flags: string[]): string | undefined {
  execFileSync('cline', ['--json', '--act', ...APPROVE, ...flags, prompt], { stdio: ['ignore', 'ignore', 'inherit'] });
  // An id opens with the time at which its session began.
  return readdirSync(join(homedir(), '.cline/data/sessions')).sort().at(-1);
}

async function resume(text: string, sessionId: string): Promise<string> {
  const agent = spawn('cline', ['--acp', ...APPROVE], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(agent, 'exit');
  const lines = createInterface(agent.stdout)[Symbol.asyncIterator]();

  async function ask(method: string, params: object): Promise<void> {
    agent.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const { id, error } = JSON.parse(line.value);
      if (error) throw new Error(`Cline refused ${method}: ${line.value}`);
      if (id === method) return;
    }
    throw new Error(`Cline quit during ${method}.`);
  }

  await ask('initialize', { protocolVersion: 1, clientCapabilities: {} });
  await ask('session/load', { sessionId, cwd: process.cwd(), mcpServers: [] });
  await ask('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
  agent.stdin.end();
  await exited;
  return sessionId;
}

const [prompt = '', session, ...flags] = process.argv.slice(2);
console.log(`session ${session ? await resume(prompt, session) : start(prompt, flags)}`);
