import { isUtf8 } from 'node:buffer';
import { closeSync, existsSync, lstatSync, openSync, readFileSync, readSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, sep } from 'node:path';
import { errorMessage, HyphaError } from '../../../../src-shared/errors.ts';
import type { Unreached } from '../../../../src-shared/operations/purge.ts';
import { errorCode, isMissing, listFolder, removeFile } from '../../../base/files.ts';
import { resolvePaths } from '../../../base/paths.ts';
import { BUFFER_EXTENSION } from '../../capture/hooks/buffer.ts';
import { guessOrigin } from '../../capture/payload-origin.ts';
import { saveContent } from '../../capture/transcripts/attachments.ts';
import { createPurgeFilter } from '../../privacy/purge-filter.ts';
import { isEmptied, isMarkedDamaged } from '../../store/db/damage.ts';
import type { Db } from '../../store/db/database.ts';
import { allDoomed, type Doomed, purgedSessions } from '../../store/privacy/purges.ts';
import { hasTable } from '../../store/upkeep/backup-check.ts';
import * as rows from '../../store/upkeep/purge-rows.ts';
import { withDatabase } from '../../store/upkeep/purge-rows.ts';
import { attachmentNames } from '../../store/upkeep/relocation.ts';
import { wipeLog } from '../../store/upkeep/wipe.ts';
import { applyPatches, blankingPatches, maskPatches, stringPatches } from './patches.ts';
import { dataPlaces } from './places.ts';

interface SweepRequest extends Doomed {
  /** Files and folders, of the home or of a backup. */
  places: string[];
  /** The folders of the doomed projects, by which an event that has no session yet is known. */
  roots: string[];
  /** Folders at or below `roots` that belong to another project, or to Hypha. */
  spared: string[];
  /** Those of `sessions` that were only deleted. What other sessions also gave then stays. */
  onlyDeleted?: string[];
  /** The lasting ids of spores, rules and skills that go as well. */
  memories?: string[];
  /** Whether the daemon has these databases open. */
  live: boolean;
  /** The database that the caller wipes afterwards. Rewriting it here would keep the daemon from writing. */
  wipedLater?: string;
  dryRun: boolean;
}

export interface Swept extends rows.Holdings {
  /** The files, other than databases, that held something to purge. */
  files: string[];
  /** Whether any file or database held some of it. */
  held: boolean;
  /** Places that could not be purged, where trying again would not help. */
  unreached: Unreached[];
  /** Places that could not be purged, where trying again may help. */
  failed: Unreached[];
}

const SQLITE_HEADER = 'SQLite format 3\0';
const DATABASE_LOG = /(-wal|-shm|-journal|\.damaged)$/;
const DAMAGE = /^SQLITE_(CORRUPT|NOTADB)/;
const LINES = /\.(jsonl|log(\.\d+)?)$/;
const DELETE_IT = 'Delete it to be sure.';

const isWithin = (path: string, folder: string): boolean => `${path}${sep}`.startsWith(folder + sep);

function startsLikeDatabase(file: string): boolean {
  const descriptor = openSync(file, 'r');
  try {
    const header = Buffer.alloc(SQLITE_HEADER.length);
    readSync(descriptor, header);
    return header.toString() === SQLITE_HEADER;
  } finally {
    closeSync(descriptor);
  }
}

