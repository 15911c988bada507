import { existsSync } from 'node:fs';
import { quoted, quotedForPowerShell } from '../../../base/shell-quote.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { Projects } from '../../projects/directory.ts';
import { folderHere } from '../../projects/locate.ts';
import type { SessionHead } from '../../store/memory/digests.ts';

const PLAIN_WORD = /^[\w./:=-]+$/;
const WINDOWS_FOLDER = /^(?:[A-Za-z]:[\\/]|\\\\)/;

const forPosix = (word: string): string => (PLAIN_WORD.test(word) ? word : quoted(word));
const forPowerShell = (word: string): string => (PLAIN_WORD.test(word) ? word : quotedForPowerShell(word));

/**
 * The folder in which a session began, on this machine. For a session from another machine, or from a worktree that
 * has gone, that is the same place in its project's folder. Null when the project has none here.
 */
export function localFolder(projects: Projects, session: SessionHead): string | null {
  const { cwd, root, project_id } = session;
  if (cwd && existsSync(cwd) && projects.find(cwd)?.id === project_id) return cwd;
  return [folderHere(root, session), root].find((folder) => folder && existsSync(folder)) ?? null;
}

/** A line for the user's shell. Agents look for a session under the folder in which it began, so it goes there. */
export function resumeCommand(
  session: Pick<SessionHead, 'id' | 'agent' | 'cwd'> & { machine?: string | null },
): string | null {
  const { id, agent, cwd, machine } = session;
  // Sync does not bring the agent's own transcript, from which it resumes.
  if (machine) return null;
  // No quoting keeps such an id from being read as an option.
  const words = id.startsWith('-') ? undefined : AGENTS[agent].resumeCommand?.(id);
  if (!words) return null;
  if (cwd && WINDOWS_FOLDER.test(cwd)) {
    return `Set-Location -LiteralPath ${forPowerShell(cwd)}; if ($?) { ${words.map(forPowerShell).join(' ')} }`;
  }
  const command = words.map(forPosix).join(' ');
  return cwd ? `cd ${forPosix(cwd)} && ${command}` : command;
}
