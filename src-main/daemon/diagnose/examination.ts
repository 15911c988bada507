import type { AgentName } from '../../../src-shared/agents.ts';
import type { Layer, Remedy } from '../../../src-shared/operations/doctor.ts';
import type { Clock } from '../../base/clock.ts';
import type { Install } from '../../base/install.ts';
import type { Environment, Paths } from '../../base/paths.ts';

/** All that the doctor needs. It works from files alone, so the CLI and the tray can run it with no daemon. */
export interface Surroundings {
  paths: Paths;
  env: Environment;
  install: Install;
  clock: Clock;
}

/** The agent and session that the doctor examines for a symptom. */
export interface Subject {
  agent: AgentName;
  /** Null when the agent has no session to be found, stored or on disk. */
  sessionId: string | null;
  /** Where the session ran, or else the project that was asked about. */
  folder: string | null;
  /** As a hook named it, or as found in the agent's history. The file may be missing. */
  transcriptPath: string | null;
}

export interface Examination extends Surroundings {
  subject: Subject;
}

interface Explanation {
  summary: string;
  evidence: string[];
  command?: string;
}

export type Finding =
  | (Explanation & { status: Extract<Layer['status'], 'pass' | 'not_applicable'> })
  | (Explanation & { status: 'fail'; cause: string; fix: string; remedy?: Remedy });

/** Examines one layer, and changes nothing. What it throws becomes the failure `could_not_check`. */
export type Check = (examination: Examination) => Finding | Promise<Finding>;

export type FileRemedy = Extract<Remedy, 'reconnect' | 'rewrite_launchers'>;

/** Whether a remedy changes only files, and so needs no daemon. */
export function isFileRemedy(remedy: unknown): remedy is FileRemedy {
  return remedy === 'reconnect' || remedy === 'rewrite_launchers';
}
