import { count } from './count.ts';
import type { Backup, RestorePreview, RestoreReport } from './operations/backups.ts';

const NOUNS = { sessions: 'session', prompts: 'prompt', spores: 'spore', runs: 'task run' } as const;

/** What a backup lacks because groves were damaged when it was made. */
export function describeDamagedGroves({ damaged_groves }: Pick<Backup, 'damaged_groves'>): string[] {
  return damaged_groves.map(
    ({ name, as_of }) => `The "${name}" grove was damaged, so the backup holds it as it was on ${as_of.slice(0, 10)}.`,
  );
}

/** What a restore will do, in the sentences that both the CLI and the window show before the user confirms. */
export function describeRestore({ replaces_data, capture_changes }: RestorePreview, wholly: boolean): string[] {
  return [
    wholly
      ? 'Spores, edits, task runs and imports since the backup are undone. Sessions that hooks captured are replayed.'
      : replaces_data
        ? 'Your present data is empty, damaged or incomplete, so the backup takes its place. What can still be read of it is added.'
        : 'All that you have added or edited since stays, and what only the backup holds comes back.',
    "The backup's settings and tasks replace yours, which are kept in a new backup with your present data.",
    ...capture_changes,
    `What is captured${capture_changes.length > 0 ? ' otherwise' : ''} stays as it is, and what you deleted stays deleted.`,
  ];
}

function listed(label: string, counts: RestoreReport['not_restored']): string | false {
  const keys = (Object.keys(NOUNS) as (keyof typeof NOUNS)[]).filter((key) => counts[key] > 0);
  return keys.length > 0 && `${label}: ${keys.map((key) => count(counts[key], NOUNS[key])).join(', ')}.`;
}

/** How a restore ended, in the sentences that both the CLI and the window show. */
export function summariseRestore(report: RestoreReport): string[] {
  const { status, path, kept, sessions, sessions_replayed, not_restored, replaces_data, wholly } = report;
  if (status === 'pending') return [`${path} is being restored.`];
  if (status === 'failed') return [`Nothing was changed: ${path} could not be restored. ${report.error}`];
  return [
    status === 'restored'
      ? `Restored ${path}. Hypha now holds ${count(sessions, 'session')}, with ${sessions_replayed} captured since the backup.`
      : `${path} is ${replaces_data ? 'in place' : 'partly restored'}, but not everything could be stored: ${report.error}`,
    status === 'incomplete' &&
      'Events wait on disk, and Hypha stores them as soon as the cause is gone. For the rest, restore again.',
    listed('Came back from the backup', report.came_back) ||
      (!replaces_data && 'No session or spore had to come back from the backup.'),
    listed('Kept from since the backup', report.kept_since),
    !replaces_data && 'Your projects, groves, skills, blocks and edits stay as they were.',
    listed('Did not come back', not_restored),
    not_restored.prompts > 0 && "Run `hypha import` to get back what the agents' transcripts still hold.",
    ...report.capture_changes,
    ...report.notes,
    wholly && kept && 'Edits made since the backup are undone.',
    kept && `All that you had before is kept in ${kept}.`,
  ].filter((sentence) => typeof sentence === 'string');
}
