import { lstatSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { AGENT_NAMES } from '../../../../src-shared/agents.ts';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { SkillCopy } from '../../../../src-shared/operations/skills.ts';
import { readJsonObject, readTextIfExists, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { liveHalf } from '../../agents/agents.ts';
import { absentFolders, removeEmptyFolders } from '../../agents/settings/file.ts';
import { fingerprint, readRecords } from '../../agents/settings/manifest.ts';
import { findCheckout, realPath } from '../../projects/checkout.ts';

export interface WantedCopy {
  path: string;
  text: string;
}

interface CopyReport {
  /** Copies that are no longer wanted, but stay because the user has edited them. */
  kept: string[];
  /** Why a path could not be written or removed. */
  failures: Map<string, string>;
}

/** By path: the hash of what Hypha wrote there, and the folders that it made for it. */
const ledgerSchema = z.record(z.string(), z.object({ fingerprint: z.string(), folders: z.array(z.string()) }));
type Ledger = z.output<typeof ledgerSchema>;

function readLedger({ installedSkills }: Paths): Ledger {
  if (readTextIfExists(installedSkills) === null) return {};
  const ledger = ledgerSchema.safeParse(readJsonObject(installedSkills)).data;
  if (ledger) return ledger;
  const remedy = 'Delete it: Hypha knows the copies of approved skills again by their text.';
  throw new HyphaError('conflict', `${installedSkills} is damaged. ${remedy}`);
}

export const installedCopies = (paths: Paths): string[] => Object.keys(readLedger(paths));

/** Where the connected agents look for the user's own skills. */
export function skillFolders(paths: Paths): string[] {
  const records = readRecords(paths) ?? [];
  const folders = AGENT_NAMES.flatMap((agent) =>
    records
      .filter((record) => record.agent === agent)
      .map(({ folder }) => join(folder, liveHalf(agent).installer.skills ?? 'skills')),
  );
  return [...new Set(folders)];
}

/** Whether the path is free, or holds exactly what Hypha wrote there. */
function isOursToChange(path: string, ledger: Ledger): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return !stats || (stats.isFile() && fingerprint(readTextIfExists(path) ?? '') === ledger[path]?.fingerprint);
}

function obstacleTo({ path, text }: WantedCopy, ledger: Ledger): string | null {
  const repository = findCheckout(realPath(dirname(path)))?.worktree;
  if (repository) return `That is inside the repository ${repository}, and Hypha writes into none.`;
  if (readTextIfExists(path) === text || isOursToChange(path, ledger)) return null;
  return 'That file was edited, or is not from Hypha. Delete it to get the approved text.';
}

export function inspectCopy(paths: Paths, copy: WantedCopy): SkillCopy {
  const { path, text } = copy;
  try {
    if (readTextIfExists(path) === text) return { path, installed: true, reason: null };
    return { path, installed: false, reason: obstacleTo(copy, readLedger(paths)) };
  } catch (error) {
    return { path, installed: false, reason: errorMessage(error) };
  }
}

/** Makes the agents' folders hold these copies, and no other of Hypha's. One that fails spoils no other. */
export function keepCopies(paths: Paths, wanted: WantedCopy[]): CopyReport {
  const ledger = readLedger(paths);
  const before = JSON.stringify(ledger);
  const report: CopyReport = { kept: [], failures: new Map() };

  function remove(path: string): void {
    if (isOursToChange(path, ledger)) {
      rmSync(path, { force: true });
      removeEmptyFolders(ledger[path]?.folders ?? []);
    } else report.kept.push(path);
    delete ledger[path];
  }

  function write(copy: WantedCopy): void {
    const { path, text } = copy;
    if (obstacleTo(copy, ledger)) return;
    // The last copy to go takes with it the skills folder that the first one made.
    const made = Object.values(ledger).flatMap(({ folders }) => folders);
    const absent = absentFolders(path);
    const folders = [dirname(path), dirname(dirname(path))].filter((folder) => [...absent, ...made].includes(folder));
    if (readTextIfExists(path) !== text) writeFileAtomic(path, text);
    ledger[path] = { fingerprint: fingerprint(text), folders };
  }

  for (const path of new Set([...Object.keys(ledger), ...wanted.map((copy) => copy.path)])) {
    const copy = wanted.find((each) => each.path === path);
    try {
      if (copy) write(copy);
      else remove(path);
    } catch (error) {
      report.failures.set(path, errorMessage(error));
    }
  }
  if (JSON.stringify(ledger) !== before) writeFileAtomic(paths.installedSkills, `${JSON.stringify(ledger, null, 2)}\n`);
  return report;
}

/** Every copy that Hypha has made, and whether the user has edited it since. */
export function listInstalledSkills(paths: Paths): { path: string; edited: boolean }[] {
  const ledger = readLedger(paths);
  return Object.keys(ledger).map((path) => ({ path, edited: !isOursToChange(path, ledger) }));
}

/** Removes every unedited copy, for uninstalling. Stop the daemon first: it would write them again. */
export const removeInstalledSkills = (paths: Paths): CopyReport => keepCopies(paths, []);
