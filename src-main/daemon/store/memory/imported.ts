// Spores that were made of other programs' memories, and state.db's record of what became of each memory.
import type { SporeOrigin } from '../../../../src-shared/operations/spores.ts';
import type { Db } from '../db/database.ts';

/** The agent that loads a spore's text by itself, and the project folder in which it does, if not in all. */
export interface Loader {
  loaded_by: string | null;
  loaded_in: string | null;
}

export function setOrigin(grove: Db, id: number, origin: SporeOrigin): void {
  grove.run(
    `UPDATE spores SET imported_from = @source, imported_path = @path, imported_line = @line, routine = @routine
     WHERE id = @id`,
    { ...origin, id, routine: Number(origin.routine) },
  );
}

export function setLoader(grove: Db, id: number, { loaded_by, loaded_in }: Loader): void {
  grove.run('UPDATE spores SET loaded_by = ?, loaded_in = ? WHERE id = ?', loaded_by, loaded_in, id);
}

export function setImportedStatus(grove: Db, id: number, status: 'active' | 'retired'): void {
  // Writing the status, even unchanged, has the spore indexed again.
  grove.run('UPDATE spores SET status = @status WHERE id = @id AND status != @status', { id, status });
}

/** Whoever pins or edits an imported spore has judged it worth telling. A new text is one that no agent loads. */
export function promoteImported(grove: Db, id: number, isReworded: boolean): void {
  setImportedStatus(grove, id, 'active');
  grove.run('UPDATE spores SET routine = 0 WHERE id = ?', id);
  if (isReworded) setLoader(grove, id, { loaded_by: null, loaded_in: null });
}
