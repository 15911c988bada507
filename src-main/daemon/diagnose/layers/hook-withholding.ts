import { readSettingsInForce } from '../../../base/config/config.ts';
import type { Reason } from '../../privacy/reasons.ts';
import { isMemoryToolFolder } from '../../projects/memory-tools.ts';
import type { Examination, Finding, Surroundings } from '../examination.ts';
import { gateOf, whyNotStored } from '../kept-out.ts';
import { shellLine, sqlCommand, sqlText } from './evidence.ts';
import type { HookTrace } from './hook-trace.ts';

/** Finds what the user kept out on purpose. Only they may undo that, so no finding here has a remedy. */
export function withholdingFault(examination: Examination, trace: HookTrace): Finding | null {
  const { sessionId, folder } = examination.subject;
  if (folder && isMemoryToolFolder(folder)) return memoryToolFault(folder);
  const marked = sessionId ? markedFault(examination, sessionId, folder) : null;
  const excluded = exclusionFault(examination);
  // A rule that is in force is better evidence than what it has left behind.
  if (excluded && marked?.status === 'fail' && marked.cause === 'project_excluded') return excluded;
  return marked ?? disabledFault(examination, trace) ?? excluded ?? pauseFault(examination, trace);
}

export function markedFault(
  surroundings: Surroundings,
  sessionId: string,
  folder: string | null = null,
): Finding | null {
  const { paths } = surroundings;
  const reason = whyNotStored(surroundings, sessionId, folder);
  const markers = `SELECT marker FROM withheld WHERE session_id = ${sqlText(sessionId)}`;
  const fail = (cause: string, summary: string, fix: string, sql = markers): Finding => ({
    status: 'fail',
    cause,
    summary,
    evidence: [`${paths.stateDb} records that choice`],
    command: sqlCommand(paths.stateDb, sql),
    fix,
  });
  const findings: Partial<Record<Reason, Finding>> = {
    deleted: fail(
      'session_deleted',
      'This session was deleted from Hypha, so it stays out.',
      'Start a new session.',
      `SELECT * FROM tombstones WHERE id = ${sqlText(sessionId)}`,
    ),
    disabled: fail(
      'capture_disabled',
      'This session ran with HYPHA_DISABLE=1, so it stays out.',
      'Unset HYPHA_DISABLE, then start a new session.',
    ),
    excluded: fail(
      'project_excluded',
      'This session ran in a folder that was excluded from capture.',
      `Lift the rule under [projects] in ${paths.config}. What was said meanwhile stays out.`,
    ),
    left_out: fail(
      'left_out',
      "Left out by you: this session's project was not ticked for import.",
      'Nothing is wrong. To bring it in after all, tick the project on the Import page, or run `hypha import`.',
      'SELECT * FROM left_out_projects',
    ),
  };
  return (reason && findings[reason]) ?? null;
}

function memoryToolFault(folder: string): Finding {
  return {
    status: 'fail',
    cause: 'memory_tool',
    summary: 'Another memory tool ran this session for itself, so it stays out.',
    evidence: [`claude-mem's observer works in ${folder}`],
    command: shellLine`ls -d ${folder}`,
    fix: 'Nothing is wrong. Your own sessions are captured as usual.',
  };
}

function disabledFault({ env, paths }: Examination, { spooled, fired }: HookTrace): Finding | null {
  const flagged = spooled.find(({ flags }) => flags.includes('d'));
  if (!flagged && (fired || env.HYPHA_DISABLE !== '1')) return null;
  return {
    status: 'fail',
    cause: 'capture_disabled',
    summary: 'HYPHA_DISABLE=1 turns capture off for the agents that are started with it.',
    evidence: [flagged ? `${flagged.name} in the spool bears the flag "d"` : 'HYPHA_DISABLE is 1 in this environment'],
    command: flagged ? shellLine`ls ${paths.spool}` : 'printenv HYPHA_DISABLE',
    fix: 'Unset HYPHA_DISABLE, then start a new session.',
  };
}

function exclusionFault(examination: Examination): Finding | null {
  const { paths, subject } = examination;
  if (!subject.folder || !gateOf(examination).whyNotIn({ folder: subject.folder })) return null;
  const { projects } = readSettingsInForce(paths.config);
  return {
    status: 'fail',
    cause: 'project_excluded',
    summary: `${subject.folder} is excluded from capture.`,
    evidence: [
      paths.config,
      ...(projects.opt_in ? ['projects.opt_in is on, so only folders with a rule are captured'] : []),
      ...projects.rules.filter((rule) => rule.exclude).map((rule) => `A rule excludes ${rule.path}`),
    ],
    command: shellLine`grep -nE 'opt_in|path|exclude' ${paths.config}`,
    fix: `Include the folder on the Projects page, or change [projects] in ${paths.config}.`,
  };
}

function pauseFault(examination: Examination, { logged, buffered }: HookTrace): Finding | null {
  const { pauses } = gateOf(examination);
  const withheldAt = !buffered && logged.findLast(({ kind }) => kind === 'hooks.withheld')?.time;
  const pause = pauses.findLast(({ started_at, ended_at }) => !ended_at || (withheldAt && started_at <= withheldAt));
  if (!pause) return null;
  const { started_at, ended_at } = pause;
  return {
    status: 'fail',
    cause: ended_at ? 'capture_was_paused' : 'capture_paused',
    summary: ended_at ? 'This session ran while capture was paused.' : 'Capture is paused.',
    evidence: [ended_at ? `Paused from ${started_at} to ${ended_at}` : `Paused since ${started_at}`],
    command: sqlCommand(examination.paths.stateDb, 'SELECT * FROM pauses'),
    fix: `${ended_at ? 'Its next turn will be captured' : 'Run `hypha resume`'}. What was said during a pause stays out.`,
  };
}
