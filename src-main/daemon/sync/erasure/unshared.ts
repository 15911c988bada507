// A tombstone can name anything. Spores cite their sessions' ids, and an export may have carried any other id.
import { sporeById } from '../../store/memory/spores.ts';
import { projectById, routeOf } from '../../store/projects/projects.ts';
import { mapWithFingerprint, ranElsewhere } from '../../store/sync/erasures.ts';
import { sporeTraits } from '../../store/sync/outgoing.ts';
import type { ExchangeContext } from '../context.ts';
import type { Link, Sender } from '../link/link.ts';
import { createJudge } from '../outgoing/staying.ts';
import type { Body } from '../records/body.ts';

/** Whether it names something of this machine's own that the link does not share, which no other machine may delete. */
export function namesUnshared(
  context: ExchangeContext,
  link: Link,
  { kind, id }: Body<'tombstone'>,
  sender: Sender,
): boolean {
  const { store } = context;
  return store.withGrove(link.grove, (grove) => {
    const judge = createJudge(context, grove, link);
    if (kind === 'session') {
      const project = projectById(store.state, routeOf(store.state, id)?.project_id ?? '');
      if (!project) return false;
      if (project.grove !== link.grove) return true;
      return !ranElsewhere(grove, id) && (judge.session(id) ?? judge.project(project)) !== null;
    }
    if (kind === 'blocks') {
      const project = projectById(store.state, mapWithFingerprint(grove, id)?.project_id ?? '');
      return project !== undefined && judge.project(project) !== null;
    }
    const spore = kind === 'spore' ? sporeTraits(grove, id) : undefined;
    if (!spore) return false;
    // The reader's other machines may share what this one does not, and their spores look like its own.
    const mayHaveArrived = sender.isOwnPerson || Boolean(sporeById(grove, spore.id)?.teammate);
    return spore.stay === 1 || (!mayHaveArrived && judge.author(spore.author) !== null);
  });
}
