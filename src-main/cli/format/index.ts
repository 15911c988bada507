import type { OperationName, Output } from '../../../src-shared/operations/index.ts';
import { auditFormatters } from './audit.ts';
import { blockFormatters } from './blocks.ts';
import { codeFormatters } from './code.ts';
import { embeddingFormatters } from './embeddings.ts';
import { importFormatters } from './import.ts';
import type { Formatters } from './layout.ts';
import { importedMemoryFormatters } from './memories.ts';
import { memoryFormatters } from './memory.ts';
import { modelFormatters } from './models.ts';
import { projectFormatters } from './projects.ts';
import { ruleFormatters } from './rules.ts';
import { runFormatters } from './runs.ts';
import { searchFormatters } from './search.ts';
import { sessionFormatters } from './sessions.ts';
import { skillFormatters } from './skills.ts';
import { statusFormatters } from './status.ts';
import { storageFormatters } from './storage.ts';
import { syncFormatters } from './sync.ts';
import { taskFormatters } from './tasks.ts';
import { updateFormatters } from './updates.ts';
import { watchFormatters } from './watch.ts';
import { whyFormatters } from './why.ts';

const FORMATTERS: Formatters = {
  ...statusFormatters,
  ...updateFormatters,
  ...sessionFormatters,
  ...searchFormatters,
  ...whyFormatters,
  ...memoryFormatters,
  ...auditFormatters,
  ...ruleFormatters,
  ...importFormatters,
  ...importedMemoryFormatters,
  ...projectFormatters,
  ...watchFormatters,
  ...codeFormatters,
  ...blockFormatters,
  ...taskFormatters,
  ...runFormatters,
  ...modelFormatters,
  ...embeddingFormatters,
  ...skillFormatters,
  ...storageFormatters,
  ...syncFormatters,
};

/** An operation with no formatter is shown as indented JSON. */
export function formatResult<Name extends OperationName>(name: Name, result: Output<Name>, now: number): string {
  return FORMATTERS[name]?.(result, now) ?? JSON.stringify(result, null, 2);
}
