import { statSync } from 'node:fs';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { AGENTS } from '../../agents/agents.ts';
import type { Fact } from '../../agents/facts.ts';
import { markOf } from '../../capture/transcripts/file-mark.ts';
import { readTranscriptPage, type TranscriptPage } from '../../capture/transcripts/page.ts';
import { startingCursor } from '../../capture/transcripts/reader.ts';
import { cleanFact, isEcho } from '../../privacy/clean-facts.ts';
import { type BatchOutline, callKeys, inspectIfSound, outlineBatches } from '../../store/capture/inspect.ts';
import { isHeldByAnother, type TranscriptCursor, transcriptCursor } from '../../store/capture/transcripts.ts';
import type { Examination } from '../examination.ts';
import { gateOf } from '../kept-out.ts';
import { permits } from './evidence.ts';
import type { SessionRecord } from './session-record.ts';

/** What a transcript has and the database lacks, leaving out what is withheld or a fork's copy. */
interface Unmined {
  prompts: number;
  answers: number;
  calls: number;
  attachments: number;
  /** About the whole file, be it stored or not. */
  seen: { prompts: number; unreadRows: number; conversed: boolean };
}

// A file up to this size is read whole: that is quick, and also finds calls and images that were lost after mining.
const READ_WHOLE_BYTES = 16_000_000;

export const isReadableFile = (path: string): boolean => permits(path, 'read') && statSync(path).isFile();

/** Tells whether a fact that is not stored was left out on purpose. */
function leftOutOnPurpose(
  examination: Examination,
  { id, file, project, row }: SessionRecord,
): (fact: Fact) => boolean {
  const { agent, folder } = examination.subject;
  const gate = gateOf(examination);
  const origin = { sessionId: id, folder: folder ?? undefined };
  const isAllOut = gate.whyNotIn(origin) !== null;

  return (fact) => {
    if (isAllOut || isEcho(fact)) return true;
    // Only a prompt is recognised by its words, so only a prompt is worth redacting.
    const clean = cleanFact(AGENTS[agent], fact.kind === 'call' ? { ...fact, input: null, result: undefined } : fact);
    if (gate.whyNotIn({ ...origin, agent, root: project?.root, startedAt: row?.started_at, fact: clean })) return true;
    if (fact.kind !== 'prompt' || !fact.copiedByForks) return false;
    return inspectIfSound(file, (db) => isHeldByAnother(db, id, fact.key)) === true;
  };
}

/** A large file is read from its saved cursor, unless prompts from before that are missing. */
function startOf(
  { subject }: Examination,
  { id, file }: SessionRecord,
  path: string,
  mined: number,
): TranscriptCursor | null {
  const mark = markOf(path);
  if (!mark || mark.bytes <= READ_WHOLE_BYTES) return null;
  const saved = inspectIfSound(file, (db) => transcriptCursor(db, id, path));
  return saved && saved.prompts <= mined
    ? startingCursor({ ...mark, agent: subject.agent, sessionId: id, path }, saved)
    : null;
}

/** Reads a page at a time and keeps only counts, so that a huge file neither fills memory nor holds up hooks. */
export async function compareTranscript(
  examination: Examination,
  record: SessionRecord,
  path: string,
): Promise<Unmined> {
  const { id, file } = record;
  const outlines = inspectIfSound(file, (db) => outlineBatches(db, id)) ?? [];
  const batches = new Map<string | undefined, BatchOutline>(
    outlines.flatMap((batch) => (batch.transcript_key ? [[batch.transcript_key, batch]] : [])),
  );
  const calls = new Set<string | undefined>(inspectIfSound(file, (db) => callKeys(db, id)));
  const isLeftOut = leftOutOnPurpose(examination, record);
  const from = startOf(examination, record, path, batches.size);
  const seen = { prompts: from?.prompts ?? 0, unreadRows: 0, conversed: false };
  const missing = { prompts: new Set<string | undefined>(), answers: new Set<string>(), calls: 0, attachments: 0 };

  function take(fact: Fact): void {
    if (fact.kind === 'result') return;
    if (fact.kind === 'prompt') {
      seen.prompts++;
      const batch = batches.get(fact.key);
      if (!batch && isLeftOut(fact)) return;
      if (!batch) missing.prompts.add(fact.key);
      // Two copies of one image are one row, so only none at all is sure to be a loss.
      if (!batch?.attachments) missing.attachments += fact.attachments?.length ?? 0;
      return;
    }
    const { promptKey } = fact;
    const batch = batches.get(promptKey);
    if (promptKey && !batch && !missing.prompts.has(promptKey)) return;
    if (fact.kind === 'call' && !calls.has(fact.key) && !isLeftOut(fact)) missing.calls++;
    if (fact.kind === 'answer' && promptKey && fact.final && !batch?.response_source && !isLeftOut(fact))
      missing.answers.add(promptKey);
  }

  let at: Pick<TranscriptPage, 'offset' | 'checksum' | 'state' | 'more'> = {
    checksum: from?.checksum ?? null,
    offset: from?.offset ?? 0,
    state: JSON.parse(from?.parser_state ?? 'null'),
    more: true,
  };
  while (at.more) {
    const page = readTranscriptPage({
      agent: examination.subject.agent,
      sessionId: id,
      path,
      offset: at.offset,
      checksum: at.checksum,
      state: at.state,
    });
    page.facts.forEach(take);
    seen.unreadRows += page.unknownRows + page.damagedLines;
    seen.conversed ||= page.session.conversed === true;
    at = page;
    await yieldToEvents();
  }
  return { ...missing, prompts: missing.prompts.size, answers: missing.answers.size, seen };
}