/** Removes what is doomed from every file below some places. Doing it again, or after a kill, is safe. */
export function sweep(request: SweepRequest): Swept {
  const { live, dryRun, roots, spared, strings, projects } = request;
  const filter = createPurgeFilter(strings);
  const sessions = new Set(request.sessions);
  const onlyDeleted = new Set(request.onlyDeleted);
  const outermostSpared = [...new Set(spared)].filter(
    (one) => !spared.some((other) => other !== one && isWithin(one, other)),
  );
  const hasOwners = sessions.size + projects.length > 0;
  const swept: Swept = { rows: {}, transcripts: [], vital: [], files: [], held: false, unreached: [], failed: [] };

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      // Taken from the spool, or rotated away.
      if (isMissing(error) || (errorCode(error) === 'SQLITE_CANTOPEN' && !existsSync(path))) return;
      const list = errorCode(error) === 'ERR_FS_FILE_TOO_LARGE' ? swept.unreached : swept.failed;
      list.push({ path, reason: errorMessage(error) });
    }
  }

  function filesBelow(path: string, stat: typeof lstatSync = lstatSync): string[] {
    let files: string[] = [];
    attempt(path, () => {
      const stats = stat(path);
      if (stats.isDirectory()) files = listFolder(path).flatMap((name) => filesBelow(join(path, name)));
      else if (stats.isFile()) files = [path];
      else swept.unreached.push({ path, reason: 'It is a link or a device, which Hypha does not follow.' });
    });
    return files;
  }

  function found(file: string, change: () => void): void {
    swept.held = true;
    swept.files.push(file);
    if (!dryRun) change();
  }

  function mentionsOwner(text: string): boolean {
    const words = [...(text.match(/[\w-]+/g) ?? []), ...(text.match(/[\w.-]+/g) ?? [])];
    const timesNamed = (folder: string): number =>
      ['"', ' ', '/', '\\'].reduce(
        (sum, end) => sum + text.split(JSON.stringify(folder).slice(1, -1) + end).length - 1,
        0,
      );
    const namesRoot = (root: string): boolean =>
      timesNamed(root) >
      outermostSpared.filter((folder) => isWithin(folder, root)).reduce((sum, folder) => sum + timesNamed(folder), 0);
    return words.some((word) => sessions.has(word) || projects.includes(word)) || roots.some(namesRoot);
  }

  function isDoomedEvent(payload: string): boolean {
    const { sessionId, cwd = '' } = guessOrigin(payload);
    const [nearest] = [...spared, ...roots]
      .filter((folder) => isWithin(cwd, folder))
      .sort((a, b) => b.length - a.length);
    return sessions.has(sessionId) || (nearest !== undefined && !spared.includes(nearest));
  }

  function belongsToOwner(file: string): boolean {
    if (file.endsWith(BUFFER_EXTENSION)) return sessions.has(basename(file, BUFFER_EXTENSION));
    const folder = basename(dirname(file));
    if (folder === 'reports') return mentionsOwner(readFileSync(file, 'utf8'));
    // An event that was set aside has its payload as a string.
    return ['spool', 'set-aside'].includes(folder) && isDoomedEvent(readFileSync(file, 'utf8').replaceAll('\\"', '"'));
  }

  function sweepFile(file: string): void {
    if (hasOwners && belongsToOwner(file)) found(file, () => removeFile(file));
    else if (strings.length > 0 || !file.endsWith(BUFFER_EXTENSION)) mendFile(file);
  }

  function mendFile(file: string): void {
    const content = readFileSync(file);
    if (!live && !LINES.test(file) && content.includes(0)) {
      swept.unreached.push({ path: file, reason: `Hypha cannot look inside a file of this kind. ${DELETE_IT}` });
      return;
    }
    const isLog = hasOwners && basename(dirname(file)) === 'logs';
    const patches = [
      ...stringPatches(content, filter, LINES.test(file)),
      ...(isLog ? blankingPatches(content, mentionsOwner) : []),
    ];
    if (patches.length > 0) found(file, () => applyPatches(file, patches));
  }

  /** A file is named by its content, so text gets a new file. What is not text cannot be mended, and goes. */
  function sweepAttachment(file: string, grove: Db | null): void {
    const content = readFileSync(file);
    if (filter.find(content).length === 0) return;
    found(file, () => {
      const text = grove && isUtf8(content) ? [Buffer.from(filter.text(content.toString()))] : null;
      const mended = text && saveContent(text, dirname(file), extname(file).slice(1));
      if (grove) rows.replaceAttachment(grove, basename(file), mended);
      rmSync(file);
    });
  }

  function survey(db: Db): void {
    for (const holdings of [
      hasOwners && rows.surveyOwners(db, request),
      strings.length > 0 && rows.surveyStrings(db),
    ]) {
      if (!holdings) continue;
      for (const [table, count] of Object.entries(holdings.rows)) {
        swept.rows[table] = (swept.rows[table] ?? 0) + count;
        swept.held = true;
      }
      swept.transcripts.push(...holdings.transcripts);
      swept.vital.push(...holdings.vital);
    }
  }

  function sweepRows(db: Db, attachments: string[]): void {
    const grove = hasTable(db, 'attachments') ? db : null;
    if (strings.length > 0) for (const file of attachments) attempt(file, () => sweepAttachment(file, grove));
    if (dryRun) {
      survey(db);
      return;
    }
    if (hasOwners && rows.removeOwners(db, request, (id) => !onlyDeleted.has(id))) swept.held = true;
    if (hasOwners && rows.removePastAlerts(db, mentionsOwner)) swept.held = true;
    if (rows.removeMemories(db, request.memories ?? [])) swept.held = true;
    if (strings.length > 0 && rows.removeStrings(db)) swept.held = true;
    // In the live home the journal removes unused attachments, since a new file has no row for a moment.
    if (grove && hasOwners && !live) {
      const used = new Set(attachmentNames(grove));
      for (const file of attachments) if (!used.has(basename(file))) removeFile(file);
    }
    if (db.file === request.wipedLater) return;
    db.vacuum();
    wipeLog(db);
  }

  /** Its rows cannot be read, so only a string can be found, and only where no page boundary splits it. */
  function sweepDamaged(file: string, attachments: string[], finding: string): void {
    for (const part of [file, `${file}-wal`].filter(
      (path) => strings.length > 0 && !isOpen(file) && existsSync(path),
    )) {
      const patches = maskPatches(readFileSync(part), filter);
      if (patches.length > 0) found(part, () => applyPatches(part, patches));
    }
    swept.unreached.push({ path: file, reason: `It cannot be read (${finding}). ${DELETE_IT}` });
    for (const each of strings.length > 0 ? attachments : []) attempt(each, () => sweepAttachment(each, null));
  }

  // Closing a descriptor of an open database would drop the daemon's locks, so those are known by name alone.
  const isOpen = (file: string): boolean => live && ['state.db', 'hypha.db'].includes(basename(file));
  const isAttachment = (file: string): boolean => basename(dirname(file)) === 'attachments';

  function sweepDatabase(file: string, attachments: string[]): void {
    // Opening it could harm what is left, or make it look sound.
    if (isEmptied(file) || (live && isMarkedDamaged(file))) {
      sweepDamaged(file, attachments, 'it is damaged');
      return;
    }
    try {
      rows.withDatabase(file, filter.text, (db) => sweepRows(db, attachments));
    } catch (error) {
      if (!DAMAGE.test(errorCode(error) ?? '')) throw error;
      sweepDamaged(file, attachments, errorMessage(error));
    }
  }

  const files = request.places.flatMap((place) => filesBelow(place, statSync));
  const all = new Set(files);
  const attachments = Map.groupBy(files.filter(isAttachment), (file) => dirname(dirname(file)));
  const databases: string[] = [];
  // Buffers before databases, or a replay in between would put back what has just been removed.
  for (const file of files.filter((each) => !isAttachment(each))) {
    if (DATABASE_LOG.test(file) && (all.has(file.replace(DATABASE_LOG, '')) || isOpen(file.replace(DATABASE_LOG, ''))))
      continue;
    attempt(file, () => {
      if (isOpen(file) || /\.db\b/.test(basename(file)) || startsLikeDatabase(file)) databases.push(file);
      else sweepFile(file);
    });
  }
  for (const file of databases) {
    const own = basename(file) === 'hypha.db' ? attachments.get(dirname(file)) : undefined;
    if (own) attachments.delete(dirname(file));
    attempt(file, () => sweepDatabase(file, own ?? []));
  }
  for (const [folder, orphans] of attachments) {
    if (hasOwners)
      swept.unreached.push({ path: folder, reason: `No database says whose attachments these are. ${DELETE_IT}` });
    for (const file of strings.length > 0 ? orphans : []) attempt(file, () => sweepAttachment(file, null));
  }
  return swept;
}

/**
 * Removes from a folder that is laid out like the home all that its state.db says was deleted or purged: the tables
 * `tombstones` and `purged_strings`. It blocks, and nothing else may have the databases open.
 */
export function reapplyPurges(home: string): void {
  const paths = resolvePaths({ HYPHA_HOME: home });
  const { doomed, purged } = withDatabase(paths.stateDb, String, (state) => ({
    doomed: allDoomed(state),
    purged: new Set(purgedSessions(state)),
  }));
  if (Object.values(doomed).every((list) => list.length === 0)) return;
  const { failed } = sweep({
    ...doomed,
    places: [...dataPlaces(paths), paths.config, paths.tasks],
    roots: [],
    spared: [],
    onlyDeleted: doomed.sessions.filter((id) => !purged.has(id)),
    live: false,
    dryRun: false,
  });
  const causes = failed.map(({ path, reason }) => `${path}: ${reason}`).join('; ');
  if (causes) throw new HyphaError('unavailable', `What was purged could not be removed again. ${causes}`);
}
