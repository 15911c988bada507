import type { Db } from '../db/database.ts';
import { markForgotten } from '../memory/forgotten.ts';
import { revisionsOf } from '../memory/revisions.ts';
import { deleteSkill, listSkills, skillUid } from '../memory/skills.ts';
import { deleteSpore, type StoredSpore, sporeById } from '../memory/spores.ts';
import { findTombstone, tombstonesOfKind } from '../privacy/tombstones.ts';
import { forgetRunsQuoting } from './run-retention.ts';

/** Deletes a spore and the runs that quote it, and leaves hashes so that it is not learned again. */
export function eraseSpore(grove: Db, spore: StoredSpore): void {
  grove.transaction(() => {
    markForgotten(grove, spore);
    for (const { content } of [spore, ...revisionsOf(grove, spore.id)]) forgetRunsQuoting(grove, { ...spore, content });
    deleteSpore(grove, spore.id);
  });
}

/** Removes from a restored grove the spores and skills that have a tombstone, whatever their text or project there. */
export function eraseForgotten(state: Db, grove: Db): void {
  const uids = JSON.stringify(tombstonesOfKind(state, 'spore').map(({ id }) => id));
  const spores = grove.all<{ id: number }>('SELECT id FROM spores WHERE uid IN (SELECT value FROM json_each(?))', uids);
  for (const { id } of spores) eraseSpore(grove, sporeById(grove, id) as StoredSpore);
  for (const skill of listSkills(grove, {})) {
    if (findTombstone(state, 'skill', skillUid(skill))) deleteSkill(grove, skill.id);
  }
}
