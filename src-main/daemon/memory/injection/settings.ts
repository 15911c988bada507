import type { InjectionKind } from '../../../../src-shared/operations/recall.ts';
import { LARGEST_INJECTION_BYTES, type Settings } from '../../../../src-shared/settings.ts';

type InjectionSettings = Pick<Settings['injection'], InjectionKind>;

// 100 bytes are more than any agent's JSON around the text.
export const LARGEST_TEXT_BYTES = LARGEST_INJECTION_BYTES - 100;

export function briefingLimit({ briefing }: InjectionSettings): number {
  return Math.min(briefing.max_bytes, LARGEST_TEXT_BYTES);
}

/** The project's own values, over the defaults for all projects. */
export function injectionSettings({ injection }: Settings, projectId: string): InjectionSettings {
  const own = injection.projects[projectId];
  return {
    briefing: { ...injection.briefing, ...own?.briefing },
    prompt: { ...injection.prompt, ...own?.prompt },
    error: { ...injection.error, ...own?.error },
  };
}
