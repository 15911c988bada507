import { AGENT_LABELS } from '../../../../src-shared/agents.ts';
import { toIso } from '../../../base/clock.ts';
import { hookLauncher } from '../../agents/launchers.ts';
import { bufferFile } from '../../capture/hooks/buffer.ts';
import type { Check } from '../examination.ts';
import { shellLine } from './hook-files.ts';
import { launcherFault, pinFault } from './hook-launchers.ts';
import { examineSettings } from './hook-settings.ts';
import { silenceFault } from './hook-silence.ts';
import { traceHooks } from './hook-trace.ts';
import { withholdingFault } from './hook-withholding.ts';

/** A broken set-up fails even for a session whose hooks have fired, since its next turn would be lost. */
export const checkHook: Check = (examination) => {
  const { paths, subject } = examination;
  const trace = traceHooks(examination);
  const settings = examineSettings(examination, trace.fired);
  const fault =
    withholdingFault(examination, trace) ??
    settings.fault ??
    launcherFault(examination, trace.fired) ??
    pinFault(examination) ??
    silenceFault(examination, trace);
  if (fault) return fault;

  const label = AGENT_LABELS[subject.agent];
  const setUp = [...settings.files.map((file) => `Hooks are in ${file}`), `${hookLauncher(paths)} can be run`];
  if (!subject.sessionId) {
    return {
      status: 'not_applicable',
      summary: `${label} is connected and its hook is ready, but it has not run ${subject.folder ? `in ${subject.folder} since it was connected` : 'lately'}.`,
      evidence: setUp,
      command: shellLine`grep -n launchers ${settings.files}`,
    };
  }
  const buffer = bufferFile(paths, subject.sessionId);
  return {
    status: 'pass',
    summary: trace.fired
      ? `${label} ran Hypha's hook in this session.`
      : `The hook has been mended, and the turns that it missed are stored. Restart ${label} if it is still running.`,
    evidence: [
      ...setUp,
      ...(trace.lastAt ? [`The latest hook ran at ${toIso(trace.lastAt)}`] : []),
      ...(trace.buffered ? [`Its events are in ${buffer}`] : []),
      ...(trace.spooled.length > 0 ? [`Events of it in ${paths.spool}: ${trace.spooled.length}`] : []),
    ],
    command: shellLine`grep -rlF -- ${subject.sessionId} ${[paths.buffers, paths.spool, paths.logs]}`,
  };
};
