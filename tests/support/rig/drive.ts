import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { newId, type Reply, startModelMock } from './model-mock.ts';
import { SUMMARY, seedProject } from './scenarios.ts';
import type { Action, Asker, Client, ModelRequest, ToolCall, Turn } from './types.ts';

// A turn takes a few seconds; only a hung client reaches this.
const TURN_TIMEOUT_MS = 120_000;

export interface Play {
  turns: Turn[];
  /** Scratch folders. The scenario's files are written into `project`. */
  project: string;
  home: string;
  /** The folder with the client's executable. */
  bin: string;
  /** Extra variables for the client, and so for its hooks. */
  env?: Record<string, string>;
}

/** What really happened in one turn, to compare with what was captured. */
export interface PlayedTurn extends Pick<Turn, 'prompt' | 'image' | 'compact'> {
  sessionId?: string;
  finalAnswer?: string;
  subagentAnswer?: string;
  toolCalls: (ToolCall & { id: string; agent: Asker; action: Action })[];
  /** Everything the client sent to the model: search it to prove that injected context arrived. */
  requests: (ModelRequest & { asker: Asker })[];
}

export interface Played {
  sessionId: string;
  turns: PlayedTurn[];
}

/** Answers a turn's model requests from its script, and records them in `played`. */
function scriptedModel(client: Client, project: string, turn: Turn) {
  const { prompt, image, compact } = turn;
  const played: PlayedTurn = { prompt, image, compact, toolCalls: [], requests: [] };
  const remaining = { main: [...(turn.steps ?? [])], sub: [...(turn.subagent?.steps ?? [])] };

  function reply(request: ModelRequest): Reply {
    const agent = compact && !prompt ? 'aux' : client.asker(request, turn);
    played.requests.push({ ...request, asker: agent });
    if (agent === 'aux') return { text: `<summary>${SUMMARY}</summary>`, calls: [] };

    const { text, calls: actions = [] } = remaining[agent].shift() ?? { text: 'Nothing further.' };
    const calls = actions.map((action) => {
      const { name, input, namespace } = action.op === 'tool' ? action : client.tool(action, project, turn);
      return { id: newId('toolu'), name, input, namespace, agent, action };
    });
    played.toolCalls.push(...calls);
    if (calls.length === 0) played[agent === 'main' ? 'finalAnswer' : 'subagentAnswer'] = text;
    return { text, calls };
  }
  return { played, reply, unusedSteps: () => remaining.main.length + remaining.sub.length };
}

async function playTurn(client: Client, play: Play, turn: Turn, session: string | undefined): Promise<PlayedTurn> {
  const { project, home, bin } = play;
  const model = scriptedModel(client, project, turn);
  const mock = await startModelMock(model.reply);
  try {
    const launch = client.launch({ url: mock.url, home, project, turn, session });
    // Nothing is inherited, so the client cannot find anyone's settings or keys.
    const env = {
      PATH: [bin, dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(':'),
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      PWD: project,
      LANG: 'C.UTF-8',
      SHELL: '/bin/bash',
      ...launch.env,
      ...play.env,
    };
    const options = { cwd: project, env, timeout: TURN_TIMEOUT_MS, maxBuffer: Number.POSITIVE_INFINITY };
    const running = promisify(execFile)(resolve(bin, launch.command), [...launch.args, ...(turn.args ?? [])], options);
    running.child.stdin?.end(launch.stdin);
    const { stdout, stderr } = await running;
    if (model.unusedSteps() > 0)
      throw new Error(`${launch.command} left ${model.unusedSteps()} steps unplayed:\n${stderr}`);
    return { ...model.played, sessionId: stdout.match(client.sessionId)?.[1] ?? session };
  } finally {
    mock.close();
  }
}

/** Launches the client once for each turn. Throws if it fails or strays from the script. */
export async function drive(client: Client, play: Play): Promise<Played> {
  seedProject(play.project);
  mkdirSync(join(play.home, 'tmp'), { recursive: true });

  const turns: PlayedTurn[] = [];
  for (const turn of client.adapt?.(play.turns) ?? play.turns) {
    turns.push(await playTurn(client, play, turn, turn.fresh ? undefined : turns.at(-1)?.sessionId));
  }
  const sessionId = turns.at(-1)?.sessionId;
  if (!sessionId) throw new Error('The client printed no session id.');
  return { sessionId, turns };
}
