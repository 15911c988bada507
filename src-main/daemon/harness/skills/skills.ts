import { join } from 'node:path';
import { DEFAULT_GROVE } from '../../../../src-shared/operations/groves.ts';
import type { Skill, SkillCopy } from '../../../../src-shared/operations/skills.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { type RecurringJob, runJob } from '../../runtime/power/scheduler.ts';
import { findSkill, listSkills, type SkillRow } from '../../store/memory/skills.ts';
import { listProjects, projectById } from '../../store/projects/projects.ts';
import { unresolvedOfKinds } from '../../store/runtime/alerts.ts';
import type { HarnessContext } from '../context.ts';
import { inspectCopy, installedCopies, keepCopies, skillFolders, type WantedCopy } from './copies.ts';
import { folderName, skillDocument } from './document.ts';

/** Keeps the agents' skills folders, and the alerts about skills, in step with the groves. */
export interface Skills {
  present(skill: SkillRow): Skill;
  /** Returns the copies that are no longer wanted, but stay because the user has edited them. */
  refresh(): string[];
  job: RecurringJob;
  close(): void;
}

const ALERTS = ['skill_drafted', 'skill_outdated'] as const;
const SHARED_FOLDERS = 'Agents read their skills folders in every project, and a skill must stay in its grove.';

export function createSkills(context: HarnessContext): Skills {
  const { store, paths, alerts, events, gate } = context;
  let failures = new Map<string, string>();
  let isClosed = false;

  function whyServedOnly({ project_id }: SkillRow): string | null {
    if (listProjects(store.state).some(({ grove }) => grove !== DEFAULT_GROVE)) return SHARED_FOLDERS;
    return gate.whyNotOut({ folder: projectById(store.state, project_id)?.root ?? '' })
      ? 'Its project is excluded.'
      : null;
  }

  function copiesOf(skill: SkillRow): WantedCopy[] {
    if (skill.status !== 'approved' || whyServedOnly(skill)) return [];
    const text = skillDocument(skill);
    return skillFolders(paths).map((folder) => ({ path: join(folder, folderName(skill), 'SKILL.md'), text }));
  }

  function describeCopy(wanted: WantedCopy): SkillCopy {
    const copy = inspectCopy(paths, wanted);
    if (copy.installed) return copy;
    const otherwise = "It is not written yet, or another project's skill has that name.";
    return { ...copy, reason: copy.reason ?? failures.get(copy.path) ?? otherwise };
  }

  function resolveAlerts(): void {
    for (const { kind, key, project_id } of unresolvedOfKinds(store.state, ALERTS)) {
      const skill = withProjectIfAny(store, project_id ?? '', (grove) => findSkill(grove, { id: Number(key) }));
      if (!(kind === 'skill_drafted' ? skill?.status === 'draft' : skill?.concern)) alerts.resolve(kind, key);
    }
  }

  function reportFailures(): void {
    if (failures.size === 0) alerts.resolve('skill_copy_failed');
    else {
      alerts.raise({
        kind: 'skill_copy_failed',
        message: "A skill could not be written to an agent's folder, or removed from it.",
        evidence: Array.from(failures, ([path, cause]) => `${path}: ${cause}`),
        suggestedAction: 'Make the folder writable. Hypha tries again each minute.',
      });
    }
  }

  function refresh(): string[] {
    resolveAlerts();
    if (skillFolders(paths).length === 0 && installedCopies(paths).length === 0) return [];
    const approved = eachGrove(context, (grove) => listSkills(grove, { status: 'approved' }));
    // A grove that cannot be read has not lost its skills.
    if (approved.length < store.groveNames().length) return [];
    // When two skills want the same path, the older one keeps it.
    const oldestFirst = approved.flat().sort((a, b) => a.id - b.id);
    const report = keepCopies(paths, oldestFirst.flatMap(copiesOf));
    failures = report.failures;
    reportFailures();
    return report.kept;
  }

  const job: RecurringJob = { name: 'skills', runIn: ['active', 'idle'], run: () => void refresh() };
  for (const topic of ['projects', 'agents', 'settings', 'skills'] as const) {
    // Not at once, because the change may be in the middle of its transaction.
    events.onChange(topic, () => queueMicrotask(() => isClosed || runJob(alerts, job)));
  }

  return {
    refresh,
    job,
    present(skill) {
      const { body: _body, stamp: _stamp, predecessors: _predecessors, ...fields } = skill;
      const copies = copiesOf(skill).map(describeCopy);
      return { ...fields, text: skillDocument(skill), copies, served_only: whyServedOnly(skill) };
    },
    close() {
      isClosed = true;
    },
  };
}
