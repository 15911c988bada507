// Lists what instruction files and other programs' memories name, but the code no longer has. It stores nothing.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import type { AuditReport } from '../../../../src-shared/operations/audit.ts';
import { entryFile } from '../../../base/install.ts';
import { createJobRunner } from '../../../base/job-runner.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { remembering } from '../../../base/remembering.ts';
import type { MemoryContext } from '../context.ts';
import type { Passage } from './check.ts';
import type { Learned } from './history.ts';
import type { AUDIT_JOBS } from './jobs.ts';
import { memoriesOf } from './memories.ts';

/** A worktree to check. Its project has no id if Hypha has seen no session there. */
export interface AuditTarget {
  id: string | null;
  name: string;
  root: string;
  worktree: string;
}

type Report = Omit<AuditReport, 'total'>;

export interface Audit {
  run(targets: AuditTarget[]): Promise<Report>;
  close(): Promise<void>;
}

// As many as one person works in at a time.
const REMEMBERED_WORKTREES = 16;

export function createAudit(context: MemoryContext): Audit {
  const { gate, env, install, clock } = context;
  // A thread of its own, because hooks wait on the usual one, and parsing a history or a store is not done in slices.
  const jobs = createJobRunner<typeof AUDIT_JOBS>(entryFile(install, 'job-thread'), clock);
  const learned = new RecentMap<string, Learned | null>(REMEMBERED_WORKTREES);

  async function check({ id, name, worktree }: AuditTarget, memories: Passage[], report: Report): Promise<void> {
    const result = await jobs.run('auditWorktree', {
      root: worktree,
      env: { ...env },
      memories,
      learned: learned.get(worktree) ?? null,
    });
    learned.set(worktree, result.learned);
    const isAllowed = remembering((path: string) => !gate.whyNotOut({ folder: resolve(worktree, path) }));
    const ownFiles = new Set(result.files);
    for (const finding of result.findings) {
      const paths = [ownFiles.has(finding.file) && finding.file, finding.was_in, finding.became];
      if (paths.every((path) => !path || isAllowed(path)))
        report.findings.push({ project_id: id, project_name: name, ...finding });
    }
    report.checked.files += result.files.filter(isAllowed).length;
    report.checked.memories += memories.length;
    report.notices.push(...result.notices);
  }

  async function run(targets: AuditTarget[]): Promise<Report> {
    const { byRoot, notices } = await memoriesOf(context, jobs, targets);
    const report = { findings: [], checked: { files: 0, memories: 0 }, notices };
    for (const target of targets) {
      try {
        if (!existsSync(target.worktree)) throw new Error(`its folder, ${target.worktree}, is not on this machine.`);
        await check(target, byRoot.get(target.root) ?? [], report);
      } catch (error) {
        notices.push(`${target.name} was not checked: ${errorMessage(error)}`);
      }
    }
    return report;
  }

  return { run, close: jobs.close };
}
