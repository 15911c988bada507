import { basename, dirname } from 'node:path';
import type { AlertKind } from '../../../../src-shared/alert-kinds.ts';
import { findHomeFault } from '../../../base/home-fault.ts';
import type { Paths } from '../../../base/paths.ts';
import type { Health, Trouble } from '../../store/db/health.ts';
import type { AlertDraft } from './alerts.ts';

/** A fault of storage, which makes many other things fail. */
export interface Cause {
  kind: CauseKind;
  key: string;
  message: string;
  suggestedAction: string;
  filePath: string;
}

/** How each cause reads in the errors of the system and of SQLite. Only the text survives a change of thread. */
const SYMPTOMS = {
  disk_full: /ENOSPC|EDQUOT|system error -(122|69)|disk is full|disk I\/O error|unable to open database/,
  home_read_only: /EROFS|EACCES|EPERM|readonly database|disk I\/O error|unable to open database/,
  database_locked: /database is locked/,
  database_damaged: /\.db is (damaged|unusable)|disk image is malformed|file is not a database/,
  database_replaced: /was deleted or replaced while|state\.db is unusable/,
} satisfies Partial<Record<AlertKind, RegExp>>;

type CauseKind = keyof typeof SYMPTOMS;
export const CAUSE_KINDS = Object.keys(SYMPTOMS) as CauseKind[];

export function isSymptomOf(kind: CauseKind, message: string): boolean {
  return SYMPTOMS[kind].test(message);
}

const CATCHES_UP = 'Events in the spool are kept, and Hypha catches up by itself.';

/** Looks at what is wrong with storage now. */
export function findCauses(paths: Paths, health: Health): Cause[] {
  const causes = health.troubles().map((trouble) => describeTrouble(paths, trouble));
  const fault = findHomeFault(paths.home);
  if (!fault) return causes;
  const { kind, message, remedy } = fault;
  return [...causes, { kind, key: '', message, suggestedAction: `${remedy} ${CATCHES_UP}`, filePath: paths.home }];
}

function describeTrouble(paths: Paths, trouble: Trouble): Cause {
  const { file } = trouble;
  const isState = file === paths.stateDb;
  const subject = isState ? 'state.db' : `the database of the "${basename(dirname(file))}" grove`;
  const about = { key: file, filePath: file };
  if (trouble.kind === 'locked' && trouble.byUs) {
    const message = `A purge is rewriting ${subject}, so new events wait on disk.`;
    return { ...about, kind: 'database_locked', message, suggestedAction: 'They are stored when it is done.' };
  }
  if (trouble.kind === 'locked') {
    return {
      ...about,
      kind: 'database_locked',
      message: `Another program has locked ${subject}.`,
      suggestedAction: `Close that program, such as sqlite3 or a database browser, or end its transaction. ${CATCHES_UP}`,
    };
  }
  const effect = isState ? 'Nothing is captured or recalled, and new events' : 'Its new events';
  if (trouble.kind === 'replaced') {
    return {
      ...about,
      kind: 'database_replaced',
      message: `Something has deleted or replaced ${subject} while Hypha had it open. ${effect} wait on disk.`,
      suggestedAction: 'Put the file back if you can, then run `hypha restart`. Or restore a backup in Settings.',
    };
  }
  return {
    ...about,
    kind: 'database_damaged',
    message: `Hypha has found damage in ${subject} (${trouble.finding}), and leaves the file as it is. ${effect} wait on disk.`,
    suggestedAction:
      'Restore a backup in Settings, or list them with `hypha backups` and run `hypha restore PATH`. The damaged file is kept.',
  };
}

export function describeMissing(file: string): AlertDraft {
  return {
    kind: 'database_missing',
    key: file,
    filePath: file,
    message: `${file} was missing, so Hypha has begun a new one. Only what the buffers hold comes back by itself.`,
    suggestedAction: 'Unless you meant that, restore a backup in Settings or with `hypha restore PATH`.',
  };
}
