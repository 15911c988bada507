import { type NearestQuery, type Neighbour, nearestVectors } from '../../store/memory/vectors.ts';

/** Runs on the job thread. Rejects on a system for which sqlite-vec has no build. */
export async function findNearest(query: Omit<NearestQuery, 'extension'>): Promise<Neighbour[]> {
  const { getLoadablePath } = await import('sqlite-vec');
  // The system's loader cannot see into the packaged app's archive.
  return nearestVectors({ ...query, extension: getLoadablePath().replace(/\.asar(?=[\\/])/, '.asar.unpacked') });
}
