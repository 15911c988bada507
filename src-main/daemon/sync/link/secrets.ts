import { join } from 'node:path';
import * as z from 'zod';
import { readJsonObject, removeFile, writeFileAtomic } from '../../../base/files.ts';
import type { Paths } from '../../../base/paths.ts';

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
