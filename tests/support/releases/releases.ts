import { cpSync, globSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePaths } from '../../../src-main/base/paths.ts';
import { FakeClock } from '../clock.ts';
import { serveEmbeddings } from '../embeddings-server.ts';
import { serveModel } from '../model-server.ts';
import { finish } from '../tasks.ts';
import { currentSurface } from './surface.ts';

export const ROOT = join(import.meta.dirname, '../../..');
export const RELEASES = join(ROOT, 'tests/fixtures/releases');
export const VERSION: string = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version;

/** What a release says about its own home, so that one test serves every release. */
export interface Manifest {
  recorded_at: string;
  /** The addresses in config.toml, where mocks listened while it was recorded. */
  providers: { model: string; embeddings: string };
  /** Tables whose one row was made up, because an ordinary day leaves them empty. */
  made_up: string[];
  /** What the release answered. */
  answers: { operation: string; input: object; output: object }[];
  /** Prompts that only the spool holds, and those that only a buffer adds to the backup. */
  prompts: { spooled: string[]; after_backup: string[] };
  /** Sessions that were deleted, and a string that was purged. */
  withheld: { session: string; text: string };
  intents: object[];
}

export const listReleases = () => readdirSync(RELEASES);
export const readRelease = (version: string, file: string) => readFileSync(join(RELEASES, version, file), 'utf8');
export const readChangelog = () => readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8');

export function thisSurface() {
  const pages = globSync('docs/*.md', { cwd: ROOT }).map((page) => readFileSync(join(ROOT, page), 'utf8'));
  return currentSurface(pages.join('\n'));
}

/** Copies a release's home into the scratch HOME, with new mocks for its providers and a clock at its last moment. */
export async function unpackHome(version: string) {
  const manifest: Manifest = JSON.parse(readRelease(version, 'manifest.json'));
  const paths = resolvePaths(process.env);
  cpSync(join(RELEASES, version, 'home'), paths.home, { recursive: true });

  const [model, embeddings] = [await serveModel({ answer: () => finish() }), await serveEmbeddings()];
  const addresses = { [manifest.providers.model]: model.url, [manifest.providers.embeddings]: embeddings.url };
  for (const file of globSync('**/config*.toml', { cwd: paths.home }).map((name) => join(paths.home, name))) {
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(/http:[^"]+/g, (address) => addresses[address]),
    );
  }
  const clock = new FakeClock();
  clock.jump(Date.parse(manifest.recorded_at) - clock.now());
  return { manifest, paths, clock };
}
