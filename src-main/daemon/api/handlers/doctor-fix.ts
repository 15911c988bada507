import type { Diagnosis, Remedy } from '../../../../src-shared/operations/doctor.ts';
import { diagnose } from '../../diagnose/doctor.ts';
import { applyRemedy } from '../../diagnose/remedies.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { countAllRows, type RowCounts } from '../../store/capture/inspect.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

// Two faults in each of the six layers. Each is tried once, so this only bounds a machine that keeps breaking.
const MOST_ROUNDS = 12;

function gainedSince(before: RowCounts[], after: RowCounts[]): RowCounts {
  const total = (groves: RowCounts[], kind: keyof RowCounts): number =>
    groves.reduce((sum, counts) => sum + counts[kind], 0);
  const gain = (kind: keyof RowCounts): number => Math.max(0, total(after, kind) - total(before, kind));
  return { prompts: gain('prompts'), answers: gain('answers'), tool_calls: gain('tool_calls') };
}

export function doctorFixHandlers(services: Services): Handlers<'doctor_fix'> {
  const { capture, log } = services;

  /** A mended hook brings only what comes next. The turns that it missed are in the spool or the transcript. */
  async function takeInMissed({ agent, session_id }: Diagnosis): Promise<void> {
    await capture.inbox.sweep();
    if (agent && session_id) await capture.repairs.catchUp(session_id, agent);
  }

  return {
    async doctor_fix(symptom) {
      const before = eachGrove(services, countAllRows);
      const applied = new Set<Remedy>();
      const tried = new Set<string>();
      let diagnosis = await diagnose(services, symptom);
      while (tried.size < MOST_ROUNDS) {
        const { agent, session_id, layers } = diagnosis;
        const failure = layers.find(({ status }) => status === 'fail');
        const fault = `${agent}/${session_id}/${failure?.cause}`;
        if (!failure?.remedy || tried.has(fault)) break;
        tried.add(fault);
        await applyRemedy(services, failure.remedy, diagnosis);
        applied.add(failure.remedy);
        log.info('doctor.fixed', {
          session_id: session_id ?? undefined,
          agent,
          layer: failure.id,
          cause: failure.cause,
          remedy: failure.remedy,
        });
        if (failure.id === 'hook' || failure.id === 'delivery') await takeInMissed(diagnosis);
        log.flush();
        diagnosis = await diagnose(services, symptom);
      }
      return { ...diagnosis, applied: [...applied], recovered: gainedSince(before, eachGrove(services, countAllRows)) };
    },
  };
}
