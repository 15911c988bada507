import type * as z from 'zod';
import { agentOperations } from './agents.ts';
import { alertOperations } from './alerts.ts';
import { auditOperations } from './audit.ts';
import { backupOperations } from './backups.ts';
import { blockOperations } from './blocks.ts';
import { canopyOperations } from './canopy.ts';
import { codeToolOperations } from './code-tools.ts';
import { doctorOperations } from './doctor.ts';
import { embeddingOperations } from './embeddings.ts';
import { exchangeOperations } from './exchange.ts';
import { fileHistoryOperations } from './file-history.ts';
import { groveOperations } from './groves.ts';
import { importOperations } from './import.ts';
import { insightOperations } from './insights.ts';
import { lifecycleOperations } from './lifecycle.ts';
import { memoryOperations } from './memories.ts';
import { modelOperations } from './models.ts';
import { projectOperations } from './projects.ts';
import { purgeOperations } from './purge.ts';
import { recallOperations } from './recall.ts';
import { ruleSuggestionOperations } from './rule-suggestions.ts';
import { ruleOperations } from './rules.ts';
import { runOperations } from './runs.ts';
import { searchOperations } from './search.ts';
import { sessionOperations } from './sessions.ts';
import { settingsOperations } from './settings.ts';
import { skillOperations } from './skills.ts';
import { sporeOperations } from './spores.ts';
import { storageOperations } from './storage.ts';
import { syncOperations } from './sync.ts';
import { syncMemberOperations } from './sync-members.ts';
import { taskOperations } from './tasks.ts';
import { updateOperations } from './updates.ts';
import { vaultToolOperations } from './vault-tools.ts';
import { watchOperations } from './watch.ts';
import { whyOperations } from './why.ts';

/** The one table that HTTP routes, the CLI and the window derive from. */
export const OPERATIONS = {
  ...lifecycleOperations,
  ...updateOperations,
  ...agentOperations,
  ...sessionOperations,
  ...searchOperations,
  ...sporeOperations,
  ...ruleOperations,
  ...recallOperations,
  ...ruleSuggestionOperations,
  ...auditOperations,
  ...fileHistoryOperations,
  ...whyOperations,
  ...importOperations,
  ...memoryOperations,
  ...exchangeOperations,
  ...projectOperations,
  ...purgeOperations,
  ...groveOperations,
  ...syncOperations,
  ...syncMemberOperations,
  ...watchOperations,
  ...canopyOperations,
  ...insightOperations,
  ...blockOperations,
  ...taskOperations,
  ...runOperations,
  ...modelOperations,
  ...embeddingOperations,
  ...vaultToolOperations,
  ...codeToolOperations,
  ...skillOperations,
  ...backupOperations,
  ...alertOperations,
  ...doctorOperations,
  ...storageOperations,
  ...settingsOperations,
};

export type OperationName = keyof typeof OPERATIONS;
/** What a caller sends. */
export type Input<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]['input']>;
/** What a handler receives: validated, with defaults filled in. */
export type ParsedInput<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]['input']>;
export type Output<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]['output']>;

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
