import { toIso } from '../../../base/clock.ts';
import { errorCode } from '../../../base/files.ts';
import type { TranscriptSession } from '../../agents/agent.ts';
import { AGENTS } from '../../agents/agents.ts';
import { POSITIONAL_KEY_PREFIXES } from '../../agents/facts.ts';
import type { CleanFact } from '../../privacy/clean-facts.ts';
import { createPurgeFilter } from '../../privacy/purge-filter.ts';
import { PRIVATE } from '../../privacy/redaction/private-passages.ts';
import type { Withholding } from '../../privacy/withholding.ts';
import type { Projects } from '../../projects/directory.ts';
import type { Registry } from '../../projects/routing.ts';
import { type AttachmentFile, addAttachment, batchByKey, reopenAnswers } from '../../store/capture/batches.ts';
import * as sessions from '../../store/capture/sessions.ts';
import {
  dropMinedCall,
  dropMinedTurn,
  isHeldByAnother,
  positionByTime,
  releasePromptKeys,
  saveTranscriptCursor,
  transcriptCursor,
} from '../../store/capture/transcripts.ts';
import { listPurgedStrings, type PurgedString } from '../../store/privacy/purges.ts';
import type { Grove } from '../../store/store.ts';
import { purgedFromGrove } from '../grove-purges.ts';
import type { CaptureContext } from '../jobs.ts';
import {
  isFromEditor,
  takeOverFromEditor,
  transcriptTurns,
  type UnmatchedTurns,
  withoutTranscriptTurns,
} from '../record/editor-store.ts';
import { recordFact } from '../record/facts.ts';
import { renumber } from '../record/prompts.ts';
import type { Known, Recording } from '../record/recording.ts';
import { ensureSession } from '../record/session.ts';
import { retitle } from '../record/titles.ts';
import type { ForkGuard } from './forks.ts';
import type { GroupCommit } from './group-commit.ts';
import type { ReadPage, Transcript } from './reader.ts';
import type { TranscriptAlerts } from './transcript-alerts.ts';

/** How a session is coming in, and what is known of it before its rows are read. */
export interface Arrival extends Pick<TranscriptSession, 'cwd' | 'remote'> {
  source: sessions.SessionSource;
  /** Its main transcript, if that is among the files. */
  mainPath?: string;
  startedAt?: string;
  /** The user has asked for it, by an import. */
  asked?: boolean;
}

/**
 * Returns how many facts added something. A session is made only by a page that has something to store. A page that
 * is written after `onQueued` is stored after this one.
 */
type PageWriter = (transcript: Transcript, read: ReadPage, arrival: Arrival, onQueued?: () => void) => Promise<number>;

export interface MiningParts {
  projects: Projects;
  registry: Registry;
  withholding: Withholding;
  forks: ForkGuard;
  reports: TranscriptAlerts;
}

type Attachments = Map<string, AttachmentFile[]>;

/** Facts that follow a prompt are skipped without it, and would leave an empty session. */
function standsAlone(fact: CleanFact): boolean {
  if (fact.kind === 'result' || fact.kind === 'rewind' || fact.kind === 'title') return false;
  return !('promptKey' in fact && fact.promptKey);
}

/** The agent's account of the session so far, which may repeat what is kept out. */
function isSummary(fact: CleanFact): boolean {
  return fact.kind === 'title' || (fact.kind === 'remark' && fact.remark === 'compaction');
}

/** What the user types on refusing a call, or in answer to a question, is in the call's result. */
function hadPrivatePassage(fact: CleanFact): boolean {
  if (fact.kind === 'prompt') return fact.text.includes(PRIVATE);
  return 'result' in fact && fact.result?.output.includes(PRIVATE) === true;
}

/** A prompt that a fork has copied stays with the first session to hold it. */
function isCopy(grove: Grove, sessionId: string, fact: CleanFact): boolean {
  return fact.kind === 'prompt' && fact.copiedByForks === true && isHeldByAnother(grove, sessionId, fact.key);
}

