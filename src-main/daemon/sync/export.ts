import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Content, EXPORT_FORMAT, EXPORT_VERSION, type Exported } from '../../../src-shared/export-format.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { toIso } from '../../base/clock.ts';
import { unlessMissing } from '../../base/files.ts';
import { WHOLE_SESSION } from '../privacy/markers.ts';
import { PERSONAL } from '../projects/personal.ts';
import { groveTakesPersonal, providersOfGrove } from '../store/projects/grove-limits.ts';
import { listProjectsAndPersonal, type ProjectRow } from '../store/projects/projects.ts';
import type { Grove, Synchronous } from '../store/store.ts';
import * as rows from '../store/sync/export-rows.ts';
import { type ExchangeContext, settledProject } from './context.ts';
import { markdownOf } from './markdown.ts';
import { countIn, emptyTally } from './tally.ts';

/** What to export: everything that is not excluded when neither id is given. A session's id comes with its project's. */
export interface ExportScope {
  projectId?: string;
  sessionId?: string;
  includeExcluded?: boolean;
}

/** Undefined is a row that has gone since it was listed. */
type Item = Content | { type: 'missing_attachment' } | undefined;

/** Reads from the project's grove. The daemon does other work between any two items, so each read is a scope. */
type Read = <Result>(query: (grove: Grove) => Synchronous<Result>) => Result;

function* turnItems(read: Read, batchId: number, session: string, turn: number, calls: number[]): Generator<Item> {
  const record = read((grove) => rows.exportedTurn(grove, batchId, turn));
  yield record;
  // A batch that has just been merged into another leaves its calls behind.
  for (const id of calls) yield read((grove) => rows.exportedCall(grove, id, record ? turn : null));
  yield* read((grove) => rows.exportedRemarks(grove, session, batchId, turn));
  for (const { file_name, media_type } of read((grove) => rows.attachmentsOfBatch(grove, batchId))) {
    const base64 = read((grove) => unlessMissing(() => readFileSync(join(grove.attachments, file_name), 'base64')));
    yield base64 === null ? { type: 'missing_attachment' } : { type: 'attachment', session, turn, media_type, base64 };
  }
  const tasks = read((grove) => rows.tasksDoneWith(grove, batchId));
  if (tasks.length > 0) yield { type: 'distilled', session, turn, tasks };
}

function* sessionItems(read: Read, id: string): Generator<Item> {
  const callsByBatch = read((grove) => rows.callsByBatch(grove, id));
  yield read((grove) => rows.exportedSession(grove, id));
  let turn = 0;
  for (const [batchId, calls] of callsByBatch) {
    if (batchId !== null) yield* turnItems(read, batchId, id, ++turn, calls);
    else {
      for (const callId of calls) yield read((grove) => rows.exportedCall(grove, callId, null));
      yield* read((grove) => rows.exportedRemarks(grove, id, null, null));
    }
  }
}

export function exportedProject({ store }: ExchangeContext, project: ProjectRow): Exported<'project'> {
  const { id, name, root, remote, first_commit = null, last_commit = null, grove } = project;
  return {
    type: 'project',
    project: id,
    name,
    root: id === PERSONAL.id ? null : root || null,
    remote,
    first_commit,
    last_commit,
    grove,
    providers: providersOfGrove(store.state, grove),
    personal_opt_out: !groveTakesPersonal(store.state, grove),
  };
}

