// A spore that outlasts one of its sessions loses the earlier texts that were made from it. Older records hold them.
import { historyOf } from '../../store/memory/revisions.ts';
import { sporeById, sporeWithUid } from '../../store/memory/spores.ts';
import type { ExchangeContext } from '../context.ts';
import type { Body } from '../records/body.ts';

/** The body without such texts, `obsolete` if the text that it carries is one, or null if it holds none. */
export function withoutDroppedTexts(
  { store, tombstones }: ExchangeContext,
  groveName: string,
  body: Body<'content'>,
): Body<'content'> | 'obsolete' | null {
  const sent = body.records.find((record) => record.type === 'spore');
  if (!sent?.sources.some(({ session }) => tombstones.has('session', session))) return null;
  const kept = store.withGrove(groveName, (grove) => {
    const id = sporeWithUid(grove, sent.spore);
    const spore = id === undefined ? undefined : sporeById(grove, id);
    // One that stays takes no edits, so its history is no measure.
    return spore && !spore.stay ? [spore, ...historyOf(grove, spore.id)].map(({ content }) => content) : null;
  });
  if (!kept) return null;
  const isDropped = ({ author, content }: { author: string; content: string }): boolean =>
    author !== 'user' && !kept.includes(content);
  if (isDropped(sent)) return 'obsolete';
  if (!sent.revisions.some(isDropped)) return null;
  const revisions = sent.revisions.filter((revision) => !isDropped(revision));
  return { ...body, records: body.records.map((record) => (record === sent ? { ...sent, revisions } : record)) };
}
