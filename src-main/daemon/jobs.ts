import { CAPTURE_JOBS } from './capture/jobs.ts';
import { AUDIT_JOBS } from './memory/audit/jobs.ts';
import { IMPORTED_MEMORY_JOBS } from './memory/imported/reading.ts';
import { PROVENANCE_JOBS } from './memory/provenance/jobs.ts';
import { mineRuleSuggestions } from './memory/rules/suggestions/mining.ts';
import { findNearest } from './store/memory/nearest.ts';
import { wipeDatabase } from './store/upkeep/wipe.ts';
import { BACKUP_JOBS } from './upkeep/backups/thread.ts';
import { sweep } from './upkeep/purge/sweep.ts';
import { REDACTION_JOBS } from './upkeep/redact-again.ts';
import { surveyFiles } from './watcher/anchors/sightings.ts';
import { INDEX_JOBS } from './watcher/index/jobs.ts';
import { readCommandLines } from './watcher/shell/command-line.ts';

/** Everything that runs on the job thread. */
export const JOBS = {
  ...CAPTURE_JOBS,
  ...BACKUP_JOBS,
  ...INDEX_JOBS,
  ...REDACTION_JOBS,
  ...AUDIT_JOBS,
  ...PROVENANCE_JOBS,
  ...IMPORTED_MEMORY_JOBS,
  findNearest,
  mineRuleSuggestions,
  readCommandLines,
  surveyFiles,
  sweep,
  wipeDatabase,
};