/** With `only`, the project's other sessions are left out, and all else stays. */
export function* projectItems(
  context: ExchangeContext,
  project: string,
  sessionId?: string,
  only?: Set<string>,
): Generator<Item> {
  const { store } = context;
  const read: Read = (query) => store.withGrove(settledProject(context, project).grove, query);
  yield exportedProject(context, settledProject(context, project));

  const sessionIds = sessionId ? [sessionId] : read((grove) => rows.sessionsInOrder(grove, project));
  for (const id of sessionIds) if (only?.has(id) ?? true) yield* sessionItems(read, id);
  const sporeIds = read((grove) => rows.sporesInOrder(grove, project, sessionId ?? null));
  for (const id of sporeIds) yield read((grove) => rows.exportedSpore(grove, id));
  if (sessionId) return;
  yield* read((grove) => rows.exportedRules(grove, project));
  yield* read((grove) => rows.exportedSkills(grove, project));
  yield read((grove) => rows.exportedBlocks(grove, project));
  // Markers come last, so that a text which was forgotten and then saved again is not kept out by its own marker.
  yield* read((grove) => rows.exportedForgotten(grove, project));
}

/** A project without the sessions that began in an excluded part of it, and without the spores that cite those. */
function* openItems(context: ExchangeContext, project: string): Generator<Item> {
  const { store, gate } = context;
  const all = store.withGrove(settledProject(context, project).grove, (grove) => rows.sessionsInOrder(grove, project));
  const closed = new Set(all.filter((sessionId) => gate.whyNotOut({ sessionId }) === 'excluded'));
  for (const item of projectItems(context, project, undefined, new Set(all).difference(closed)))
    if (item?.type !== 'spore' || !item.sources.some(({ session }) => closed.has(session))) yield item;
}

/** One row at a time, each after whatever it refers to. Naming an excluded project or session is asking for it. */
function* exportItems(
  context: ExchangeContext,
  { projectId, sessionId, includeExcluded }: ExportScope,
): Generator<Item | { type: 'excluded_project' }> {
  context.projects.review();
  const { state } = context.store;
  for (const { id, root } of projectId ? [settledProject(context, projectId)] : listProjectsAndPersonal(state)) {
    const isExcluded = context.gate.whyNotOut({ folder: root }) !== null;
    if (includeExcluded || sessionId || (projectId && isExcluded)) yield* projectItems(context, id, sessionId);
    else yield* isExcluded ? [{ type: 'excluded_project' } as const] : openItems(context, id);
  }
  if (projectId) return;
  yield* rows.exportedWithheld(state, WHOLE_SESSION);
}

export type Page = Omit<Output<'export'>, 'cursor'>;

interface ExportRequest extends ExportScope {
  format: 'jsonl' | 'markdown';
  version: string;
}

// A page is made in one go, so these bound how long a hook can wait.
const PAGE_CHARACTERS = 1_000_000;
const PAGE_ITEMS = 500;

// Escaped in the JSON: characters that a terminal would act on, or that some readers take for the end of a line.
const UNSAFE = /[\u007F-\u009F\u2028\u2029\u202A-\u202E\u2066-\u2069]/g;

function jsonLine(record: Exported): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(record).replace(UNSAFE, escaped)}\n`;
}

/** Yields each page but the last, which it returns. */
export function* exportPages(
  context: ExchangeContext,
  { format, version, ...scope }: ExportRequest,
): Generator<Page, Page> {
  const isJson = format === 'jsonl';
  const exported_at = toIso(context.clock.now());
  const written = emptyTally();
  let missing_attachments = 0;
  let excluded_projects = 0;
  let records = 0;
  let text = isJson
    ? jsonLine({ type: 'header', format: EXPORT_FORMAT, version: EXPORT_VERSION, hypha: version, exported_at })
    : `Exported from Hypha on ${exported_at.slice(0, 10)}.\n`;

  for (const item of exportItems(context, scope)) {
    if (item?.type === 'missing_attachment') missing_attachments++;
    else if (item?.type === 'excluded_project') excluded_projects++;
    else if (item) {
      text += isJson ? jsonLine(item) : markdownOf(item);
      countIn(written, item.type);
      if (++records % PAGE_ITEMS !== 0 && text.length < PAGE_CHARACTERS) continue;
      yield { text, written, missing_attachments, excluded_projects };
      text = '';
    }
  }
  return {
    text: isJson ? text + jsonLine({ type: 'end', records }) : text,
    written,
    missing_attachments,
    excluded_projects,
  };
}
