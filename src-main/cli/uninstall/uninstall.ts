import { errorMessage, HyphaError } from '../../../src-shared/errors.ts';
import type { Install } from '../../base/install.ts';
import { stopHypha } from '../commands/lifecycle.ts';
import { confirm } from '../confirm.ts';
import type { CliContext } from '../context.ts';
import { indent, lines, paragraphs } from '../format/layout.ts';
import { print, printAside, printJson } from '../terminal.ts';
import { findData, keepData } from './data.ts';
import type { Findings, Step } from './steps.ts';
import { findConnections, findSkills, findSpool, findStartUp } from './steps.ts';

export interface UninstallFlags {
  dryRun?: boolean;
  deleteData?: boolean;
  yes?: boolean;
  json?: boolean;
}

type Report = Required<Findings>;

const PROGRAM_ADVICE: Record<Install['kind'], string> = {
  packaged: 'Remove the app itself as you would any other.',
  npm: 'Remove the program itself with `npm uninstall -g hypha`.',
  checkout: 'Remove the program itself by deleting its checkout.',
};

/** Uninstalling is not in the table of operations, because it must work without a daemon. */
export async function uninstall(context: CliContext, flags: UninstallFlags): Promise<void> {
  const { dryRun = false, deleteData = false, yes, json } = flags;
  const plan = planFor(context, deleteData);
  if (!dryRun && !yes && plan.steps.length > 0) {
    printAside(`${paragraphs([stepList('This will:', plan.steps), lines(plan.failures)])}\n`);
    await confirm(deleteData ? 'Uninstall Hypha and delete its data? This cannot be undone.' : 'Uninstall Hypha?');
  }
  const report = dryRun ? plan : await carryOut(plan);
  // Until all is gone, the user needs the program to try again.
  if (report.failures.length === 0) report.left.push(PROGRAM_ADVICE[context.install.kind]);

  if (json) printJson({ dry_run: dryRun, ...report, steps: report.steps.map(({ run: _, ...step }) => step) });
  else print(describe(report, dryRun));
  if (report.failures.length > 0) {
    throw new HyphaError('conflict', lines([...report.failures, 'Mend that, then run `hypha uninstall` again.']));
  }
}

/** Stopping comes first, since a running daemon would put skills and launchers back. */
function planFor(context: CliContext, deleteData: boolean): Report {
  const findings = [
    ...[findProcess, findConnections, findSkills, findStartUp].map((find) => orFailure(() => find(context))),
    ...(deleteData ? [findData(context)] : [orFailure(() => findSpool(context)), keepData(context)]),
  ];
  return {
    steps: findings.flatMap(({ steps }) => steps),
    left: findings.flatMap(({ left = [] }) => left),
    failures: findings.flatMap(({ failures = [] }) => failures),
  };
}

function findProcess(context: CliContext): Findings {
  // Hypha may have quit while the user was being asked.
  const run = (): unknown => context.host.isRunning() && stopHypha(context);
  return { steps: context.host.isRunning() ? [{ kind: 'process', action: 'Stop Hypha', paths: [], run }] : [] };
}

function orFailure(find: () => Findings): Findings {
  try {
    return find();
  } catch (error) {
    return { steps: [], failures: [errorMessage(error)] };
  }
}

async function carryOut(plan: Report): Promise<Report> {
  const report: Report = { ...plan, steps: [], failures: [...plan.failures] };
  for (const step of plan.steps) {
    if (step.kind === 'data' && report.failures.length > 0) {
      report.left.push('No data was deleted, because it holds the record of what is still to be removed.');
      continue;
    }
    try {
      await step.run();
      report.steps.push(step);
      report.left.push(...(step.notes?.() ?? []));
    } catch (error) {
      const cause = errorMessage(error);
      if (step.kind === 'process') throw new HyphaError('unavailable', `Nothing was removed. ${cause}`);
      report.failures.push(`${step.action}: ${cause}`);
    }
  }
  return report;
}

function describe({ steps, left }: Report, dryRun: boolean): string {
  return paragraphs([
    steps.length > 0 ? stepList(dryRun ? 'This would:' : 'Done:', steps) : 'Nothing was found that could be removed.',
    left.length > 0 && lines(['Left for you:', ...left.map(indent)]),
    dryRun && 'This was a dry run: nothing was changed.',
  ]);
}

function stepList(heading: string, steps: Step[]): string {
  return lines([heading, ...steps.map(({ action, paths }) => indent(lines([action, ...paths.map(indent)])))]);
}
