import { useEffect } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Watch } from '../../../src-shared/operations/watch.ts';

/** The checkout on show. Without a worktree, it is the project's main one. */
export interface Checkout {
  project: string;
  worktree?: string;
}

/** What the user last looked at in a project, so that coming back from a file finds the page as it was. */
interface View {
  worktree?: string;
  tab?: string;
  block?: string;
  filter?: string;
}

const useViews = create(persist<Record<string, View>>(() => ({}), { name: 'hypha.code' }));

export function useView(project: string): [View, (change: View) => void] {
  const view = useViews((views) => views[project]) ?? {};
  return [view, (change) => changeView(project, change)];
}

function changeView(project: string, change: View): void {
  useViews.setState((views) => ({ [project]: { ...views[project], ...change } }));
}

/** An alert names a file by its full path. Its worktree becomes the chosen one, so that links from it stay there. */
export function useFileWorktree(project: string, path: string, watches: Watch[]): string | undefined {
  const [view] = useView(project);
  const [innermost] = watches
    .map(({ worktree }) => worktree)
    .filter((worktree) => path.startsWith(`${worktree}/`) || path.startsWith(`${worktree}\\`))
    .toSorted((a, b) => b.length - a.length);
  useEffect(() => {
    if (innermost) changeView(project, { worktree: innermost });
  }, [project, innermost]);
  return innermost ?? chosenWatch(watches, view)?.worktree;
}

/** The watch of the chosen worktree, or the first watch if that worktree has been removed. */
export function chosenWatch(watches: Watch[], { worktree }: View): Watch | undefined {
  return watches.find((watch) => watch.worktree === worktree) ?? watches[0];
}

/** For operations that take no `worktree`, but a path inside the project. */
export function asProject({ project, worktree }: Checkout): { project: string } {
  return { project: worktree ?? project };
}
