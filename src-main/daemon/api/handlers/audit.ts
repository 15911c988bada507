import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { AuditTarget } from '../../memory/audit/audit.ts';
import { findCheckout, realPath } from '../../projects/checkout.ts';
import { listProjects, projectByAnyId } from '../../store/projects/projects.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath, callerTree, refuseExcluded, scopedProject } from './scope.ts';

export function auditHandlers(services: Services): Handlers<'audit'> {
  const { store, projects, gate, memory } = services;

  /** A new user can audit the repository that they are in, or a folder that they name, before any session there. */
  function newcomer({ project, all }: ParsedInput<'audit'>, caller: Caller): AuditTarget | null {
    if (project ? projectByAnyId(store.state, project) : all || !caller.cwd) return null;
    const folder = callerPath(services, caller, project ?? '.');
    if (projects.find(folder) || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return null;
    const worktree = findCheckout(realPath(folder))?.worktree;
    if (!worktree && !project) return null;
    const { name, root } = projects.preview({ cwd: folder });
    return { id: null, name, root, worktree: worktree ?? realPath(folder) };
  }

  function oneTarget(scope: ParsedInput<'audit'>, caller: Caller): AuditTarget | undefined {
    const unknown = newcomer(scope, caller);
    if (unknown) return unknown;
    if (scope.all && !scope.project) return undefined;
    const project = scopedProject(services, { project: scope.project, all: false }, caller);
    return project && { ...project, worktree: callerTree(services, caller, project, scope.project).worktree };
  }

  const everyProject = (): AuditTarget[] =>
    listProjects(store.state)
      .filter(({ root }) => isAbsolute(root) && !gate.whyNotOut({ folder: root }))
      .map((project) => ({ ...project, worktree: project.root }));

  return {
    async audit(input, caller) {
      const target = oneTarget(input, caller);
      if (target) refuseExcluded(services, target.worktree);
      const { findings, ...report } = await memory.audit.run(target ? [target] : everyProject());
      return { findings: findings.slice(0, input.limit), total: findings.length, ...report };
    },
  };
}
