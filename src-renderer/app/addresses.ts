import { useHistoryState } from 'wouter/use-browser-location';

export interface Back {
  href: string;
  label: string;
}

/** A place in a session's timeline: a prompt or an answer by its prompt number, a call or a remark by its id. */
export function sessionHref(id: string, kind: 'prompt' | 'answer' | 'call' | 'remark', number: number | null): string {
  return number === null ? `/sessions/${id}` : `/sessions/${id}/${kind}-${number}`;
}

export const sporeHref = (id: number): string => `/memory/${id}`;

/** The path is one segment of the address. The router undoes the outer encoding, and the page the inner one. */
export function fileHref(project: string, path: string): string {
  return `/code/${project}/${encodeURI(encodeURIComponent(path))}`;
}

/** Where a detail page's back arrow leads: to the page whose link left a `back` in the history, or else to its list. */
export function useBack(list: Back): Back {
  return useHistoryState<{ back?: Back } | null>()?.back ?? list;
}

/** The words that matched, if a search hit led to this page. */
export function useMatchedWords(): string[] | undefined {
  return useHistoryState<{ matched?: string[] } | null>()?.matched;
}
