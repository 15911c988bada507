// What the agents that are hooked by a plugin, and not by commands in their settings, have in common.
import { parse } from 'jsonc-parser';
import type { AgentName } from '../../../src-shared/agents.ts';
import type { HookShell } from './agent.ts';
import type { Commands } from './installer.ts';

// How long a plugin waits on Windows: the hook's own deadline, and time for PowerShell to start.
const POWERSHELL_DEADLINE_MS = 3000;

/** The plugin in `assets/NAME` as one file, with the runtime in place of its import, set to call this Hypha's hook. */
export function pluginText({ asset, launcher, powerShell }: Commands, agent: AgentName, name: string): string {
  const runtime = asset('plugin-runtime.js')
    .replace(/^\/\/.*\r?\n/, '')
    .replace(/^export /gm, '')
    .replace(/(?<=^const DEADLINE_MS = )\d+/m, (usual) => (powerShell ? `${POWERSHELL_DEADLINE_MS}` : usual))
    .replace("'HYPHA_AGENT'", `'${agent}'`)
    .replace("'HYPHA_LAUNCHER'", () => JSON.stringify(launcher));
  return asset(name).replace(/^import \{[^}]*\} from '\.\/plugin-runtime\.js';\r?\n/m, () => runtime);
}

/** The replies that `askHypha` in the runtime resolves to. */
export const contextReply = (text: string): object => ({ additionalContext: text });
export const refusalReply = (refusal: string): object => ({ refusal });

/** The part of the doctor's sample that says how a plugin starts the hook. */
export const STARTED_BY_PLUGIN: { shell: HookShell; launcherIn(plugin: string): string | undefined } = {
  shell: { posix: 'sh', windows: 'cmd' },
  launcherIn: (plugin) => parse(/^const LAUNCHER = (".*");/m.exec(plugin)?.[1] ?? ''),
};
