import { errorMessage } from '../../../../src-shared/errors.ts';
import { decodeText } from '../../../base/text.ts';
import type { EntryContent, Fingerprint } from '../../store/watcher/canopy.ts';
import { type Outline, outlineOf } from '../parse/outline.ts';
import { type Disk, openDisk, stampOf } from './disk.ts';

export interface FileQuery {
  path: string;
  indexed: Fingerprint | undefined;
}

/** How a file on disk compares with its entry. */
export interface Check {
  path: string;
  differs: boolean;
  exists: boolean;
  stamp: string | null;
  modifiedAt: number;
}

export type Reading = { path: string } & (
  | { outcome: 'gone' }
  | { outcome: 'same'; stamp: string | null }
  | { outcome: 'changed'; content: EntryContent; outline: Omit<Outline, 'language' | 'shapeHash' | 'unparsed'> }
  | { outcome: 'failed'; error: string }
);

// As far as git looks for a NUL.
const SNIFFED_BYTES = 8000;

async function checkFile(disk: Disk, { path, indexed }: FileQuery): Promise<Check> {
  const stats = disk.stat(path);
  if (!stats) return { path, differs: indexed !== undefined, exists: false, stamp: null, modifiedAt: Date.now() };
  const found = { path, exists: true, stamp: stampOf(stats), modifiedAt: stats.mtimeMs };
  if (indexed?.stamp === found.stamp) return { ...found, differs: false };
  if (indexed?.size !== stats.size) return { ...found, differs: true };
  const content = await disk.read(path);
  return content?.hash === indexed.hash
    ? { ...found, differs: false, stamp: content.stamp }
    : { ...found, differs: true };
}

async function readFile(disk: Disk, { path, indexed }: FileQuery): Promise<Reading> {
  const file = await disk.read(path);
  if (!file) return { path, outcome: 'gone' };
  const { bytes, ...fingerprint } = file;
  if (file.hash === indexed?.hash) return { path, outcome: 'same', stamp: file.stamp };
  if (!bytes || bytes.subarray(0, SNIFFED_BYTES).includes(0)) {
    const content = {
      ...fingerprint,
      shapeHash: file.hash,
      language: null,
      unparsed: bytes ? 'binary' : 'huge',
    } as const;
    return { path, outcome: 'changed', content, outline: { symbols: [], imports: [] } };
  }
  const { language, shapeHash, unparsed = null, ...outline } = await outlineOf(path, decodeText(bytes));
  return { path, outcome: 'changed', content: { ...fingerprint, shapeHash, language, unparsed }, outline };
}

/** Hashes a file only when its stat cannot tell. One that cannot be checked differs, so that reading it says why. */
export async function checkFiles({ root, files }: { root: string; files: FileQuery[] }): Promise<Check[]> {
  const disk = openDisk(root);
  const checks: Check[] = [];
  for (const file of files) {
    // An indexed file behind a folder that has been locked must not pass for one that is there and ignored.
    const unknown = (): Check => ({
      path: file.path,
      differs: true,
      exists: !file.indexed,
      stamp: 'unknown',
      modifiedAt: 0,
    });
    checks.push(await checkFile(disk, file).catch(unknown));
  }
  return checks;
}

export async function readFiles({ root, files }: { root: string; files: FileQuery[] }): Promise<Reading[]> {
  const disk = openDisk(root);
  const readings: Reading[] = [];
  for (const file of files) {
    const failure = (error: unknown): Reading => ({ path: file.path, outcome: 'failed', error: errorMessage(error) });
    readings.push(await readFile(disk, file).catch(failure));
  }
  return readings;
}
