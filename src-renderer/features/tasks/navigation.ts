import { create } from 'zustand';

export type TaskTab = 'tasks' | 'runs' | 'skills' | 'spending';

/** Outlives the page, so that coming back from a run finds the same tab. */
export const useTab = create<{ tab: TaskTab }>(() => ({ tab: 'tasks' }));

export const showTab = (tab: TaskTab): void => useTab.setState({ tab });

export const TO_TASKS = { href: '/tasks', label: 'Back to Tasks' };

export const runHref = (id: number): string => `/tasks/run/${id}`;

/** A broken task is named after its file, so its name may hold anything. */
export const taskHref = (name: string): string => `/tasks/task/${encodeURIComponent(name)}`;
