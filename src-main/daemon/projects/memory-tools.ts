// Other memory tools run an agent to write their own notes. Those sessions are not the user's work, and they repeat it,
// excluded projects included.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** claude-mem's observer works in this folder of its data folder. */
const OBSERVER_FOLDER = /^(?<data>.*)[/\\]observer-sessions(?:[/\\]|$)/;
const USUAL_DATA_FOLDER = /[/\\]\.claude-mem$/;

/** Whether sessions in this folder are a memory tool's own. The folder may be gone, or another machine's. */
export function isMemoryToolFolder(folder: string | null | undefined): boolean {
  const data = folder ? OBSERVER_FOLDER.exec(folder)?.groups?.data : undefined;
  // The user can move the data folder, which is then known by its database.
  return data !== undefined && (USUAL_DATA_FOLDER.test(data) || existsSync(join(data, 'claude-mem.db')));
}
