import type { JobRunner } from '../../base/job-runner.ts';
import type { Gate } from '../privacy/gate.ts';
import type { Hold } from '../privacy/hold.ts';
import type { Tombstones } from '../privacy/tombstones.ts';
import type { Withholding } from '../privacy/withholding.ts';
import type { Projects } from '../projects/directory.ts';
import type { Registry } from '../projects/routing.ts';
import type { Runtime } from '../runtime/context.ts';
import type { Host } from '../runtime/host.ts';
import type { findNearest } from '../store/memory/nearest.ts';
import type { surveyFiles } from '../watcher/anchors/sightings.ts';
import type { readCommandLines } from '../watcher/shell/command-line.ts';
import type { Code } from '../watcher/watcher.ts';
import type { IMPORTED_MEMORY_JOBS } from './imported/reading.ts';
import type { PROVENANCE_JOBS } from './provenance/jobs.ts';
import type { mineRuleSuggestions } from './rules/suggestions/mining.ts';

/** What memory takes from the layers below it, and from capture. */
export interface MemoryContext extends Runtime {
  jobs: JobRunner<
    typeof PROVENANCE_JOBS &
      typeof IMPORTED_MEMORY_JOBS & {
        findNearest: typeof findNearest;
        mineRuleSuggestions: typeof mineRuleSuggestions;
        surveyFiles: typeof surveyFiles;
        readCommandLines: typeof readCommandLines;
      }
  >;
  host: Pick<Host, 'isOnBattery'>;
  gate: Gate;
  projects: Projects;
  hold: Hold;
  tombstones: Tombstones;
  registry: Registry;
  withholding: Pick<Withholding, 'withoutPurged'>;
  code: Pick<Code, 'watcher'>;
}
