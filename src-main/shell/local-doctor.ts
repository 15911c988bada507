import { HyphaError } from '../../src-shared/errors.ts';
import { REMEDIES, type Symptom } from '../../src-shared/operations/doctor.ts';
import { OPERATIONS, type OperationName, type Output } from '../../src-shared/operations/index.ts';
import { readLogLines } from '../base/log-reader.ts';
import type { Surroundings } from '../daemon/diagnose/examination.ts';

type Answer = (surroundings: Surroundings, input: unknown) => Promise<unknown>;

/** What the window can still be told from files alone. The engine is loaded only once it is needed. */
export const LOCAL_ANSWERS: Partial<Record<OperationName, Answer>> = {
  async doctor(surroundings, input): Promise<Output<'doctor'>> {
    const { diagnose } = await import('../daemon/diagnose/doctor.ts');
    return diagnose(surroundings, await symptomOf(surroundings, input));
  },
  async doctor_sessions(surroundings, input): Promise<Output<'doctor_sessions'>> {
    const { listSessions } = await import('../daemon/diagnose/sessions.ts');
    const { all, project, ...search } = OPERATIONS.doctor_sessions.input.parse(input);
    return listSessions(surroundings, { ...search, project: all ? undefined : project });
  },
  async doctor_report(surroundings, input): Promise<Output<'doctor_report'>> {
    const { saveReport } = await import('../daemon/diagnose/report.ts');
    return { path: await saveReport(surroundings, await symptomOf(surroundings, input)) };
  },
  async doctor_fix(surroundings, input): Promise<Output<'doctor_fix'>> {
    const { repairFromFiles } = await import('../daemon/diagnose/remedies.ts');
    const repair = await repairFromFiles(surroundings, await symptomOf(surroundings, input));
    const remedy = repair.layers.find((layer) => layer.remedy)?.remedy;
    if (!remedy || repair.applied.length > 0) return repair;
    throw new HyphaError('unavailable', `“${REMEDIES[remedy]}” needs the daemon, which does not answer.`);
  },
  async logs({ paths }, input): Promise<Output<'logs'>> {
    return { lines: readLogLines(paths, OPERATIONS.logs.input.parse(input)) };
  },
};

async function symptomOf(surroundings: Surroundings, input: unknown): Promise<Symptom> {
  const { placeSymptom } = await import('../daemon/diagnose/doctor.ts');
  return placeSymptom(surroundings, OPERATIONS.doctor.input.parse(input), undefined);
}
