import { listTree, pathsNamedByGit } from './listing.ts';
import { checkFiles, readFiles } from './read-files.ts';

/** What the indexer runs on the job thread. */
export const INDEX_JOBS = { pathsNamedByGit, listTree, checkFiles, readFiles };
