// Lists what instruction files and other programs' memories name, but the code no longer has. It stores nothing.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { errorMessage } from '../../../../src-shared/errors.ts';
import type { AuditReport } from '../../../../src-shared/operations/audit.ts';
import { RecentMap } from '../../../base/recent-map.ts';
import { remembering } from '../../../base/remembering.ts';
import type { FoundMemory } from '../../agents/memories/found-memory.ts';
import { listProjects } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';
import type { Passage } from './check.ts';
import type { Learned } from './history.ts';

/** A worktree to check. Its project has no id if Hypha has seen no session there. */
export interface AuditTarget {
  id: string | null;
  name: string;
  root: string;
  worktree: string;
}

export type Audit = (targets: AuditTarget[]) => Promise<Omit<AuditReport, 'total'>>;

// As many as one person works in at a time.
const REMEMBERED_WORKTREES = 16;

function passageOf({ path, line, written, text, files }: FoundMemory): Passage {
  if (line !== undefined) return { file: path, line, text: written ?? text };
  const unnamed = files.filter((file) => !text.includes(file));
  return { file: path, line: null, text: [text, '```', ...unnamed, '```'].join('\n') };
}

export function createAudit({ store, jobs, gate, projects, registry, env }: MemoryContext): Audit {
  const learned = new RecentMap<string, Learned | null>(REMEMBERED_WORKTREES);

  /** By the root of their project. Null stands for none. */
  function placed(
    memories: FoundMemory[],
    known: Pick<AuditTarget, 'name' | 'root'>[],
  ): Map<string | null, FoundMemory[]> {
    const rootOf = remembering((cwd: string) => projects.find(cwd)?.root ?? projects.preview({ cwd }).root);
    const isAllowed = ({ folder, sessionId }: FoundMemory): boolean =>
      !(folder && gate.whyNotOut({ folder })) && !(sessionId && gate.whyNotOut({ sessionId }));
    return Map.groupBy(memories.filter(isAllowed), ({ folder, sessionId, projectName }) => {
      if (folder) return rootOf(folder);
      const [named, another] = new Set(known.filter(({ name }) => name === projectName).map(({ root }) => root));
      return (sessionId && registry.projectOf(sessionId)?.root) || (named && !another ? named : null);
    });
  }

  async function check(
    { id, name, worktree }: AuditTarget,
    memories: FoundMemory[],
    report: Awaited<ReturnType<Audit>>,
  ): Promise<void> {
    const result = await jobs.run('auditWorktree', {
      root: worktree,
      env: { ...env },
      memories: memories.map(passageOf),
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

  return async (targets) => {
    const known = [...listProjects(store.state), ...targets].filter(({ root }) => !gate.whyNotOut({ folder: root }));
    const roots = [...new Set(known.map(({ root }) => root))];
    const { memories, problems } = await jobs.run('readAuditedMemories', { env: { ...env }, roots });
    const byRoot = placed(memories, known);
    const notices = problems.map(({ path, message }) => `${path} was not checked: ${message}`);
    for (const [path, unplaced] of Map.groupBy(byRoot.get(null) ?? [], (memory) => memory.path))
      notices.push(
        `Hypha cannot tell the project of ${unplaced.length} of the memories in ${path}, so they were not checked.`,
      );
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
  };
}