export function createPageWriter(context: CaptureContext, parts: MiningParts, commits: GroupCommit): PageWriter {
  const { store, jobs, gate } = context;
  const { projects, registry, withholding, forks, reports } = parts;
  /** Transcripts of which something was kept out. The cursor says so too, but is not saved until the session has something to store. */
  const partlyWithheld = new WeakSet<Transcript>();
  /** Transcripts in which a new turn may stand anywhere: they were rewritten, or fill the gaps of another. */
  const unordered = new WeakSet<Transcript>();
  const unmatchedTurns = new WeakMap<Transcript, UnmatchedTurns>();

  function storedRow(sessionId: string): sessions.SessionRow | undefined {
    return registry.withSession(sessionId, (grove) => sessions.sessionRow(grove, sessionId));
  }

  async function saveAttachments(
    transcript: Transcript,
    facts: CleanFact[],
    folder: string,
    purgedHere: PurgedString[],
  ): Promise<Attachments> {
    const byPromptKey: Attachments = new Map();
    for (const fact of facts) {
      if (fact.kind !== 'prompt' || !fact.key || !fact.attachments?.length) continue;
      const files: AttachmentFile[] = [];
      for (const attachment of fact.attachments) {
        try {
          const request = {
            attachment,
            transcriptPath: transcript.path,
            folder,
            purged: [...listPurgedStrings(store.state), ...purgedHere],
          };
          const saved = await jobs.run('saveAttachment', request);
          files.push({ mediaType: attachment.mediaType, ...saved });
        } catch (error) {
          if (errorCode(error) !== 'invalid_input') throw error;
          reports.damaged(transcript, 'A damaged attachment was');
        }
      }
      byPromptKey.set(fact.key, files);
    }
    return byPromptKey;
  }

  /** The facts to record of a stored session, which may have come from an editor's store and a transcript alike. */
  function reconciled(grove: Grove, transcript: Transcript, facts: CleanFact[]): CleanFact[] {
    const session = { grove, sessionId: transcript.sessionId };
    if (!facts.some(isFromEditor)) {
      takeOverFromEditor(session, facts);
      return facts;
    }
    const unmatched = unmatchedTurns.get(transcript) ?? transcriptTurns(session);
    if (unmatched.size === 0) return facts;
    unmatchedTurns.set(transcript, unmatched);
    unordered.add(transcript);
    return withoutTranscriptTurns(session, facts, unmatched);
  }

  function record(
    grove: Grove,
    transcript: Transcript,
    facts: CleanFact[],
    attachments: Attachments,
    isNew: boolean,
  ): CleanFact[] {
    const { sessionId, agent, modifiedMs } = transcript;
    const at = toIso(modifiedMs);
    const known: Known = { batchIds: new Map(), callKeys: isNew ? new Set() : undefined };
    const recording: Recording = {
      grove,
      sessionId,
      agent: AGENTS[agent],
      source: 'transcript',
      deliveryId: '',
      at,
      known,
    };
    const added = facts.filter((fact) => recordFact(recording, fact));
    for (const [key, files] of attachments) {
      const batch = batchByKey(grove, sessionId, 'transcript_key', key);
      if (batch) for (const file of files) addAttachment(grove, batch.id, file);
    }
    return added;
  }

  /** A release that took no notice of a change of folder may have stored what was said in an excluded one. */
  function dropStored(sessionId: string, facts: CleanFact[]): void {
    registry.withSession(sessionId, (grove) =>
      grove.transaction(() => {
        for (const { kind, key } of facts.filter((fact) => fact.kind === 'prompt' || fact.kind === 'call'))
          if (key) (kind === 'prompt' ? dropMinedTurn : dropMinedCall)(grove, sessionId, key);
        renumber({ grove, sessionId });
        retitle({ grove, sessionId });
      }),
    );
  }

  /** The page's facts that the gate lets in. */
  function admitted({ sessionId, agent }: Transcript, facts: CleanFact[], arrival: Arrival): CleanFact[] {
    const { cwd: folder, asked } = arrival;
    const { root } = registry.projectOf(sessionId) ?? projects.preview(arrival);
    const startedAt = arrival.startedAt ?? storedRow(sessionId)?.started_at;
    const byReason = gate.admit({ sessionId, agent, folder, root, startedAt, asked }, facts);
    const strayed = byReason.get('excluded')?.filter(gate.happenedWhileExcluded) ?? [];
    if (strayed.length > 0) dropStored(sessionId, strayed);
    return byReason.get(null) ?? [];
  }

  return async (transcript, { page, cursor }, { source, mainPath, ...known }, onQueued) => {
    const { sessionId, agent } = transcript;
    const place = { cwd: known.cwd ?? page.session.cwd, remote: known.remote ?? page.session.remote };
    const purgedHere = purgedFromGrove(context, { sessionId, ...place });
    const groveFilter = createPurgeFilter(purgedHere);
    const withoutPurged = <Value>(value: Value): Value => groveFilter.value(withholding.withoutPurged(value));
    const facts = admitted(transcript, withoutPurged(page.facts), { ...known, ...place, source });
    if (facts.length < page.facts.length || facts.some(hadPrivatePassage)) partlyWithheld.add(transcript);
    const isStored = storedRow(sessionId) !== undefined;
    function keepOut(): number {
      forks.withhold(sessionId, facts);
      return 0;
    }
    if (!isStored && !facts.some(standsAlone)) return 0;
    if (isStored ? gate.whyNotIn({ sessionId }) : projects.preview(place).excluded) return keepOut();

    const groveName = (): string => registry.route(sessionId, place.cwd, place.remote).grove;
    const folder = store.withGrove(groveName(), (grove) => grove.attachments);
    const attachments = await saveAttachments(transcript, facts, folder, purgedHere);
    // The user may have excluded the session while its attachments were saved.
    if (attachments.size > 0 && gate.whyNotIn({ sessionId })) return keepOut();

    function write(grove: Grove): number {
      if (gate.whyNotIn({ sessionId })) return 0;
      const isNew = !sessions.sessionRow(grove, sessionId);
      const before = transcriptCursor(grove, sessionId, transcript.path);
      const withheld = partlyWithheld.has(transcript) || before?.partly_withheld === 1;
      const own = facts.filter((fact) => !isCopy(grove, sessionId, fact) && !(withheld && isSummary(fact)));
      if (isNew && !own.some(standsAlone)) return 0;
      // What follows a copied prompt has the parent's times, so the last fact is the likeliest to be its own.
      const at = own.findLast((fact) => fact.at)?.at ?? toIso(transcript.modifiedMs);
      const row = ensureSession(context, grove, { sessionId, agent, ...place, at });
      if (isNew) sessions.setSource(grove, sessionId, source);
      if (mainPath && !row.transcript_path) sessions.setTranscriptPath(grove, sessionId, mainPath);
      // Hooks see the branch for themselves. For history, the one that is checked out today says nothing.
      const knowsBranch = isNew || !row.branch || (mainPath && source !== 'hooks');
      if (page.session.branch && knowsBranch) sessions.setBranch(grove, sessionId, page.session.branch);

      if (mainPath && before && before.version < cursor.version) reopenAnswers(grove, sessionId);
      if (mainPath && page.first && before?.version === cursor.version && before.offset > 0) {
        unordered.add(transcript);
        releasePromptKeys(grove, sessionId, POSITIONAL_KEY_PREFIXES);
      }
      const added = record(grove, transcript, isNew ? own : reconciled(grove, transcript, own), attachments, isNew);
      if (unordered.has(transcript) && added.some(({ kind }) => kind === 'prompt')) {
        positionByTime(grove, sessionId);
        renumber({ grove, sessionId });
      }
      retitle({ grove, sessionId });
      const times = added.flatMap((fact) => (fact.kind === 'call' ? [fact.at, fact.resultAt] : [fact.at]));
      const [first, ...later] = times.filter((time) => time !== undefined).sort();
      if (first) sessions.widenSession(grove, sessionId, first, later.at(-1) ?? first);
      if (source === 'imported') sessions.endImportedSession(grove, sessionId);
      if (sessions.isCompleted(grove, sessionId)) sessions.completeBatches(grove, sessionId);
      const state = withoutPurged(cursor.parser_state);
      saveTranscriptCursor(grove, { ...cursor, parser_state: state, partly_withheld: withheld ? 1 : 0 });
      return added.length;
    }
    // Rows and cursor move together, so a kill loses nothing and repeats nothing.
    const committed = commits.add({ grove: groveName(), bytes: page.bytes, work: write });
    onQueued?.();
    return committed;
  };
}
