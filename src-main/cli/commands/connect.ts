import { resolve } from 'node:path';
import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Connection } from '../../../src-shared/operations/agents.ts';
import { AGENT_HOME_VARIABLES } from '../../../src-shared/operations/agents.ts';
import { OPERATIONS, type Output, type ParsedInput } from '../../../src-shared/operations/index.ts';
import type { Environment } from '../../base/paths.ts';
import { callDaemon } from '../call.ts';
import { confirm } from '../confirm.ts';
import type { CliContext } from '../context.ts';
import { indent, lines, paragraphs } from '../format/layout.ts';
import { print, printAside } from '../terminal.ts';
import type { SpecialCommand, SpecialCommands } from './special-command.ts';

export const connectionCommands: SpecialCommands = {
  connect: connectionCommand('connect'),
  disconnect: connectionCommand('disconnect'),
};

function connectionCommand(direction: Direction): SpecialCommand<Direction> {
  return {
    withheld: ['env'],
    asks: true,
    switches: { diff: 'Show the lines that change, as --dry-run does' },
    async run({ input: given, json, yes, switches, ...context }) {
      const input = OPERATIONS[direction].input.parse({ ...given, env: agentHomes(context.env) });
      const plan = await perform(direction, { ...input, dry_run: true }, context);
      const planText = input.dry_run || switches.diff ? formatDiffs(direction, plan) : formatSummaries(plan);
      if (input.dry_run)
        return {
          result: plan,
          text: `${planText}\n\nThis was a dry run: nothing was changed.`,
          failure: failureOf(direction, plan),
        };

      const hasChanges = plan.agents.some(({ changes }) => changes.length > 0);
      if (hasChanges && !json) print(`${planText}\n`);
      if (hasChanges && !yes) {
        if (json) printAside(`${planText}\n`);
        await confirm('Make these changes?');
      }
      const result = await perform(direction, input, context);
      const text = formatConnectionOutcome(direction, result, hasChanges ? plan : null);
      const idle = direction === 'connect' && !context.host.isRunning();
      const advice = 'Hypha is not running, so events will wait until you open the app or run `hypha serve`.';
      return { result, text: idle ? `${text}\n${advice}` : text, failure: failureOf(direction, result) };
    },
  };
}

function failureOf(direction: Direction, { failures }: Output<Direction>): HyphaError | undefined {
  const causes = failures.map(({ agent, message }) => `Cannot ${direction} ${AGENT_LABELS[agent]}: ${message}`);
  return causes.length > 0 ? new HyphaError('conflict', causes.join('\n')) : undefined;
}

/** Goes through the daemon if one runs, so that the window hears of the change. */
async function perform(
  direction: Direction,
  input: ParsedInput<Direction>,
  context: CliContext,
): Promise<Output<Direction>> {
  if (context.host.isRunning()) return callDaemon(context, direction, input);
  const { createConnector } = await import('../../daemon/agents/connector.ts');
  return createConnector(context)[direction](input);
}

export function agentHomes(env: Environment): Record<string, string> {
  return Object.fromEntries(
    AGENT_HOME_VARIABLES.flatMap((name) => {
      const folder = env[name];
      // A relative path starts from this process's folder, which the daemon does not share.
      return folder ? [[name, folder.startsWith('~') ? folder : resolve(folder)]] : [];
    }),
  );
}

type Direction = 'connect' | 'disconnect';
type Connections = Output<Direction>;

const NO_AGENTS: Record<Direction, string> = {
  connect: 'No agent was found. Name one to connect it anyway, as in `hypha connect AGENT`.',
  disconnect: 'No agent is connected.',
};

function formatSummaries({ agents }: Connections): string {
  const summaries = agents.flatMap(({ agent, summary, notes }) => [
    `${AGENT_LABELS[agent]}: ${summary}`,
    ...notes.map(indent),
  ]);
  return paragraphs([lines(summaries), 'Add --diff to see the lines that change.']);
}

function formatDiffs(direction: Direction, plan: Connections): string {
  return paragraphs(plan.agents.map(diffsFor)) || nothingDone(direction, plan);
}

/** Leaves out the notes that the user has just read in `shown`. */
function formatConnectionOutcome(direction: Direction, done: Connections, shown: Connections | null): string {
  const read = new Set(shown?.agents.flatMap(({ notes }) => notes));
  const outcomes = done.agents.map(({ agent, changes, notes }) =>
    lines([
      changes.length > 0 ? `${AGENT_LABELS[agent]} is ${direction}ed.` : `${AGENT_LABELS[agent]}: nothing to change.`,
      ...notes.filter((note) => !read.has(note)).map(indent),
    ]),
  );
  return lines(outcomes) || nothingDone(direction, done);
}

function nothingDone(direction: Direction, { failures }: Connections): string {
  return failures.length > 0 ? `No agent was ${direction}ed.` : NO_AGENTS[direction];
}

function diffsFor({ agent, changes, notes }: Connection): string {
  const label = AGENT_LABELS[agent];
  return paragraphs([
    changes.length === 0 && `${label}: nothing to change.`,
    ...changes.map(({ action, path, diff }) => `${label}: ${action} ${path}\n${indent(diff.trimEnd())}`),
    lines(notes),
  ]);
}
