import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { AgentName } from '../../../../src-shared/agents.ts';
import { listFolder } from '../../../base/files.ts';
import { type Environment, expandHome, userHome } from '../../../base/paths.ts';
import { AGENTS } from '../../agents/agents.ts';
import { usualFolder } from '../../agents/discovery.ts';
import { readRecords } from '../../agents/settings/manifest.ts';
import { learntFolders } from '../../store/capture/history.ts';
import type { Db } from '../../store/db/database.ts';
import type { CaptureContext } from '../jobs.ts';

/** Where an agent is known to write: by the environment, by where it was connected, and by its hooks. */
export function knownFolders(
  { env, paths, store }: Pick<CaptureContext, 'env' | 'paths'> & { store: { state: Db } },
  agent: AgentName,
  callers: Environment = {},
): string[] {
  const { transcript } = AGENTS[agent];
  const connected = (readRecords(paths) ?? []).filter((record) => record.agent === agent);
  const folders = [
    ...transcript.folders({ ...env, ...callers }),
    ...transcript.folders(env),
    ...foldersInHomes(
      env,
      agent,
      connected.map((record) => record.folder),
    ),
    ...learntFolders(store.state, agent),
  ];
  return [...new Set(folders.filter((folder) => isAbsolute(folder)))];
}

/** The history folders of homes named after the usual one, with a suffix such as "-work", and of the usual one. */
export function siblingFolders({ env }: Pick<CaptureContext, 'env'>, agent: AgentName): string[] {
  const home = userHome(env);
  const usual = AGENTS[agent].live?.installer.folder.inHome;
  if (!usual) return [];
  const names = listFolder(home).filter(
    (name) => name.startsWith(usual) && /^($|[-_.\d])/.test(name.slice(usual.length)),
  );
  return foldersInHomes(
    env,
    agent,
    names.map((name) => join(home, name)),
  );
}

export function configuredFolders({ env, config }: CaptureContext): string[] {
  const home = userHome(env);
  return config.current().import.folders.map((folder) => resolve(home, expandHome(folder, home)));
}

/** Where the history would be if each of `homes` were the agent's settings folder. */
function foldersInHomes(env: Environment, agent: AgentName, homes: string[]): string[] {
  const { transcript, live } = AGENTS[agent];
  if (!live) return [];
  const usual = usualFolder(live.installer, env);
  const inside = transcript
    .folders({ HOME: env.HOME, USERPROFILE: env.USERPROFILE })
    .filter((folder) => folder.startsWith(usual + sep))
    .map((folder) => relative(usual, folder));
  return homes.flatMap((home) => inside.map((folder) => join(home, folder)));
}
