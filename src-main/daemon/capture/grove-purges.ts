import { hasReceivedPurges, type PurgedString, purgesOf } from '../store/privacy/purges.ts';
import type { CaptureContext } from './jobs.ts';

/** The strings that other machines have purged from the grove where a session is, or will be once it is stored. */
export function purgedFromGrove(
  { store, registry, projects }: Pick<CaptureContext, 'store' | 'registry' | 'projects'>,
  origin: { sessionId: string; cwd?: string; remote?: string },
): PurgedString[] {
  if (!hasReceivedPurges(store.state)) return [];
  function groveToBe(): string {
    const { root } = projects.preview(origin);
    return projects.find(root)?.grove ?? projects.groveFor(root);
  }
  const grove = registry.projectOf(origin.sessionId)?.grove ?? groveToBe();
  return purgesOf(store.state, grove).flatMap(({ strings }) => strings);
}
