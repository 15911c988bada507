// Two versions of a spore become one, which is the same whichever came first and however often.
import { hash } from 'node:crypto';
import type { Exported } from '../../../../src-shared/export-format.ts';
import type { Tombstones } from '../../privacy/tombstones.ts';
import { setOrigin } from '../../store/memory/imported.ts';
import { markSuperseded, replaceFiles, type StoredSpore, updateSpore } from '../../store/memory/spores.ts';
import { revealTwins } from '../../store/memory/twins.ts';
import type { Grove } from '../../store/store.ts';
import { exportedSpore } from '../../store/sync/export-rows.ts';
import * as rows from '../../store/sync/incoming-rows.ts';
import { replaceAnchors } from '../../store/watcher/anchors.ts';
import { type Arrival, outranks, teammateOf } from './arrival.ts';

type Spore = Exported<'spore'>;

// Stamps are equal when both edits were made before the grove was linked. The rest only makes the order total.
const textRank = (spore: Spore): string[] => [
  spore.text_stamp,
  spore.updated_at,
  spore.content,
  JSON.stringify([spore.kind, spore.author, spore.files.toSorted()]),
  spore.status,
];
const pinRank = ({ pin_stamp, pinned, pinned_by_user }: Spore): string[] => [pin_stamp, `${pinned} ${pinned_by_user}`];

function takeText(grove: Grove, { id, pinned }: StoredSpore, spore: Spore): void {
  const { kind: type, content, updated_at } = spore;
  updateSpore(grove, { id, type, pinned, content, updated_at });
  rows.setSporeText(grove, id, spore);
  replaceFiles(grove, id, spore.files);
  replaceAnchors(grove, id, spore.anchors);
  if (spore.imported) setOrigin(grove, id, spore.imported);
}

/** The revision that keeps a text which lost. A fix that nobody edited was only reworded, perhaps to hide a quote. */
function lossOf({ author, updated_at, kind, files, content, revisions }: Spore): Spore['revisions'] {
  if (author === 'hypha' && revisions.length === 0) return [];
  return [{ editor: author, edited_at: updated_at, author, type: kind, files, content, lost: true }];
}

/** Merges `theirs` into a stored spore. Returns the revisions that its history should gain. */
export function convergeSpore(grove: Grove, known: StoredSpore, theirs: Spore, arrival: Arrival): Spore['revisions'] {
  const { id } = known;
  const ours = exportedSpore(grove, id) as Spore;
  if (ours.stay) return [];
  revealTwins(grove, known);
  const [winner, loser] = outranks(textRank(theirs), textRank(ours)) ? [theirs, ours] : [ours, theirs];
  if (winner === theirs) takeText(grove, known, theirs);

  // Whoever only pins or passes on a text does not become its author.
  const isFromAuthor = theirs.teammate === null && !arrival.relayed;
  const namesAuthor = theirs.content === ours.content ? isFromAuthor && ours.teammate !== null : winner === theirs;
  if (namesAuthor) rows.setTeammate(grove, id, teammateOf(arrival, theirs.teammate));

  const isSuperseded = ours.status === 'superseded' || theirs.status === 'superseded';
  if (!isSuperseded) rows.setSporeStatus(grove, id, winner.status);
  else if (ours.status !== 'superseded') markSuperseded(grove, id, null, winner.updated_at);
  const pin = outranks(pinRank(theirs), pinRank(ours)) ? theirs : ours;
  rows.setSporePin(grove, id, { ...pin, pinned: pin.pinned && !isSuperseded });
  return [...lossOf(loser), ...theirs.revisions];
}

/** Links a spore to its successor, and those that awaited it to it. Of two successors, the lower uid counts. */
export function convergeSuccession(grove: Grove, tombstones: Tombstones, id: number, theirs: Spore): void {
  rows.linkAwaiting(grove, theirs.spore);
  if (theirs.status !== 'superseded') return;
  const [successor] = [exportedSpore(grove, id)?.superseded_by, rows.awaitedSuccessor(grove, id), theirs.superseded_by]
    .filter((uid): uid is string => Boolean(uid) && uid !== theirs.spore)
    .filter((uid) => !tombstones.has('spore', uid))
    .sort();
  if (!successor) return;
  rows.awaitSuccessor(grove, id, successor);
  rows.linkAwaiting(grove, successor);
}

/**
 * Two machines can each supersede the other's spore, as when each edits a different twin. Both stay superseded, and
 * the later text goes on as a new spore, whose uid is the same on every machine.
 */
export function heirOfCircle(grove: Grove, id: number): Spore | undefined {
  const circle = rows.circleThrough(grove, id).map((member) => exportedSpore(grove, member) as Spore);
  if (circle.length === 0 || circle.some(({ stay }) => stay)) return undefined;
  const latest = circle.reduce((one, other) => (outranks(textRank(other), textRank(one)) ? other : one));
  const uid = hash('sha256', JSON.stringify(circle.map(({ spore }) => spore).sort())).slice(0, 32);
  return { ...latest, spore: uid, status: 'active', superseded_by: null };
}
