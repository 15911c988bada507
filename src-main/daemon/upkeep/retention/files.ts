import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../../../base/files.ts';
import { logFiles } from '../../../base/log.ts';
import type { Paths } from '../../../base/paths.ts';
import type { Pass, Slices } from './pass.ts';

// For each agent. The first are of the settings as they were before Hypha touched them.
const SETTINGS_COPIES = { first: 5, last: 20 };

const filesIn = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));

function agedFiles(paths: Paths, cutoff: number): string[] {
  const { daemonLog, hookLog, bridgeLog, hostLog } = paths;
  const rotatedLogs = [daemonLog, hookLog, bridgeLog, hostLog].flatMap((log) => logFiles(log).slice(1));
  return [...rotatedLogs, ...filesIn(paths.reports), ...filesIn(paths.malformedIntents)].filter((file) => {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    return stats?.isFile() && stats.mtimeMs < cutoff;
  });
}

/** Their names begin with their time. */
function surplusSettingsCopies(paths: Paths): string[] {
  const { first, last } = SETTINGS_COPIES;
  return filesIn(paths.settingsBackups).flatMap((folder) => filesIn(folder).sort().slice(first, -last));
}

export function* pruneFiles({ paths, settings, daysAgo, tally }: Pass): Slices {
  for (const file of [...agedFiles(paths, daysAgo(settings.retention.log_days)), ...surplusSettingsCopies(paths)]) {
    rmSync(file, { force: true });
    tally.files++;
  }
  yield;
}
