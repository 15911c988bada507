// Memory makes something of what was captured and gives it back. It offers search, recall, briefings and hooks' replies.

import { DEFAULT_BUILT_IN_MODEL } from '../../../src-shared/built-in-models.ts';
import { type RecurringJob, runJob } from '../runtime/power/scheduler.ts';
import { type Audit, createAudit } from './audit/audit.ts';
import type { MemoryContext } from './context.ts';
import { createImportedMemories, type ImportedMemories } from './imported/imported.ts';
import { type Briefer, createBriefer } from './injection/briefing.ts';
import { briefingJobs } from './injection/briefing-jobs.ts';
import { createCommandBook } from './injection/command-book.ts';
import { createInjector, type Injector } from './injection/injector.ts';
import { createProvenance, type Provenance } from './provenance/provenance.ts';
import { createCorpora } from './recall/corpora.ts';
import { createEveryday } from './recall/everyday.ts';
import { createPromptEmbedder, type PromptEmbedder } from './recall/prompt-embedder.ts';
import { createRecall, type Recall } from './recall/recall.ts';
import { createGuard, type Guard } from './rules/guard.ts';
import { followGuardFiles } from './rules/guard-files.ts';
import { createRules, type Rules } from './rules/rules.ts';
import { createDirections } from './rules/suggestions/directions.ts';
import { createRuleSuggestions, type RuleSuggestions } from './rules/suggestions/suggestions.ts';
import { createSearch, type Search } from './search/search.ts';
import { createWordIndex, type WordIndex } from './search/word-index.ts';
import { createModelDownload, type ModelDownload } from './semantic/download.ts';
import { createEmbedder, type Embedder, type EmbeddingMeter } from './semantic/embedder.ts';
import { createFiller, type Filler } from './semantic/filler.ts';
import { createRankByMeaning } from './semantic/semantic.ts';
import { createFixFinder } from './spores/fix-finder.ts';
import { resolveProposalAlerts } from './spores/proposals.ts';

/** What is made of captured sessions, and given back to agents. */
export interface Memory {
  index: WordIndex;
  embedder: Embedder;
  filler: Filler;
  download: ModelDownload;
  rules: Rules;
  guard: Guard;
  ruleSuggestions: RuleSuggestions;
  briefer: Briefer;
  recall: Recall;
  promptEmbedder: PromptEmbedder;
  injector: Injector;
  search: Search;
  audit: Audit;
  provenance: Provenance;
  /** Closed by itself, before the watcher that it uses. */
  imported: ImportedMemories;
  recurringJobs: RecurringJob[];
  /** Takes up whatever the last run left unfinished. */
  start(): void;
  close(): Promise<void>;
}

export function createMemory(context: MemoryContext, meter: EmbeddingMeter): Memory {
  const embedder = createEmbedder(context, meter);
  const audit = createAudit(context);
  const rules = createRules(context);
  const guard = createGuard(context, rules);
  const guardJob = followGuardFiles(context, rules);
  const fixes = createFixFinder(context);
  const index = createWordIndex(context);
  const filler = createFiller(context, embedder);
  const commandBook = createCommandBook(context.gate);
  const briefer = createBriefer(context, commandBook);
  const corpora = createCorpora();
  const everydayOf = createEveryday();
  const promptEmbedder = createPromptEmbedder(context, embedder, everydayOf);
  const recall = createRecall(context, index, corpora);
  const download = createModelDownload(context, DEFAULT_BUILT_IN_MODEL, () => {
    embedder.retry();
    embedder.current()?.warm();
    void filler.fill();
  });
  const imported = createImportedMemories(context);
  const proposalsJob: RecurringJob = {
    name: 'proposals',
    runIn: ['active'],
    run: () => resolveProposalAlerts(context),
  };
  context.events.onChange('deletions', () => void runJob(context.alerts, proposalsJob));
  return {
    index,
    embedder,
    filler,
    download,
    rules,
    guard,
    ruleSuggestions: createRuleSuggestions(context, rules, createDirections(context, embedder, everydayOf)),
    briefer,
    recall,
    promptEmbedder,
    injector: createInjector(context, recall, promptEmbedder, briefer, rules, guard),
    search: createSearch(context, index, createRankByMeaning(context, embedder, filler)),
    audit,
    provenance: createProvenance(context),
    imported,
    recurringJobs: [
      imported.job,
      filler.recurringJob,
      proposalsJob,
      { name: 'removed rules', runIn: ['idle'], run: rules.dropRemoved },
      guardJob,
      fixes.job,
      index.recurringJob,
      corpora.job,
      ...briefingJobs(context, commandBook),
    ],
    start() {
      void runJob(context.alerts, guardJob);
      void runJob(context.alerts, imported.job);
      fixes.start();
      void filler.fill();
      download.resume();
    },
    async close() {
      recall.close();
      await download.close();
      await fixes.close();
      await Promise.all([filler.close(), embedder.close(), audit.close()]);
      await index.close();
    },
  };
}
