import { hash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../../../../src-shared/errors.ts';
import { readSettingsInForce } from '../../../base/config/config.ts';
import { editSetting } from '../../../base/config/edit.ts';
import { parseSettings } from '../../../base/config/parse.ts';
import { unlessMissing, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import { isDamage } from '../../store/db/damage.ts';
import type { Db } from '../../store/db/database.ts';
import { groveFile, grovesIn, stateFile } from '../../store/db/home-layout.ts';
import { allDoomed } from '../../store/privacy/purges.ts';
import { carryForgotten, carryTombstones, STATE_CARRIERS } from '../../store/upkeep/backup-carry.ts';
import { hasTable, withReadOnly } from '../../store/upkeep/backup-check.ts';
import { differingSessions, missingFrom, takeInventory } from '../../store/upkeep/backup-inventory.ts';
import { carryFollowedAgents, liftFormerRules } from '../../store/upkeep/backup-rules.ts';
import { stageBackup, withGrove, withState } from '../../store/upkeep/backup-staging.ts';
import { eraseForgotten } from '../../store/upkeep/forgetting.ts';
import { sessionIdsOf } from '../../store/upkeep/relocation.ts';
import { reapplyPurges } from '../purge/sweep.ts';
import { isGood, listEntries } from './entries.ts';
import { incomingFolder, type Plan } from './restore-plan.ts';
import { isIntact, keepsPathRules, rulesInForce } from './restore-preview.ts';

interface Staged {
  missingAttachments: number;
  purged: string;
  replacesData: boolean;
}

/** The slow part of a restore, which is done while the daemon goes on working. */
export function stageIncoming({ paths, backup, wholly }: { paths: Paths; backup: string; wholly: boolean }): Staged {
  const missingAttachments = stageBackup({ backup, home: paths.home, staged: incomingFolder(paths) });
  carryState(paths);
  return { missingAttachments, purged: purgeIncoming(paths, null), replacesData: wholly || !isIntact(paths) };
}

/** Gives the staged copy all that must outlive the data it replaces, now that nothing has the home open. */
export async function prepareIncoming(paths: Paths, plan: Plan): Promise<Plan> {
  const incoming = incomingFolder(paths);
  const notes = [...plan.report.notes, ...carryState(paths), ...(await carryPathRules(paths))];
  if (rulesInForce(paths)) {
    withState(incoming, (state) =>
      carry(paths.stateDb, state, (live) => {
        liftFormerRules(live, state, plan.backed_up_at);
        carryFollowedAgents(live, state);
      }),
    );
  }
  purgeIncoming(paths, plan.purged);
  const sessions = grovesIn(incoming).flatMap((name) =>
    withGrove(incoming, name, (grove) => {
      // The project may have moved to another grove since.
      for (const live of grovesIn(paths.home)) carry(groveFile(paths.home, live), grove, carryForgotten);
      // A deletion that has yet to travel must stay in the grove that sends it.
      if (grovesIn(paths.home).includes(name)) carry(groveFile(paths.home, name), grove, carryTombstones);
      withState(incoming, (state) => eraseForgotten(state, grove));
      return sessionIdsOf(grove, null);
    }),
  );
  const [theirs, ours] = [takeInventory(incoming), takeInventory(paths.home)];
  const unmerged = plan.report.replaces_data ? differingSessions(ours, theirs) : differingSessions(theirs, ours);
  return { ...plan, sessions, unmerged, report: { ...plan.report, notes, kept_since: missingFrom(theirs, ours) } };
}

/** Returns a digest of what is purged. It reads all the data, so it is skipped when that is what `done` was. */
function purgeIncoming(paths: Paths, done: string | null): string {
  const digest = hash('sha256', JSON.stringify(withState(incomingFolder(paths), allDoomed)));
  if (digest !== done) reapplyPurges(incomingFolder(paths));
  return digest;
}

/** False when the source is damaged. Any other failure calls the restore off, since it would lose what is withheld. */
function carry(source: string, restored: Db, carrier: (live: Db, restored: Db) => void): boolean {
  try {
    return withReadOnly(source, (live) => {
      const isEmptied = !hasTable(live, 'projects');
      if (!isEmptied) restored.transaction(() => carrier(live, restored));
      return !isEmptied;
    });
  } catch (error) {
    if (isDamage(error) || existsSync(`${source}.damaged`)) return false;
    throw error;
  }
}

function carryState(paths: Paths): string[] {
  return withState(incomingFolder(paths), (state) => {
    const carryAll = (source: string): boolean =>
      Object.values(STATE_CARRIERS)
        .map((carrier) => carry(source, state, carrier))
        .every(Boolean);
    for (const name of grovesIn(paths.home)) carry(groveFile(paths.home, name), state, carryTombstones);
    // If state.db has been damaged or lost, the newest backup knows most of what it knew.
    const newest = listEntries(paths).find(isGood);
    if (newest) carryAll(stateFile(newest.path));
    if (!existsSync(paths.stateDb) || carryAll(paths.stateDb)) return [];
    return [
      'The replaced state.db is damaged, so what you paused or deleted after the newest backup may no longer be kept out.',
    ];
  });
}

/** Older settings must not change what is captured. Those that cannot be used are left out, so that today's stay. */
async function carryPathRules(paths: Paths): Promise<string[]> {
  const file = join(incomingFolder(paths), basename(paths.config));
  let bytes: Buffer | null = unlessMissing(() => readFileSync(file));
  if (!bytes) return [];
  try {
    const parsed = parseSettings(bytes);
    if (!parsed.ok) throw new Error(parsed.problems[0]?.message);
    const ours = readSettingsInForce(paths.config);
    const differing = (Object.keys(ours) as (keyof typeof ours)[]).filter(
      (section) => !isDeepStrictEqual(ours[section], parsed.settings[section]),
    );
    const staying = keepsPathRules(paths) ? differing.filter((each) => each === 'projects' || each === 'import') : [];
    for (const section of staying) {
      bytes = editSetting(bytes, section, ours[section], await import('@decimalturn/toml-patch'));
    }
    writeFileAtomic(file, bytes);
    if (unlessMissing(() => readFileSync(paths.config))?.equals(bytes)) return [];
    const changed = differing.filter((section) => !staying.some((each) => each === section));
    const effect = changed.length > 0 ? `, which changes ${changed.map((section) => `[${section}]`).join(', ')}` : '';
    return [`config.toml is now the backup's${effect}.${staying.length > 0 ? ' Your path rules stay in force.' : ''}`];
  } catch (error) {
    rmSync(file);
    return [`Your settings stay as they were, because the backup's cannot be used. ${errorMessage(error)}`];
  }
}
