import type { AgentName } from '../../../src-shared/agents.ts';
import type { Diagnosis, Remedy, Symptom } from '../../../src-shared/operations/doctor.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { createConnector } from '../agents/connector.ts';
import type { Capture } from '../capture/capture.ts';
import type { Upkeep } from '../upkeep/upkeep.ts';
import { diagnose } from './doctor.ts';
import { type FileRemedy, isFileRemedy, type Surroundings } from './examination.ts';

/** With no agent, `reconnect` connects every one that is found. */
function applyFileRemedy(surroundings: Surroundings, remedy: FileRemedy, agent: AgentName | null): void {
  const connector = createConnector(surroundings);
  if (remedy === 'reconnect') connector.connect({ agents: agent ? [agent] : [], dry_run: false, env: {} });
  else connector.writeLaunchers();
}

export async function applyRemedy(
  services: Surroundings & { capture: Capture; upkeep: Upkeep },
  remedy: Remedy,
  { agent, session_id: sessionId, folder }: Diagnosis,
): Promise<void> {
  const { history, inbox, repairs } = services.capture;
  if (isFileRemedy(remedy)) {
    applyFileRemedy(services, remedy, agent);
    return history.refollow();
  }
  // A hook that waits there may be one that keeps a session out.
  await inbox.sweep();
  if (!sessionId || !agent) return;
  if (remedy === 'replay_buffer') await repairs.replayBuffer(sessionId);
  if (remedy === 'mine_again') await repairs.mineAgain(sessionId, agent);
  if (remedy === 'move_to_project' && folder) await services.upkeep.moveSession(sessionId, folder);
}

/** Makes the fixes that need no daemon, for as long as the diagnosis asks for a new one. */
export async function repairFromFiles(surroundings: Surroundings, symptom: Symptom): Promise<Output<'doctor_fix'>> {
  const applied: Remedy[] = [];
  for (;;) {
    const diagnosis = await diagnose(surroundings, symptom);
    const remedy = diagnosis.layers.find((layer) => layer.remedy)?.remedy;
    if (!isFileRemedy(remedy) || applied.includes(remedy)) {
      return { ...diagnosis, applied, recovered: { prompts: 0, answers: 0, tool_calls: 0 } };
    }
    applyFileRemedy(surroundings, remedy, diagnosis.agent);
    applied.push(remedy);
  }
}
