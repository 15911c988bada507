import { decodeText } from '../../../base/text.ts';
import type { Place, Shaped } from '../../store/watcher/anchors.ts';
import { type Disk, openDisk, stampOf } from '../index/disk.ts';
import { outlineOf } from '../parse/outline.ts';
import { sketchOf, symbolAt } from './code-identity.ts';

/** A file or a symbol, as it is on the disk. */
export interface Sighting extends Shaped {
  sketch: number[];
  stamp: string;
  hash: string;
  /** When its file was last written or renamed. */
  changedAt: number;
  seenAt: number;
}

// A file's times can lag this far behind the clock.
const CLOCK_STEP_MS = 20;

async function surveyFile(disk: Disk, path: string): Promise<Sighting[]> {
  const stats = disk.stat(path);
  if (!stats) return [];
  const times = { stamp: stampOf(stats), changedAt: stats.ctimeMs, seenAt: Date.now() - CLOCK_STEP_MS };
  // A file that is huge, binary or unreadable can still be seen to go.
  const { bytes = null, hash = '' } = (await disk.read(path).catch(() => null)) ?? {};
  const file = { path, hash, ...times };
  const text = bytes && !bytes.includes(0) ? decodeText(bytes) : '';
  const { shapeHash, symbols } = await outlineOf(path, text);
  const lines = text.split('\n');
  return [
    { ...file, name: null, parent: null, shape: shapeHash, sketch: sketchOf(text) },
    ...symbols.map(({ name, parent, line, endLine, shapeHash: shape }) => {
      const source = lines.slice(line - 1, endLine).join('\n');
      return { ...file, name, parent, shape, sketch: sketchOf(source.replace(name, '')) };
    }),
  ];
}

/** Runs on the job thread. Gives each file that is there, followed by its symbols. */
export async function surveyFiles({ worktree, paths }: { worktree: string; paths: string[] }): Promise<Sighting[]> {
  const disk = openDisk(worktree);
  const files: Sighting[][] = [];
  for (const path of new Set(paths)) files.push(await surveyFile(disk, path));
  return files.flat();
}

export function placeOf(sighting: Sighting, survey: Sighting[], copies: string[]): Place {
  const { path, name, parent, shape, sketch, stamp, hash, seenAt } = sighting;
  const others = name === null ? [] : survey.filter((other) => other.path === path);
  const neighbours = others.flatMap((other) => symbolAt(other) ?? []).filter((other) => other !== symbolAt(sighting));
  return { path, name, parent, likeness: { shape, sketch, stamp, hash, seenAt, neighbours, copies } };
}
