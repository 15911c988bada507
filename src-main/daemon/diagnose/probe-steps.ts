import { AGENT_LABELS, type AgentName } from '../../../src-shared/agents.ts';
import type { LayerId } from '../../../src-shared/operations/doctor.ts';
import { SECOND, toIso } from '../../base/clock.ts';
import { HOOK_FALLBACK, readLogLines } from '../../base/log-reader.ts';
import { liveHalf } from '../agents/agents.ts';
import type { Connector } from '../agents/connector.ts';
import type { Capture } from '../capture/capture.ts';
import type { BufferedEvent } from '../capture/hooks/buffer.ts';
import type { Delivery } from '../capture/hooks/delivery.ts';
import type { CleanEvent } from '../capture/hooks/parse-event.ts';
import { UNPLACED } from '../projects/projects.ts';
import type { Runtime } from '../runtime/context.ts';
import type { Grove } from '../store/store.ts';
import { bareEnvironment, runCommand } from './probe-hook.ts';
import { callThroughServer } from './probe-mcp.ts';
import { passThroughBuffer, readSample, storeEvent, storeSample, TEST_PROMPT } from './probe-storage.ts';

export interface ProbeParts extends Runtime {
  capture: Capture;
  connector: Connector;
}

interface Arrival {
  event: CleanEvent;
  delivery: Delivery;
  /** When the daemon had understood it. */
  at: number;
}

/** One test event. */
export interface Trial {
  agent: AgentName;
  folder: string;
  /** Its session id. */
  marker: string;
  command: string | undefined;
  startedAt: number;
  /** Filled in by capture. The spool and the post may each bring the marker. */
  arrivals: Arrival[];
}

/** Says what it saw, and when if that was earlier than now. It fails by throwing. */
export type Step = (signal: AbortSignal) => Promise<{ summary: string; at?: number }>;

export function probeSteps(parts: ProbeParts, trial: Trial): Record<LayerId, Step> {
  const { paths, env, store, jobs, capture, connector } = parts;
  const { agent, folder, marker, command, startedAt, arrivals } = trial;
  const label = AGENT_LABELS[agent];
  const launching = { cwd: folder, env: bareEnvironment(env) };
  const grove = (): Grove => store.grove((capture.projects.find(folder) ?? UNPLACED).grove);

  /** The hook's own account of why it could not post. Its times are in whole seconds. */
  const fallback = (): string | undefined =>
    readLogLines(paths, { kind: HOOK_FALLBACK, since: startedAt - SECOND }).findLast((line) => line.agent === agent)
      ?.message;

  function posted(): Arrival {
    const arrival = arrivals.find(({ delivery }) => delivery.via === 'http');
    if (arrival) return arrival;
    const fate = arrivals.length > 0 ? 'It came by the spool, where events are safe but get no reply.' : 'It was lost.';
    throw new Error(`The hook could not post the marker (${fallback() ?? 'no reason given'}). ${fate}`);
  }

  const line = (): BufferedEvent => ({ ...posted().event, id: marker, at: toIso(posted().at) });

  return {
    async hook(signal) {
      if (!command)
        throw new Error(`The settings of ${label} hold no hook of Hypha's. Run \`hypha connect ${agent}\`.`);
      if (capture.withholding.pausedSince()) throw new Error('Capture is paused, so events are dropped.');
      if (capture.projects.isExcluded(folder)) throw new Error(`${folder} is excluded, so its events are dropped.`);
      const payload = liveHalf(agent).sample.payload({ id: marker, cwd: folder, text: TEST_PROMPT });
      await runCommand(command, payload, { ...launching, signal });
      if (arrivals.length === 0) await capture.inbox.sweep();
      const [first] = arrivals;
      if (first?.delivery.flags.includes('d'))
        throw new Error('The command sets HYPHA_DISABLE=1, so events are dropped.');
      if (first || fallback()) return { summary: 'The command started the hook.', at: first?.delivery.at };
      throw new Error(`The command left no marker and no trace. Check that the hook in ${paths.launchers} can be run.`);
    },
    async delivery() {
      const { at, delivery } = posted();
      if (!delivery.id) throw new Error(`The marker was posted, but could not be written to ${paths.spool} first.`);
      passThroughBuffer(paths, line());
      return { summary: 'The marker was spooled and posted, and the buffer can be written.', at };
    },
    async dispatch() {
      const { event, at } = posted();
      if (event.agent !== agent || event.type !== 'prompt')
        throw new Error(`The marker was read as ${event.name} from ${event.agent}, not as a prompt from ${agent}.`);
      return { summary: `It was understood as a prompt from ${label}.`, at };
    },
    async database() {
      storeEvent(grove(), line());
      return { summary: `Its rows were written to the ${grove().name} grove, read back and undone.` };
    },
    async transcript(signal) {
      const facts = await readSample(jobs, line());
      signal.throwIfAborted();
      storeSample(grove(), line(), facts);
      return { summary: `A small transcript in the format of ${label} was mined, and its rows undone.` };
    },
    async mcp(signal) {
      const registrations = connector.registrations(agent);
      const server = registrations.find(({ problem }) => !problem)?.command;
      if (!server) throw new Error(registrations[0]?.problem ?? `${label} has no MCP server of Hypha's.`);
      await callThroughServer(server, { ...launching, signal });
      return { summary: 'The registered server started, and the daemon answered a call through it.' };
    },
  };
}
