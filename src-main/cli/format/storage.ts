import { basename } from 'node:path';
import type { Backup } from '../../../src-shared/operations/backups.ts';
import { STORAGE_PARTS } from '../../../src-shared/operations/storage.ts';
import { describeDamagedGroves, summariseRestore } from '../../../src-shared/restore-summary.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { describePruning, STORAGE_LABELS } from '../../../src-shared/storage-summary.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { count, type Formatters, indent, lines, paragraphs, table } from './layout.ts';

const stateOf = ({ complete, verified }: Backup): string =>
  !complete ? 'partial' : verified ? 'verified' : 'unchecked';

const list = (heading: string, items: string[]): string | false =>
  items.length > 0 && `${heading}\n${indent(items.join('\n'))}`;

export const storageFormatters: Formatters = {
  storage: ({ home, total_bytes, bytes, groves }) =>
    paragraphs([
      `${home} holds ${fileSize(total_bytes)}.`,
      table(STORAGE_PARTS.map((part) => [STORAGE_LABELS[part], fileSize(bytes[part])])),
      groves.length > 1 && table([['GROVE', 'SIZE'], ...groves.map((grove) => [grove.name, fileSize(grove.bytes)])]),
    ]),
  prune: (result) => lines([describePruning(result), result.waiting_for_backup && '`hypha backup` makes one now.']),
  backup: (backup) =>
    lines([`Backed up and verified ${fileSize(backup.bytes)} in ${backup.path}`, ...describeDamagedGroves(backup)]),
  backups({ folder, backups, last_restore: last }, now) {
    const rows = backups.map((one) => [
      basename(one.path),
      timeAgo(one.created_at, now),
      fileSize(one.bytes),
      [stateOf(one), ...one.damaged_groves.map(({ name, as_of }) => `${name} from ${as_of.slice(0, 10)}`)].join(', '),
    ]);
    const total = fileSize(backups.reduce((sum, { bytes }) => sum + bytes, 0));
    return paragraphs([
      rows.length > 0 && table([['NAME', 'MADE', 'SIZE', 'STATE'], ...rows]),
      rows.length > 0
        ? `${total} in ${folder}. \`hypha restore NAME\` goes back to one.`
        : 'There is no backup yet. `hypha backup` makes one now.',
      last && lines([`Last restore, ${timeAgo(last.requested_at, now)}:`, ...summariseRestore(last)]),
    ]);
  },
  purge({ dry_run, project, rows, files, backups, unreached, transcripts }) {
    const total = Object.values(rows).reduce((sum, amount) => sum + amount, 0);
    const places = `${count(total, 'row')}, ${count(files, 'file')} and ${count(backups.length, 'backup')}`;
    const subject = project ? `the project at ${project}` : 'it';
    return paragraphs([
      lines([
        `${dry_run ? 'Would remove' : 'Removed'} ${subject} from ${places}.`,
        total > 0 && indent(table(Object.entries(rows))),
      ]),
      list(
        'Not reached:',
        unreached.map(({ path, reason }) => `${path}: ${reason}`),
      ),
      list("The agents' own transcripts are not Hypha's to change:", transcripts),
      'Hypha cannot reach exports, copies of the home or of a backup, or what a provider has been sent.',
    ]);
  },
};
