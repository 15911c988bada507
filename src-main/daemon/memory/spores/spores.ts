import { HyphaError } from '../../../../src-shared/errors.ts';
import { withoutRecalled } from '../../privacy/recalled-block.ts';
import { LEFT_OPEN } from '../../privacy/redaction/private-passages.ts';
import { redactTyped } from '../../privacy/redaction/redact.ts';
import { settleFix } from '../../store/memory/fixes.ts';
import { promoteImported } from '../../store/memory/imported.ts';
import { addRevision } from '../../store/memory/revisions.ts';
import type { StoredSpore } from '../../store/memory/spores.ts';
import * as rows from '../../store/memory/spores.ts';
import type { Grove } from '../../store/store.ts';
import { type NewAnchor, replaceAnchors } from '../../store/watcher/anchors.ts';

export interface Draft extends rows.NewSpore {
  files: string[];
  anchors?: NewAnchor[];
  sources: rows.SporeSource[];
}

export interface Correction extends Partial<Pick<Draft, 'content' | 'type' | 'pinned' | 'files' | 'anchors'>> {
  editor: StoredSpore['author'];
  /** Who wrote the new text, if not the editor. */
  author?: StoredSpore['author'];
}

export const isSameFiles = (a: string[], b: string[]): boolean => new Set(a).symmetricDifference(new Set(b)).size === 0;

/** What may be stored of a text that someone asks to keep. */
export function sporeText(text: string): string {
  const own = withoutRecalled(text).trim();
  if (!own) throw new HyphaError('invalid_input', 'That text is only what Hypha recalled, so it is already known.');
  const content = redactTyped(own).toWellFormed();
  if (
    content
      .replace(LEFT_OPEN, '')
      .replace(/\[(?:private|redacted)\]/g, '')
      .trim()
  )
    return content;
  throw new HyphaError('invalid_input', 'Nothing is left of that text once secrets and private parts are removed.');
}

export function storedSpore(grove: Grove, id: number): StoredSpore {
  const spore = rows.sporeById(grove, id);
  if (!spore) throw new HyphaError('not_found', `There is no spore with id ${id}.`);
  return spore;
}

/** The same text twice is one spore, which gains the files, the sources and the pin. */
export function keepSpore(grove: Grove, { files, anchors, sources, ...draft }: Draft): StoredSpore {
  return grove.transaction(() => {
    const known = rows.sporeWithText(grove, draft.project_id, draft.content);
    // Someone may say again what was superseded. Hypha may not overrule them.
    const twin = known?.status === 'active' || draft.author === 'hypha' ? known : undefined;
    if (twin?.status === 'active') {
      const updated_at = Date.parse(draft.at) > Date.parse(twin.updated_at) ? draft.at : twin.updated_at;
      rows.updateSpore(grove, { ...twin, pinned: twin.pinned || draft.pinned, updated_at });
      rows.adoptErrorSignature(grove, twin.id, draft.error_signature);
    }
    const id = twin?.id ?? rows.insertSpore(grove, draft);
    rows.addFiles(grove, id, files);
    if (anchors) replaceAnchors(grove, id, anchors);
    for (const source of sources) rows.addSource(grove, id, source);
    return storedSpore(grove, id);
  });
}

export function refuseHistory({ id, status, superseded_by }: StoredSpore): void {
  if (status !== 'superseded') return;
  const successor = superseded_by === null ? '' : ` Spore ${superseded_by} replaced it.`;
  throw new HyphaError('conflict', `Spore ${id} is superseded, and stays as it was.${successor}`);
}

/** What the spore was is kept as a revision, unless only its pin or its anchors change. */
export function correctSpore(grove: Grove, spore: StoredSpore, correction: Correction, at: string): StoredSpore {
  refuseHistory(spore);
  const { content = spore.content, type = spore.type, pinned = spore.pinned, files, anchors } = correction;
  const { editor, author = editor } = correction;
  const isSame = content === spore.content && type === spore.type && isSameFiles(files ?? spore.files, spore.files);
  const twin = content === spore.content ? undefined : rows.sporeWithText(grove, spore.project_id, content);
  if (twin?.status === 'active') throw new HyphaError('conflict', `Spore ${twin.id} already says that.`);
  // Agents are told a spore's age, and pinning does not make it any newer.
  const updated_at = content === spore.content ? spore.updated_at : at;
  return grove.transaction(() => {
    if (!isSame) addRevision(grove, spore.id, { ...spore, editor, edited_at: at });
    rows.updateSpore(grove, { id: spore.id, content, type, pinned, updated_at });
    // A fix stays Hypha's, which is what has it told when its error comes back. Its history names the editor.
    if (content !== spore.content && spore.author !== 'hypha') rows.setAuthor(grove, spore.id, author);
    // Whoever pins or edits a fix has judged it worth keeping, even if Hypha had not.
    if (spore.author === 'hypha') settleFix(grove, spore.id, 'active');
    if (spore.imported && editor !== 'imported') promoteImported(grove, spore.id, content !== spore.content);
    if (files) rows.replaceFiles(grove, spore.id, files);
    if (anchors) replaceAnchors(grove, spore.id, anchors);
    return storedSpore(grove, spore.id);
  });
}

/** The new spore takes the old one's pin, its mark to stay, and the error that it answers. */
export function supersedeSpore(
  grove: Grove,
  old: StoredSpore,
  draft: Omit<Draft, 'project_id' | 'pinned' | 'stay' | 'error_signature'>,
): StoredSpore {
  refuseHistory(old);
  if (draft.content === old.content) throw new HyphaError('invalid_input', `Spore ${old.id} already says that.`);
  return grove.transaction(() => {
    const error_signature = rows.errorSignatureOf(grove, old.id);
    const { project_id, pinned, stay } = old;
    const spore = keepSpore(grove, { ...draft, project_id, pinned, stay, error_signature });
    rows.markSuperseded(grove, old.id, spore.id, draft.at);
    return spore;
  });
}
