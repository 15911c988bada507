import type { Exported, ExportedSource } from '../../../src-shared/export-format.ts';
import { propose } from '../memory/spores/proposals.ts';
import { storedSpore } from '../memory/spores/spores.ts';
import { redact } from '../privacy/redaction/redact.ts';
import { sessionRow } from '../store/capture/sessions.ts';
import { markJudged } from '../store/memory/fixes.ts';
import { isTextForgotten } from '../store/memory/forgotten.ts';
import { setLoader, setOrigin } from '../store/memory/imported.ts';
import { markPinnedByUser } from '../store/memory/pins.ts';
import { addRevision, deleteProposal, historyOf, proposalsFor } from '../store/memory/revisions.ts';
import * as spores from '../store/memory/spores.ts';
import { sporeWithUid } from '../store/memory/spores.ts';
import { hideTwins } from '../store/memory/twins.ts';
import { copyProjectToGrove, type ProjectRow } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';
import * as rows from '../store/sync/import-rows.ts';
import { awaitTurn, dropRepeatedLosses } from '../store/sync/incoming-rows.ts';
import { noteSpore } from '../store/sync/outgoing.ts';
import { replaceAnchors } from '../store/watcher/anchors.ts';
import { cite } from './citations.ts';
import { settledProject } from './context.ts';
import { BadLine } from './export-lines.ts';
import { type Arrival, teammateOf } from './incoming/arrival.ts';
import { convergeSpore, convergeSuccession, heirOfCircle } from './incoming/converge-spore.ts';
import { matchTurn } from './match-turn.ts';
import type { Merging, Outcome } from './merging.ts';

export interface SporeMerge {
  merge(spore: Exported<'spore'>): Outcome;
  /** An import never deletes: a spore that was forgotten elsewhere is kept out only if it is not here. */
  forget(uid: string): Outcome;
  /** The spore's id on this machine. Null if it was kept out, and undefined if it has not been read. */
  idOf(uid: string): number | null | undefined;
}

