// The format of the `apply_patch` tool, which several agents offer.
import type { CallDescription } from './agent.ts';

const FILE_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const MOVE_HEADER = /^\*\*\* Move to: .+$/gm;
const PATCH_MARKER = /^\*\*\* (?:Begin Patch|End Patch|End of File)/;

export function touching(paths: string[]): Pick<CallDescription, 'filePath' | 'filePaths'> {
  const files = [...new Set(paths)];
  return { filePath: files[0], ...(files.length > 1 && { filePaths: files }) };
}

/** A file that is moved counts under both of its names. */
export function filesOfPatch(patch: string): string[] {
  return Array.from(patch.matchAll(FILE_HEADER), ([, path = '']) => path.trim());
}

export function describePatch(patch: string): CallDescription {
  // The summary pairs a hook's call with the transcript's, so it names a moved file once.
  const summary = filesOfPatch(patch.replace(MOVE_HEADER, '')).join(', ');
  return { action: 'edit', summary, ...touching(filesOfPatch(patch)) };
}

/** A patch may change many files, so each file's header stays, as a hunk's heading. */
export function diffOfPatch(patch: string): string | null {
  const lines = patch
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !PATCH_MARKER.test(line))
    .map((line) => line.replace(/^\*\*\* /, '@@ ') || ' ')
    .filter((line) => /^(?:[-+ ]|@@)/.test(line));
  return filesOfPatch(patch).length > 0 ? lines.join('\n') : null;
}
