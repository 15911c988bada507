import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ensureFolder, readTextIfExists, writeFileAtomic } from '../../base/files.ts';
import type { Install } from '../../base/install.ts';
import type { Environment, Paths } from '../../base/paths.ts';
import { CLI_LAUNCHERS } from './cli-launcher.ts';
import { scriptCall, usesPowerShell } from './hook-lines.ts';
import { updatePin } from './runtime-pin.ts';

const EXECUTABLE = 0o700;

// A plugin starts this on Windows, where a script cannot be started by its path.
const HOOK_BATCH_FILE = `@echo off
setlocal
set "HYPHA_HOOK=%~dp0hook.ps1"
"%SystemRoot%\\System32\\WindowsPowerShell\\v1.0\\powershell.exe" -NoProfile -NonInteractive -Command "try { ${scriptCall('$env:HYPHA_HOOK')} %1 %2 } catch {}"
exit /b 0
`.replaceAll('\n', '\r\n');

/** The text of the script that this system's hook lines run. */
export function hookScript(install: Install): string {
  return readAsset(install, usesPowerShell({ install }) ? 'hook.ps1' : 'hook.sh');
}

export function readAsset(install: Install, name: string): string {
  return readFileSync(join(install.root, 'assets', name), 'utf8');
}

export function writeLaunchers({ paths, env, install }: { paths: Paths; env: Environment; install: Install }): void {
  const launchers = {
    // On Windows it still spools for a line that Git Bash runs, until the agent is connected again.
    hook: readAsset(install, 'hook.sh'),
    ...(usesPowerShell({ install }) && { 'hook.ps1': hookScript(install), 'hook.cmd': HOOK_BATCH_FILE }),
    ...CLI_LAUNCHERS,
  };
  // The hook does not create its spool, and an agent may run it before any daemon has started.
  ensureFolder(paths.spool);
  for (const [name, script] of Object.entries(launchers)) {
    const path = join(paths.launchers, name);
    if (readTextIfExists(path) !== script || !hasMode(path, EXECUTABLE)) writeFileAtomic(path, script, EXECUTABLE);
  }
  updatePin(paths, install, env);
}

function hasMode(path: string, mode: number): boolean {
  return process.platform === 'win32' || (statSync(path).mode & 0o777) === mode;
}
