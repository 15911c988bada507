import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Content } from '../../../src-shared/export-format.ts';
import { unlessMissing } from '../../base/files.ts';
import { WHOLE_SESSION } from '../privacy/withholding.ts';
import { DELETED } from '../store/privacy/withheld.ts';
import { providersOfGrove } from '../store/projects/grove-limits.ts';
import { listProjects } from '../store/projects/projects.ts';
import type { Grove } from '../store/store.ts';
import * as rows from '../store/sync/export-rows.ts';
import { type ExchangeContext, settledProject } from './context.ts';

/** With neither key, everything. A session comes with its project's id. */
export interface ExportScope {
  projectId?: string;
  sessionId?: string;
}

/** Undefined is a row that has gone since it was listed. */
export type Item = Content | { type: 'missing_attachment' } | undefined;

// The daemon does other work between any two items, so the grove is asked for each time.
type FindGrove = () => Grove;

function* turnItems(
  grove: FindGrove,
  batchId: number,
  session: string,
  turn: number,
  calls: number[],
): Generator<Item> {
  const record = rows.exportedTurn(grove(), batchId, turn);
  yield record;
  // A batch that has just been merged into another leaves its calls behind.
  for (const id of calls) yield rows.exportedCall(grove(), id, record ? turn : null);
  yield* rows.exportedRemarks(grove(), session, batchId, turn);
  for (const { file_name, media_type } of rows.attachmentsOfBatch(grove(), batchId)) {
    const file = join(grove().attachments, file_name);
    const base64 = unlessMissing(() => readFileSync(file, 'base64'));
    yield base64 === null ? { type: 'missing_attachment' } : { type: 'attachment', session, turn, media_type, base64 };
  }
  const tasks = rows.tasksDoneWith(grove(), batchId);
  if (tasks.length > 0) yield { type: 'distilled', session, turn, tasks };
}

function* sessionItems(grove: FindGrove, id: string): Generator<Item> {
  const session = rows.exportedSession(grove(), id);
  const callsByBatch = rows.callsByBatch(grove(), id);
  yield session;
  let turn = 0;
  for (const [batchId, calls] of callsByBatch) {
    if (batchId !== null) yield* turnItems(grove, batchId, id, ++turn, calls);
    else {
      for (const callId of calls) yield rows.exportedCall(grove(), callId, null);
      yield* rows.exportedRemarks(grove(), id, null, null);
    }
  }
}

function* projectItems(context: ExchangeContext, project: string, sessionId?: string): Generator<Item> {
  const { store } = context;
  const grove: FindGrove = () => store.grove(settledProject(context, project).grove);
  const { name, root, remote, grove: groveName } = settledProject(context, project);
  const providers = providersOfGrove(store.state, groveName);
  yield { type: 'project', project, name, root: root || null, remote, grove: groveName, providers };

  for (const id of sessionId ? [sessionId] : rows.sessionsInOrder(grove(), project)) yield* sessionItems(grove, id);
  for (const id of rows.sporesInOrder(grove(), project, sessionId ?? null)) yield rows.exportedSpore(grove(), id);
  if (sessionId) return;
  yield* rows.exportedSkills(grove(), project);
  yield rows.exportedBlocks(grove(), project);
  // Last, so that a text which was forgotten and then saved again is not kept out by its own marker.
  yield* rows.exportedForgotten(grove(), project);
}

/** One row at a time, each after whatever it refers to. */
export function* exportItems(context: ExchangeContext, { projectId, sessionId }: ExportScope): Generator<Item> {
  if (projectId) return yield* projectItems(context, projectId, sessionId);
  const { state } = context.store;
  for (const { id } of listProjects(state)) yield* projectItems(context, id);
  yield* rows.exportedWithheld(state, { deleted: DELETED, disabled: WHOLE_SESSION });
}