export function createSporeMerge(merging: Merging): SporeMerge {
  const { store, tombstones, gate } = merging;
  const { arrival } = merging.choices;
  const ids = new Map<string, number | null>();
  const taken = new Set<number>();
  /** Superseded spores that were read before their successor, by the successor's uid. */
  const waiting = new Map<string, number[]>();

  /** Two clones here may have been one project there, so a spore is looked for in every grove. */
  const groveWith = (uid: string): string | undefined =>
    store.groveNames().find((name) => store.withGrove(name, (grove) => sporeWithUid(grove, uid) !== undefined));

  /** Undefined for a session that is not here. */
  function sourceHere(grove: Grove, { session, turn }: ExportedSource): spores.SporeSource | 'withheld' | undefined {
    if (!sessionRow(grove, session)) return gate.whyNotIn({ sessionId: session }) ? 'withheld' : undefined;
    const batch = turn && matchTurn(grove, session, turn);
    // By sync, a spore may come before its turn.
    if (batch === undefined) return arrival ? undefined : 'withheld';
    return { session_id: session, prompt_batch_id: batch?.id ?? null };
  }

  function isKeptOut(grove: Grove, project_id: string, spore: Exported<'spore'>): boolean {
    const { sources, content, author } = spore;
    const derived = author !== 'user' && sources.length > 0;
    return (
      isTextForgotten(grove, { project_id, content }) ||
      (derived && sources.some(({ session }) => tombstones.find('session', session)?.purged)) ||
      (derived && sources.every((source) => sourceHere(grove, source) === 'withheld'))
    );
  }

  /** The later edit wins, but what is superseded on either side stays so. */
  function update(grove: Grove, known: spores.StoredSpore, spore: Exported<'spore'>): boolean {
    const { id, project_id } = known;
    const { kind: type, pinned, content, updated_at } = spore;
    if (known.status === 'superseded') return false;
    if (spore.status === 'superseded') {
      spores.markSuperseded(grove, id, null, updated_at);
      return true;
    }
    if (updated_at <= known.updated_at) return false;
    if (content !== known.content && isTextForgotten(grove, { project_id, content })) return false;
    const isKept = [spore, ...spore.revisions].some((version) => version.content === known.content);
    if (!isKept) addRevision(grove, id, { ...known, editor: spore.author, edited_at: updated_at });
    spores.updateSpore(grove, { id, type, pinned, content, updated_at });
    spores.setAuthor(grove, id, spore.author);
    anchor(grove, id, spore);
    return true;
  }

  function anchor(grove: Grove, id: number, { files, anchors }: Exported<'spore'>): void {
    spores.replaceFiles(grove, id, files);
    replaceAnchors(grove, id, anchors);
  }

  function linkSources(grove: Grove, id: number, spore: Exported<'spore'>): void {
    function link(cited: ExportedSource, overturns: 0 | 1): void {
      const citation = { ...cited, spore_id: id, overturns };
      const source = sourceHere(grove, cited);
      if (typeof source === 'object') cite(grove, citation, source.prompt_batch_id);
      else if (arrival && !source) awaitTurn(grove, citation);
    }
    for (const source of spore.sources) link(source, 0);
    for (const source of spore.overturns) link(source, 1);
    if (spore.verdict) rows.keepVerdict(grove, id, spore.verdict);
  }

  function linkSuccessors(grove: Grove, id: number, spore: Exported<'spore'>): void {
    for (const earlier of waiting.get(spore.spore) ?? []) rows.linkSuccessor(grove, earlier, id);
    if (spore.superseded_by === null) return;
    const successor = ids.get(spore.superseded_by);
    if (successor) rows.linkSuccessor(grove, id, successor);
    else waiting.set(spore.superseded_by, [...(waiting.get(spore.superseded_by) ?? []), id]);
  }

  function mergeHistory(grove: Grove, id: number, { revisions, sources }: Exported<'spore'>): void {
    const known = historyOf(grove, id);
    const citesWithheld = sources.some((source) => sourceHere(grove, source) === 'withheld');
    for (const revision of revisions.toReversed()) {
      const content = redact(revision.content);
      if (citesWithheld && revision.author !== 'user') continue;
      const { edited_at, lost } = revision;
      if (known.some((each) => each.edited_at === edited_at && each.content === content && each.lost === lost))
        continue;
      addRevision(grove, id, { ...revision, content, files: revision.files.map(redact) });
    }
    if (revisions.length > 0) dropRepeatedLosses(grove, id);
  }

  function replaceProposals(grove: Grove, id: number, { proposals }: Exported<'spore'>): void {
    for (const earlier of proposalsFor(grove, id)) deleteProposal(grove, earlier.id);
    for (const { session_id: session, ...proposal } of proposals) {
      const source = session === null ? undefined : sourceHere(grove, { session, turn: null });
      if (source === 'withheld') continue;
      propose(merging, grove, storedSpore(grove, id), { ...proposal, session_id: source?.session_id });
    }
  }

  function find(grove: Grove, projectId: string, spore: Exported<'spore'>): spores.StoredSpore | undefined {
    const id = sporeWithUid(grove, spore.spore);
    if (id !== undefined) return spores.sporeById(grove, id);
    // A spore with the same text and another uid was learnt on both machines independently.
    const twin = spores.sporeWithText(grove, projectId, spore.content);
    return twin && !taken.has(twin.id) ? twin : undefined;
  }

  function insert(grove: Grove, project: ProjectRow, spore: Exported<'spore'>): number {
    const { restoring } = merging.choices;
    copyProjectToGrove(grove, project);
    const id = rows.insertImportedSpore(grove, project.id, spore, restoring?.sporeId(spore.spore));
    anchor(grove, id, spore);
    if (spore.imported) setOrigin(grove, id, spore.imported);
    // The agent on another machine has memories of its own, and does not load this one.
    if (restoring) setLoader(grove, id, spore);
    return id;
  }

  function save(grove: Grove, project: ProjectRow, spore: Exported<'spore'>, known?: spores.StoredSpore): Outcome {
    const { restoring } = merging.choices;
    if (known && restoring?.isOlder) {
      ids.set(spore.spore, known.id);
      return 'unchanged';
    }
    const id = known?.id ?? insert(grove, project, spore);
    const outcome = !known ? 'added' : update(grove, known, spore) ? 'updated' : 'unchanged';
    if (spore.pinned_by_user) markPinnedByUser(grove, id);
    ids.set(spore.spore, id);
    taken.add(id);
    linkSources(grove, id, spore);
    linkSuccessors(grove, id, spore);
    mergeHistory(grove, id, spore);
    if (!known) hideTwins(grove, { ...spore, project_id: project.id });
    // An export may hold proposals that have been rejected here. In a restore, the newer home knows which still wait.
    if (!known || restoring) replaceProposals(grove, id, spore);
    return outcome;
  }

  /** Sync knows a spore by its uid alone. A text that was forgotten and saved again is a new spore. */
  function saveArrived(grove: Grove, project: ProjectRow, spore: Exported<'spore'>, from: Arrival): Outcome {
    const found = sporeWithUid(grove, spore.spore);
    const known = found === undefined ? undefined : spores.sporeById(grove, found);
    if (found !== undefined && !known) throw new BadLine("The spore has a rule's id.");
    const teammate = teammateOf(from, spore.teammate);
    const id = known?.id ?? insert(grove, project, { ...spore, teammate, stay: false });
    const revisions = known ? convergeSpore(grove, known, spore, from) : spore.revisions;
    if (!known && spore.pinned_by_user) markPinnedByUser(grove, id);
    // The machine that noticed a fix judges it against its sessions.
    if (spore.author === 'hypha') markJudged(grove, id);
    linkSources(grove, id, spore);
    convergeSuccession(grove, tombstones, id, spore);
    mergeHistory(grove, id, { ...spore, revisions });
    const project_id = known?.project_id ?? project.id;
    for (const content of new Set([spore.content, known?.content ?? spore.content]))
      hideTwins(grove, { project_id, content });
    saveHeir(grove, project, id, from);
    return known ? 'updated' : 'added';
  }

  function saveHeir(grove: Grove, project: ProjectRow, id: number, from: Arrival): void {
    const heir = heirOfCircle(grove, id);
    if (!heir || tombstones.has('spore', heir.spore)) return;
    const isNew = sporeWithUid(grove, heir.spore) === undefined;
    // It is made of this machine's rows, which name their author already.
    saveArrived(grove, project, heir, { ...from, relayed: false, sender: { ...from.sender, isOwnPerson: true } });
    if (isNew) noteSpore(grove, heir.spore);
  }

  return {
    idOf: (uid) => ids.get(uid),
    forget(id) {
      if (!tombstones.has('spore', id) && !groveWith(id))
        tombstones.add([{ kind: 'spore', id, project_id: merging.projectId }]);
      return 'unchanged';
    },
    merge(given) {
      const { content, error_signature } = given;
      const spore = {
        ...given,
        files: given.files.map(redact),
        content: redact(content),
        error_signature: error_signature && redact(error_signature),
      };
      const project = settledProject(merging, merging.projectId);
      const home = groveWith(spore.spore);
      if (arrival) {
        if (home && home !== arrival.grove) return 'kept_out';
        return store.withGrove(arrival.grove, (grove) =>
          grove.transaction(() => saveArrived(grove, project, spore, arrival)),
        );
      }
      const uidForgotten = !home && tombstones.has('spore', spore.spore);
      return store.withGrove(home ?? project.grove, (grove): Outcome => {
        const known = find(grove, project.id, spore);
        // A uid that is here and is no known spore's is a rule's.
        if (known || !(home || uidForgotten || isKeptOut(grove, project.id, spore)))
          return grove.transaction(() => save(grove, project, spore, known));
        ids.set(spore.spore, null);
        return 'kept_out';
      });
    },
  };
}
