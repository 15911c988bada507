import { AGENTS } from '../agents/agents.ts';

/** What a worktree's path says of its repository: either where that is, or only what it is called. */
export interface Layout {
  worktree: string;
  root?: string;
  name?: string;
}

const LAYOUTS = [
  '(?<root>.+?)/(?:\\.worktrees|\\.conductor)/NAME',
  ...Object.values(AGENTS).flatMap((agent) => agent.worktreeLayouts ?? []),
  '.+/conductor/workspaces/(?<name>NAME)/NAME',
].map((layout) => new RegExp(`^${layout}(?=/|$)`.replaceAll('/', '[/\\\\]').replaceAll('NAME', '[^/\\\\]+')));

/** Recognises the places where agents and their tools put worktrees. */
export function layoutOf(folder: string): Layout | undefined {
  const match = LAYOUTS.map((layout) => layout.exec(folder)).find(Boolean);
  return match ? { worktree: match[0], ...match.groups } : undefined;
}
