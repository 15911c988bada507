import { join } from 'node:path';
import type { AgentName } from '../../../src-shared/agents.ts';
import { HyphaError } from '../../../src-shared/errors.ts';
import type { Paths } from '../../base/paths.ts';
import { liveHalf } from './agents.ts';
import { isHookCommand } from './launchers.ts';
import { readSettings } from './settings/file.ts';
import type { Plan } from './settings/plan.ts';

/** What the user must do before the agent runs the hooks in any of these folders, once `plans` are carried out. */
export function pendingApproval(paths: Paths, agent: AgentName, folders: string[], plans: Plan[] = []): string | null {
  const isOurs = (command: string): boolean => isHookCommand(paths, agent, command);
  const textAt = (path: string): string | null =>
    plans.find((plan) => plan.target.path === path)?.after ?? readSettings(path);

  for (const folder of folders) {
    try {
      const steps = liveHalf(agent).installer.approval?.pending({
        folder,
        isOurs,
        read: (name) => textAt(join(folder, name)),
      });
      if (steps) return steps;
    } catch (error) {
      if (!(error instanceof HyphaError)) throw error;
      return `Hypha cannot tell whether its hooks are approved. ${error.message}`;
    }
  }
  return null;
}
