import type { Db } from '../db/database.ts';
import { findTombstone, type Tombstone, tombstonesOfKind } from '../db/tombstones.ts';
import { closeSourceTurns, markTextForgotten } from '../memory/forgotten.ts';
import { revisionsOf } from '../memory/revisions.ts';
import { deleteRule } from '../memory/rules.ts';
import { deleteSkill, listSkills, skillUid } from '../memory/skills.ts';
import { deleteSpore, type StoredSpore, sporeById } from '../memory/spores.ts';
import { mapFingerprint } from '../sync/erasures.ts';
import { mapOf } from '../watcher/blocks.ts';
import { forgetRunsQuoting } from './run-retention.ts';

/** Deletes a spore, its earlier texts and the runs that quote any, and leaves hashes so that none is learned again. */
export function eraseSpore(grove: Db, spore: StoredSpore): void {
  grove.transaction(() => {
    closeSourceTurns(grove, spore.id);
    for (const { content } of [spore, ...revisionsOf(grove, spore.id)]) {
      markTextForgotten(grove, { ...spore, content });
      forgetRunsQuoting(grove, { ...spore, content });
    }
    deleteSpore(grove, spore.id);
  });
}

/** Removes from a restored grove the spores, rules and skills that have a tombstone, whatever their text or project there. */
export function eraseForgotten(state: Db, grove: Db): void {
  const uids = JSON.stringify(tombstonesOfKind(state, 'spore').map(({ id }) => id));
  const spores = grove.all<{ id: number }>('SELECT id FROM spores WHERE uid IN (SELECT value FROM json_each(?))', uids);
  for (const { id } of spores) {
    const spore = sporeById(grove, id);
    if (spore) eraseSpore(grove, spore);
    else deleteRule(grove, id);
  }
  for (const skill of listSkills(grove, {})) {
    if (findTombstone(state, 'skill', skillUid(skill))) deleteSkill(grove, skill.id);
  }
}

/** Keeps the spores that are marked to stay from going with a session. */
export function detachStaying(grove: Db, sessionId: string): void {
  const sql = 'DELETE FROM spore_sources WHERE session_id = ? AND (SELECT stay FROM spores WHERE id = spore_id)';
  grove.run(sql, sessionId);
}

/** The lasting ids of a project's spores, rules and skills. With `sessionId`, only the spores that cite that session. */
export function memoriesOf(grove: Db, projectId: string | null, sessionId?: string): Pick<Tombstone, 'kind' | 'id'>[] {
  const spores = sessionId
    ? grove.all<{ uid: string }>(
        'SELECT uid FROM spores WHERE id IN (SELECT spore_id FROM spore_sources WHERE session_id = ?)',
        sessionId,
      )
    : grove.all<{ uid: string }>('SELECT uid FROM spores WHERE project_id = ?', projectId);
  const skills = projectId === null ? [] : listSkills(grove, { project_id: projectId });
  return [
    ...spores.map(({ uid }) => ({ kind: 'spore' as const, id: uid })),
    ...skills
      .flatMap((skill) => [skillUid(skill), ...skill.predecessors])
      .map((id) => ({ kind: 'skill' as const, id })),
  ];
}

export function mapTombstones(grove: Db, projectId: string): Pick<Tombstone, 'kind' | 'id'>[] {
  const map = mapOf(grove, projectId);
  return map ? [map.id, mapFingerprint(map)].map((id) => ({ kind: 'blocks', id })) : [];
}

export function deleteMap(grove: Db, id: string): void {
  grove.run('DELETE FROM block_maps WHERE id = ?', id);
}

/** The uids of the spores that cite a session, and have earlier texts that may go with it. */
export function sporesWithDerivedTexts(grove: Db, sessionId: string): string[] {
  const sql = `SELECT uid FROM spores WHERE id IN (SELECT spore_id FROM spore_sources WHERE session_id = ?)
    AND EXISTS (SELECT 1 FROM spore_revisions r WHERE spore_id = spores.id AND r.author != 'user')`;
  return grove.all<{ uid: string }>(sql, sessionId).map(({ uid }) => uid);
}
