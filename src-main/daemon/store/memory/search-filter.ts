import { FILES_OF_CALL, type Source } from './search-index.ts';

export interface SearchFilter {
  agent?: string;
  /** A whole path, or its end from a slash on. Forward slashes. */
  file?: string;
  /** ISO 8601 in UTC, both inclusive. */
  since?: string;
  until?: string;
}

const endsInFile = (column: string): string =>
  `substr('/' || replace(${column}, '\\', '/'), -length(@file) - 1) = '/' || @file`;
const during = (column: string): string =>
  `(@since IS NULL OR ${column} >= @since) AND (@until IS NULL OR ${column} <= @until)`;
const BY_AGENT = '(SELECT agent FROM sessions WHERE id = session_id) = @agent';
// Nearly every call has one file, and is spared the JSON.
const ON_FILE = `iif(file_paths IS NULL, ${endsInFile('file_path')},
  EXISTS (SELECT 1 FROM ${FILES_OF_CALL} WHERE ${endsInFile('value')}))`;
const turnOnFile = (batchId: string): string =>
  `EXISTS (SELECT 1 FROM activities WHERE prompt_batch_id = ${batchId} AND ${ON_FILE})`;

const CONDITIONS: Record<Source, string> = {
  batch: `prompt_batches AS item WHERE ${during('started_at')} AND (@agent IS NULL OR ${BY_AGENT})
    AND (@file IS NULL OR ${turnOnFile('item.id')})`,
  remark: `remarks AS item WHERE ${during('at')} AND (@agent IS NULL OR ${BY_AGENT})
    AND (@file IS NULL OR ${turnOnFile('item.prompt_batch_id')})`,
  activity: `activities AS item WHERE ${during('started_at')} AND (@agent IS NULL OR ${BY_AGENT})
    AND (@file IS NULL OR ${ON_FILE} OR file_path IS NULL AND ${turnOnFile('item.prompt_batch_id')})`,
  spore: `spores AS item WHERE ${during('updated_at')}
    AND (@agent IS NULL OR EXISTS (SELECT 1 FROM spore_sources WHERE spore_id = item.id AND ${BY_AGENT}))
    AND (@file IS NULL OR EXISTS (SELECT 1 FROM spore_files WHERE spore_id = item.id AND ${endsInFile('path')}))`,
};

/** SQL that is true when the source's row with the id `id` passes. It takes `filterValues`. */
export function passesFilter(source: Source, id: string): string {
  return `EXISTS (SELECT 1 FROM ${CONDITIONS[source]} AND item.id = ${id})`;
}

export function filterValues({ agent, file, since, until }: SearchFilter): Record<keyof SearchFilter, string | null> {
  return { agent: agent ?? null, file: file ?? null, since: since ?? null, until: until ?? null };
}
