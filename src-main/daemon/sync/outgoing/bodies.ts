// A change becomes a body at the moment of sending, from the rows as they are then.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Content, Exported, ExportedSource } from '../../../../src-shared/export-format.ts';
import { unlessMissing } from '../../../base/files.ts';
import { findTombstone } from '../../store/db/tombstones.ts';
import { findSkill, skillUid } from '../../store/memory/skills.ts';
import { projectById } from '../../store/projects/projects.ts';
import type { Grove } from '../../store/store.ts';
import * as rows from '../../store/sync/export-rows.ts';
import { attachmentById, type Change, sessionChanges, sporeTraits, turnOfPart } from '../../store/sync/outgoing.ts';
import { mapHead } from '../../store/watcher/blocks.ts';
import type { ExchangeContext } from '../context.ts';
import { exportedProject } from '../export.ts';
import type { Link } from '../link/link.ts';
import type { Outbound, SubjectKind } from '../records/body.ts';
import { createJudge } from './staying.ts';

/** `withheld` may travel later. Null has nothing to send: its row has gone, or it stays. */
type Verdict = Outbound | 'withheld' | null;

/** A body, and the changes that it settles. */
interface Made {
  verdict: Verdict;
  changes: Change[];
  /** More of the session waits. */
  isPartial?: boolean;
}

// A body is applied in one piece, and is held whole in memory at both ends.
const BODY_CHARACTERS = 1_000_000;
const PARTS_PER_BODY = 500;

export function createBodies(context: ExchangeContext, grove: Grove, link: Link): (change: Change) => Made {
  const judge = createJudge(context, grove, link);

  /** `lines` is asked only if the subject may travel. */
  function content(
    about: { kind: SubjectKind; id: string },
    projectId: string,
    staying: string | null,
    lines: () => Content[],
  ): Verdict {
    const project = projectById(context.store.state, projectId);
    const isDeleted = context.tombstones.has(about.kind, about.id);
    if (project?.grove !== link.grove || isDeleted) return null;
    if (staying === 'withheld' || judge.project(project)) return 'withheld';
    const records = staying ? [] : lines();
    const [first] = records;
    if (!first) return null;
    const relayed = Boolean(('teammate' in first && first.teammate) || ('machine' in first && first.machine));
    return { about, body: { type: 'content', records: [exportedProject(context, project), ...records], relayed } };
  }

  /** Without what belongs to this machine, and without what the link leaves behind. */
  function shared(spore: Exported<'spore'>): Exported<'spore'> {
    // A fingerprint is a hash of the prompt, by which a guess at it could be confirmed.
    const cite = ({ session, turn }: ExportedSource): ExportedSource => ({
      session,
      turn: turn && (link.share === 'sessions' ? turn : { ...turn, fingerprint: null }),
    });
    return {
      ...spore,
      imported: link.imported ? spore.imported : null,
      loaded_by: null,
      loaded_in: null,
      proposals: [],
      sources: spore.sources.map(cite),
      overturns: spore.overturns.map(cite),
      revisions: spore.revisions.filter(({ author }) => !judge.author(author)),
    };
  }

  function spore({ id }: Change): Verdict {
    const traits = sporeTraits(grove, id);
    if (!traits) return null;
    return content({ kind: 'spore', id }, traits.project_id, judge.spore(traits), () => {
      if (traits.type === 'rule') return rows.exportedRules(grove, traits.project_id).filter(({ rule }) => rule === id);
      const line = rows.exportedSpore(grove, traits.id);
      return line ? [shared(line)] : [];
    });
  }

  function skill({ id }: Change): Verdict {
    const row = findSkill(grove, { id: Number(id) });
    const line =
      row &&
      rows.exportedSkills(grove, row.project_id).find(({ name, status }) => name === row.name && status === row.status);
    return line ? content({ kind: 'skill', id: skillUid(line) }, line.project, judge.skill(line), () => [line]) : null;
  }

  function blocks({ id }: Change): Verdict {
    const line = rows.exportedBlocks(grove, id);
    // Named by the map's id, since a project that is deleted and listed again may get the same id.
    const head = mapHead(grove, id);
    return line && head ? content({ kind: 'blocks', id: head.id }, id, null, () => [line]) : null;
  }

  function tombstone({ id, part }: Change): Verdict {
    const kind = part as SubjectKind;
    const found = findTombstone(grove, kind, id);
    return found ? { body: { type: 'tombstone', kind, id, purged: found.purged === 1 } } : null;
  }

  /** Gives the lines of a session's parts. A turn's line comes once, before the first of its parts. */
  function partReader(session: string): (change: Change) => Content[] {
    const turnsTold = new Set<number>();
    const remarks = new Map<number | null, Exported<'remark'>[]>();
    return (change) => {
      const { batch = null, turn = null } = turnOfPart(grove, change) ?? {};
      const lines: (Content | undefined)[] = [];
      if (batch !== null && turn !== null && !turnsTold.has(batch)) {
        turnsTold.add(batch);
        lines.push(rows.exportedTurn(grove, batch, turn));
      }
      const ofTurn = remarks.get(batch) ?? rows.exportedRemarks(grove, session, batch, turn);
      remarks.set(batch, ofTurn);
      const remarksOf = (key: string | null): Content[] => ofTurn.filter(({ call }) => call === key);

      if (change.part === 'head') lines.push(...remarksOf(null));
      else if (change.part === 'call') {
        const call = rows.exportedCall(grove, change.row_id, turn);
        if (call) lines.push(call, ...remarksOf(call.key));
      } else if (batch !== null && turn !== null && change.part === 'turn') {
        const tasks = rows.tasksDoneWith(grove, batch);
        lines.push(...remarksOf(null), tasks.length > 0 ? { type: 'distilled', session, turn, tasks } : undefined);
      } else if (turn !== null) {
        const file = attachmentById(grove, change.row_id);
        const base64 = file && unlessMissing(() => readFileSync(join(grove.attachments, file.file_name), 'base64'));
        if (file && base64) lines.push({ type: 'attachment', session, turn, media_type: file.media_type, base64 });
      }
      return lines.filter((line) => line !== undefined);
    };
  }

  /** Only the parts that have changed, and as many of them as make one body. */
  function session(change: Change): Made {
    const { id } = change;
    const head = rows.exportedSession(grove, id);
    const changes: Change[] = [];
    let isPartial = false;
    const lines = (first: Content): Content[] => {
      const linesOf = partReader(id);
      const records = [first];
      let characters = 0;
      for (const part of sessionChanges(grove, id, PARTS_PER_BODY + 1)) {
        const more = linesOf(part);
        characters += JSON.stringify(more).length;
        isPartial = changes.length > 0 && (characters > BODY_CHARACTERS || changes.length === PARTS_PER_BODY);
        if (isPartial) break;
        records.push(...more);
        changes.push(part);
      }
      return records;
    };
    const verdict = head ? content({ kind: 'session', id }, head.project, judge.session(id), () => lines(head)) : null;
    return { verdict, changes: verdict === null ? sessionChanges(grove, id, PARTS_PER_BODY) : changes, isPartial };
  }

  const makers = { spore, skill, blocks, tombstone };
  return (change) =>
    change.kind === 'session' ? session(change) : { verdict: makers[change.kind](change), changes: [change] };
}
