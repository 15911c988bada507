// Deletions that another machine made. They touch only the linked grove, whatever they name.

import { reportEffects } from '../../memory/rules/side-effects.ts';
import type { Deletion } from '../../privacy/tombstones.ts';
import { addEntry, listEntries } from '../../store/db/journal.ts';
import { deleteRule, ruleById } from '../../store/memory/rules.ts';
import { deleteSkill, listSkills, skillUid } from '../../store/memory/skills.ts';
import { sporeById, sporeWithUid } from '../../store/memory/spores.ts';
import { forgetSession, projectById, routeOf } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import { addGrovePurge, mapWithFingerprint } from '../../store/sync/erasures.ts';
import { unrecorded } from '../../store/sync/outgoing.ts';
import { deleteMap, detachStaying, eraseSpore } from '../../store/upkeep/forgetting.ts';
import type { Link, Sender } from '../../sync/link/link.ts';
import type { Body } from '../../sync/records/body.ts';
import type { UpkeepContext } from '../context.ts';

/** Writes an entry in the journal, unless one like it waits there. */
export function scheduleOnce({ store }: UpkeepContext, kind: 'wipe' | 'erase' | 'purge-grove', grove: string): void {
  const waits = listEntries(store.state).some((each) => each.kind === kind && each.grove === grove && !each.project_id);
  if (!waits) addEntry(store.state, { kind, grove, project_id: null, target: null });
}

/** Its sender has told every machine, so it is not sent on. */
function keepTombstone(context: UpkeepContext, { grove }: Link, deletion: Deletion, alongside?: () => void): void {
  context.store.withGrove(grove, (db) =>
    unrecorded(db, () => context.tombstones.add([deletion], { alongside, grove })),
  );
}

function takeSession(context: UpkeepContext, link: Link, { id, purged }: Body<'tombstone'>): void {
  const { store, tombstones, registry } = context;
  const project = projectById(store.state, routeOf(store.state, id)?.project_id ?? '');
  if (project && project.grove !== link.grove) return;
  const known = tombstones.find('session', id);
  if (known && (known.purged || !purged)) return;
  function alongside(): void {
    forgetSession(store.state, id);
    if (project) scheduleOnce(context, 'erase', link.grove);
    if (purged) scheduleOnce(context, 'purge-grove', link.grove);
  }
  store.withGrove(link.grove, (grove) => detachStaying(grove, id));
  keepTombstone(context, link, { kind: 'session', id, project_id: project?.id ?? null, purged }, alongside);
  registry.forgetRoutes();
}

function takeMemory(context: UpkeepContext, link: Link, { kind, id, purged }: Body<'tombstone'>, sender: Sender): void {
  const { store, tombstones, events } = context;
  const rowIn = (grove: Grove): number | undefined =>
    kind === 'spore' ? sporeWithUid(grove, id) : listSkills(grove, {}).find((skill) => skillUid(skill) === id)?.id;
  const rowId = store.withGrove(link.grove, rowIn);
  // A tombstone holds for the whole home, so none is kept for what lives in another grove.
  if (rowId === undefined && store.groveNames().some((name) => store.withGrove(name, rowIn) !== undefined)) return;
  const known = tombstones.find(kind, id);
  if (!known || (purged && !known.purged)) {
    const alongside = purged ? () => scheduleOnce(context, 'purge-grove', link.grove) : undefined;
    keepTombstone(context, link, { kind, id, project_id: null, purged }, alongside);
  }
  if (rowId === undefined) return;
  scheduleOnce(context, 'wipe', link.grove);
  store.withGrove(link.grove, (grove) => {
    if (kind === 'skill') return deleteSkill(grove, rowId);
    const spore = sporeById(grove, rowId);
    if (spore) return eraseSpore(grove, spore);
    if (!sender.isOwnPerson && ruleById(grove, rowId)) reportEffects(context, sender.personName, ['removed a rule']);
    deleteRule(grove, rowId);
  });
  events.changed('memory', 'rules', 'skills');
}

/** A map that has been changed here since is another version, and stays. */
function takeMap(context: UpkeepContext, link: Link, { id, purged }: Body<'tombstone'>): void {
  const { store, tombstones, events } = context;
  keepTombstone(context, link, { kind: 'blocks', id, project_id: null, purged });
  store.withGrove(link.grove, (grove) => {
    const map = mapWithFingerprint(grove, id);
    if (!map) return;
    // Only this machine knows the name of its own records of the map.
    tombstones.add([{ kind: 'blocks', id: map.id, project_id: map.project_id, purged }]);
    scheduleOnce(context, 'wipe', link.grove);
    deleteMap(grove, map.id);
  });
  events.changed('blocks');
}

export function takeDeletion(
  context: UpkeepContext,
  link: Link,
  deletion: Body<'tombstone' | 'purge'>,
  sender: Sender,
): void {
  const { store, alerts } = context;
  if (deletion.type === 'tombstone') {
    const takers = { session: takeSession, spore: takeMemory, skill: takeMemory, blocks: takeMap };
    takers[deletion.kind](context, link, deletion, sender);
    return;
  }
  store.state.transaction(() => {
    if (!addGrovePurge(store.state, link.grove, deletion.strings, 'received')) return;
    scheduleOnce(context, 'purge-grove', link.grove);
    if (sender.isOwnPerson) return;
    alerts.raise({
      kind: 'purged_by_teammate',
      key: link.id,
      message: `${sender.personName} purged a string from the "${link.grove}" grove. It reads [purged] there and in that grove's backups.`,
      suggestedAction: 'Your other groves and the logs are untouched. `hypha purge --stdin` clears your whole home.',
    });
  });
}
