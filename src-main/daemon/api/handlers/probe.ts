import { statSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import { userHome } from '../../../base/paths.ts';
import { projectFolder } from '../../diagnose/project-folder.ts';
import { saveReport } from '../../diagnose/report.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

export function probeHandlers(services: Services): Handlers<'doctor_test' | 'doctor_test_status' | 'doctor_report'> {
  const { env, prober } = services;
  return {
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
