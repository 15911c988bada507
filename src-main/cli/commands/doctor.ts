import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Diagnosis, Probe, Symptom } from '../../../src-shared/operations/doctor.ts';
import { LAYER_QUESTIONS, type Layer, REMEDIES } from '../../../src-shared/operations/doctor.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { unlessMissing } from '../../base/files.ts';
import { callDaemon } from '../call.ts';
import type { CliContext } from '../context.ts';
import { count, indent, lines, oneLine, paragraphs, table } from '../format/layout.ts';
import { printable } from '../terminal.ts';
import { withWholeSessionId } from './session-id.ts';
import type { SpecialCommands } from './special-command.ts';

function failureOf({ first_failure }: Diagnosis): Error | undefined {
  return first_failure ? new HyphaError('conflict', `Capture fails at the ${first_failure} layer.`) : undefined;
}

async function repair(
  context: CliContext,
  symptom: Symptom,
  check: () => Promise<Diagnosis>,
): Promise<Output<'doctor_fix'>> {
  const { examineDaemon } = await import('../../daemon/diagnose/layers/delivery-daemon.ts');
  const daemon = await examineDaemon(context.paths);
  const answers = daemon.status !== 'fail' || daemon.cause.startsWith('token_');
  if (answers) {
    const { applied, recovered } = await callDaemon(context, 'doctor_fix', symptom);
    return { ...(await check()), applied, recovered };
  }

  const { repairFromFiles } = await import('../../daemon/diagnose/remedies.ts');
  return repairFromFiles(context, symptom);
}

function formatProbe({ command, layers }: Probe): string {
  const rows = layers.map(({ id, status, ms, summary }) => [
    id,
    status.replace('_', ' '),
    ms === null ? '' : `${ms} ms`,
    summary,
  ]);
  return paragraphs([command && `$ ${command}`, table(rows)]);
}

const STATUS_WORDS: Record<Layer['status'], string> = {
  pass: 'ok',
  fail: 'FAILED',
  not_applicable: 'n/a',
  not_reached: 'not reached',
};

function formatDiagnosis({ agent, session_id, folder, layers }: Diagnosis): string {
  const failure = layers.find(({ status }) => status === 'fail');
  const row = ({ id, status, summary }: Layer): string[] => [
    id,
    STATUS_WORDS[status],
    status === 'pass' || status === 'not_applicable' ? summary : LAYER_QUESTIONS[id],
  ];
  return paragraphs([
    oneLine(
      lines([agent && AGENT_LABELS[agent], session_id && `session ${session_id}`, folder && `in ${folder}`], ', '),
    ),
    table(layers.map(row)),
    failure ? formatFailure(failure) : 'No layer failed.',
  ]);
}

function formatFailure({ summary, cause, evidence, command, fix, remedy }: Layer): string {
  return printable(
    paragraphs([
      lines([`${summary} (${cause})`, ...evidence.map(indent)]),
      command && `See it yourself:\n${indent(command)}`,
      lines([
        `Fix: ${fix}`,
        remedy && !fix?.includes('--fix') && `With --fix, Hypha does this for you: ${REMEDIES[remedy]}.`,
      ]),
    ]),
  );
}

function formatRepair({ applied, recovered, ...diagnosis }: Output<'doctor_fix'>): string {
  const { prompts, answers, tool_calls } = recovered;
  return paragraphs([
    lines([
      ...applied.map((remedy) => `Done: ${REMEDIES[remedy]}.`),
      applied.length === 0 && diagnosis.first_failure !== null && 'No fix could be made for you.',
      prompts + answers + tool_calls > 0 &&
        `Recovered ${count(prompts, 'prompt')}, ${count(answers, 'answer')} and ${count(tool_calls, 'tool call')}.`,
    ]),
    formatDiagnosis(diagnosis),
  ]);
}

export const doctorCommands: SpecialCommands = {
  doctor: {
    switches: { fix: 'Make the safe fixes, then check again' },
    // The engine runs here, and not in the daemon: that may be down, and does not see this shell's variables.
    async run({ input, switches, ...context }) {
      const { diagnose, placeSymptom } = await import('../../daemon/diagnose/doctor.ts');
      const symptom = placeSymptom(
        context,
        await withWholeSessionId(context, input),
        unlessMissing(() => process.cwd()) ?? undefined,
      );
      const check = (): Promise<Diagnosis> => diagnose(context, symptom);
      if (!switches.fix) {
        const result = await check();
        return { result, text: formatDiagnosis(result), failure: failureOf(result) };
      }
      const result = await repair(context, symptom, check);
      return { result, text: formatRepair(result), failure: failureOf(result) };
    },
  },
  doctor_test: {
    async run({ input, ...context }) {
      const result = await callDaemon(context, 'doctor_test', input);
      const layer = result.first_failure;
      const failure = layer
        ? new HyphaError('unavailable', `The test event stopped at the ${layer} layer.`)
        : undefined;
      return { result, text: formatProbe(result), failure };
    },
  },
  doctor_report: {
    async run({ input, ...context }) {
      // Other commands should not pay for loading the doctor.
      const { saveReport } = await import('../../daemon/diagnose/report.ts');
      const path = await saveReport(context, input, unlessMissing(() => process.cwd()) ?? undefined);
      return {
        result: { path },
        text: `Saved ${path}\nIt holds no prompt text. Paths name your projects, so read it before you share it.`,
      };
    },
  },
};
