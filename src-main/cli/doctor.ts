import { HyphaError } from '../../src-shared/errors.ts';
import type { Diagnosis, Symptom } from '../../src-shared/operations/doctor.ts';
import type { Output } from '../../src-shared/operations/index.ts';
import { unlessMissing } from '../base/files.ts';
import { callDaemon } from './call.ts';
import type { SpecialCommands } from './commands.ts';
import type { CliContext } from './context.ts';
import { formatDiagnosis, formatRepair } from './format/doctor.ts';
import { withWholeSessionId } from './session-id.ts';

export const doctorCommands: SpecialCommands = {
  doctor: {
    switches: { fix: 'Make the safe fixes, then check again' },
    // The engine runs here, and not in the daemon: that may be down, and does not see this shell's variables.
    async run({ input, switches, ...context }) {
      const { diagnose, placeSymptom } = await import('../daemon/diagnose/doctor.ts');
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
};

function failureOf({ first_failure }: Diagnosis): Error | undefined {
  return first_failure ? new HyphaError('conflict', `Capture fails at the ${first_failure} layer.`) : undefined;
}

async function repair(
  context: CliContext,
  symptom: Symptom,
  check: () => Promise<Diagnosis>,
): Promise<Output<'doctor_fix'>> {
  const { examineDaemon } = await import('../daemon/diagnose/layers/delivery-daemon.ts');
  const daemon = await examineDaemon(context.paths);
  const answers = daemon.status !== 'fail' || daemon.cause.startsWith('token_');
  if (answers) {
    const { applied, recovered } = await callDaemon(context, 'doctor_fix', symptom);
    return { ...(await check()), applied, recovered };
  }

  const { repairFromFiles } = await import('../daemon/diagnose/remedies.ts');
  return repairFromFiles(context, symptom);
}
