import { join } from 'node:path';
import * as z from 'zod';
import { listFolder, readJsonObject, removeFile, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';
import type { Runtime } from '../../runtime/context.ts';
import { listLinks } from '../../store/sync/links.ts';

const secretsFile = z.object({
  /** What this machine seals with. */
  key: z.string(),
  /** The secrets of the grove's other keys, which only open. */
  earlier: z.array(z.string()),
  password: z.string().optional(),
});
export type Secrets = z.output<typeof secretsFile>;

export const secretsPath = (paths: Paths, link: string): string => join(paths.keys, `sync-${link}.json`);

/** Undefined if the file is missing or damaged, as after a backup was restored on another machine. */
export function readSecrets(paths: Paths, link: string): Secrets | undefined {
  return secretsFile.safeParse(readJsonObject(secretsPath(paths, link))).data;
}

export function writeSecrets(paths: Paths, link: string, secrets: Secrets): void {
  writeFileAtomic(secretsPath(paths, link), JSON.stringify(secrets));
}

export function removeSecrets(paths: Paths, link: string): void {
  removeFile(secretsPath(paths, link));
}

/** The ids of links whose secrets are here, though state.db does not list them. */
export function lostLinks({ paths, store }: Runtime): string[] {
  const listed = new Set(listLinks(store.state).map(({ id }) => id));
  const stored = listFolder(paths.keys).flatMap((name) => /^sync-(\w+)\.json$/.exec(name)?.[1] ?? []);
  return stored.filter((id) => !listed.has(id));
}

/** A link that went with state.db would otherwise stop without a word. Its file stays, as it may hold the only key. */
export function reportLostLinks(runtime: Runtime): void {
  const [lost] = lostLinks(runtime);
  if (!lost) {
    runtime.alerts.resolve('sync_failing');
    return;
  }
  runtime.alerts.raise({
    kind: 'sync_failing',
    message: 'A grove has stopped syncing, because its link was lost with state.db.',
    suggestedAction: 'Run `hypha sync add` again with the key in this file. Or delete the file, to leave it stopped.',
    filePath: secretsPath(runtime.paths, lost),
  });
}
