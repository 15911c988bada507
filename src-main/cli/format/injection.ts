import type { Output } from '../../../src-shared/operations/index.ts';
import { type Formatters, oneLine, table } from './layout.ts';

export const injectionFormatters: Formatters = {
  briefing: describeBriefing,
  recall: describeRecall,
  injection_set: describeSettings,
};

function describeBriefing({ text, settings }: Output<'briefing'>): string {
  if (!settings.briefing.enabled)
    return 'The briefing is off for this project. `hypha injection briefing --enabled` turns it on.';
  const lines = text.split('\n').map((line) => oneLine(line));
  return text ? lines.join('\n') : 'A new session here would be told nothing.';
}

function describeRecall({ notes, notice }: Output<'recall'>): string {
  const described = notes.map(({ text, reason, spore_id, session_id, prompt_number }) => {
    const source = spore_id === null ? `session ${session_id}, turn ${prompt_number}` : `spore ${spore_id}`;
    return [text, `Why: ${reason}`, `From: ${source}`].map((line) => oneLine(line)).join('\n  ');
  });
  return notice ?? (described.join('\n\n') || 'That prompt would bring nothing.');
}

function describeSettings(settings: Output<'injection_set'>): string {
  const rows = Object.entries(settings).map(([kind, { enabled, max_bytes }]) => [
    kind,
    enabled ? 'on' : 'off',
    `${max_bytes} bytes`,
  ]);
  return table([['INJECTION', 'SWITCH', 'BUDGET'], ...rows]);
}
