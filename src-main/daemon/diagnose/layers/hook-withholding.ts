import { readSettingsInForce } from '../../../base/config/config.ts';
import { userHome } from '../../../base/paths.ts';
import { ONLY_EXCLUDED, WHOLE_SESSION } from '../../privacy/withholding.ts';
import { namesOf } from '../../projects/directory.ts';
import { compileRules } from '../../projects/rules.ts';
import { inspectIfSound } from '../../store/capture/inspect.ts';
import { listMarkers, listPauses } from '../../store/privacy/withheld.ts';
import { isDeleted } from '../../store/projects/projects.ts';
import type { Examination, Finding, Surroundings } from '../examination.ts';
import { locateFolder } from '../project-folder.ts';
import { shellLine, sqlCommand, sqlText } from './evidence.ts';
import type { HookTrace } from './hook-trace.ts';

/** Finds what the user kept out on purpose. Only they may undo that, so no finding here has a remedy. */
export function withholdingFault(examination: Examination, trace: HookTrace): Finding | null {
  const { paths, subject } = examination;
  return (
    (subject.sessionId ? markedFault(examination, subject.sessionId) : null) ??
    disabledFault(examination, trace) ??
    exclusionFault(examination) ??
    pauseFault(paths, trace)
  );
}

export function markedFault({ paths }: Surroundings, sessionId: string): Finding | null {
  const markers = inspectIfSound(paths.stateDb, (state) => listMarkers(state, sessionId)) ?? [];
  const deleted = inspectIfSound(paths.stateDb, (state) => isDeleted(state, sessionId));
  const sql = deleted
    ? `SELECT * FROM tombstones WHERE id = ${sqlText(sessionId)}`
    : `SELECT marker FROM withheld WHERE session_id = ${sqlText(sessionId)}`;
  const fail = (cause: string, summary: string, fix: string): Finding => ({
    status: 'fail',
    cause,
    summary,
    evidence: [`${paths.stateDb} marks the session as withheld`],
    command: sqlCommand(paths.stateDb, sql),
    fix,
  });
  if (deleted) {
    return fail('session_deleted', 'This session was deleted from Hypha, so it stays out.', 'Start a new session.');
  }
  if (markers.includes(WHOLE_SESSION)) {
    const fix = 'Unset HYPHA_DISABLE, then start a new session.';
    return fail('capture_disabled', 'This session ran with HYPHA_DISABLE=1, so it stays out.', fix);
  }
  if (!markers.includes(ONLY_EXCLUDED)) return null;
  const fix = `Lift the rule under [projects] in ${paths.config}. What was said meanwhile stays out.`;
  return fail('project_excluded', 'This session ran in a folder that was excluded from capture.', fix);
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
  const { paths, env, subject } = examination;
  if (!subject.folder) return null;
  const { projects } = readSettingsInForce(paths.config);
  const names = namesOf(subject.folder, locateFolder(examination, subject.folder));
  if (!compileRules(projects, userHome(env)).excludes(names)) return null;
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

function pauseFault(paths: Examination['paths'], { logged, buffered }: HookTrace): Finding | null {
  const pauses = inspectIfSound(paths.stateDb, listPauses) ?? [];
  const withheldAt = !buffered && logged.findLast(({ kind }) => kind === 'hooks.withheld')?.time;
  const pause = pauses.findLast(({ started_at, ended_at }) => !ended_at || (withheldAt && started_at <= withheldAt));
  if (!pause) return null;
  const { started_at, ended_at } = pause;
  return {
    status: 'fail',
    cause: ended_at ? 'capture_was_paused' : 'capture_paused',
    summary: ended_at ? 'This session ran while capture was paused.' : 'Capture is paused.',
    evidence: [ended_at ? `Paused from ${started_at} to ${ended_at}` : `Paused since ${started_at}`],
    command: sqlCommand(paths.stateDb, 'SELECT * FROM pauses'),
    fix: `${ended_at ? 'Its next turn will be captured' : 'Run `hypha resume`'}. What was said during a pause stays out.`,
  };
}
