import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { OperationName } from '../../../../src-shared/operations/index.ts';
import { userHome } from '../../../base/paths.ts';
import { repairCapture } from '../../diagnose/diagnose.ts';
import { diagnose, placeSymptom } from '../../diagnose/doctor.ts';
import { projectFolder } from '../../diagnose/project-folder.ts';
import { saveReport } from '../../diagnose/report.ts';
import { listSessions } from '../../diagnose/sessions.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

export function doctorHandlers(services: Services): Handlers<Extract<OperationName, `doctor${string}`>> {
  const { env, prober } = services;
  return {
    doctor: (symptom, { cwd }) => diagnose(services, placeSymptom(services, symptom, cwd)),
    doctor_fix: (symptom) => repairCapture(services, symptom),
    doctor_sessions: ({ project, all, agent, limit }, { cwd }) =>
      listSessions(services, { agent, limit, project: all ? undefined : project, cwd: all ? undefined : cwd }),
    doctor_test({ agent, project }, { cwd }) {
      const folder = projectFolder(services, project, cwd) ?? userHome(env);
      if (statSync(folder, { throwIfNoEntry: false })?.isDirectory())
        return prober.run(agent, folder, services.capture.inbox);
      throw new HyphaError('not_found', `There is no folder at ${folder} to run the hook in.`);
    },
    doctor_test_status: prober.latest,
    doctor_report: async (symptom, { cwd }) => ({ path: await saveReport(services, symptom, cwd) }),
  };
}
