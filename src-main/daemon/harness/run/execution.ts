import type { Turn } from '../../../../src-shared/operations/runs.ts';
import type { PhaseDefinition } from '../../../../src-shared/task-definition.ts';
import { toIso } from '../../../base/clock.ts';
import { excerpt } from '../../memory/digest/excerpt.ts';
import { redact } from '../../privacy/redaction/redact.ts';
import * as rows from '../../store/harness/run-phases.ts';
import type { Grove } from '../../store/store.ts';
import type { FailureKind, Reply } from '../models/model.ts';
import type { Model } from '../models/models.ts';
import type { Run } from './run.ts';

/** One execution of a phase. It keeps its row of `agent_runs` current, so that a crash loses no count. */
export interface Execution {
  run: Run;
  phase: PhaseDefinition;
  key: rows.PhaseKey;
  /** The model, and the turns that it gets for each conversation. */
  openModel(onRetry?: (kind: FailureKind) => void): Advisor;
  grant(turns: number): void;
  count(reply: Reply): void;
  keep(turn: Turn): void;
  end(end: rows.PhaseEnd): void;
}

export interface Advisor {
  model: Model;
  budget: number;
}

// Characters stored of each message and tool call: enough to see what was asked and what came back.
const LONGEST_KEPT = 2000;

const kept = (text: string): string => excerpt(redact(text), LONGEST_KEPT);

export function beginExecution(run: Run, phase: PhaseDefinition): Execution {
  const { clock, config } = run.context;
  const key = { runId: run.runId, phase: phase.name };
  const startedAt = clock.now();
  const id = run.withGrove((grove) => rows.beginPhase(grove, key, toIso(startedAt)));
  const usage: rows.PhaseUsage = {
    model: null,
    turns_used: 0,
    turn_budget: 0,
    input_tokens: 0,
    output_tokens: 0,
    tool_calls: 0,
    duration_ms: 0,
    memory_bytes: 0,
  };

  function save(also?: (grove: Grove) => void): void {
    usage.duration_ms = Math.max(0, Math.round(clock.now() - startedAt));
    usage.memory_bytes = Math.max(usage.memory_bytes, process.memoryUsage.rss());
    run.record((grove) => {
      rows.saveUsage(grove, id, usage);
      also?.(grove);
    });
  }

  return {
    run,
    phase,
    key,
    openModel(onRetry) {
      const { task, projectId } = run;
      const model = run.models.open({ advisor: phase.advisor, retry: phase.retry, task, projectId, onRetry });
      usage.model = model.name;
      const multiplier = model.isLocal ? config.current().harness.local_turn_multiplier : 1;
      return { model, budget: Math.round(phase.turnBudget * multiplier) };
    },
    grant(turns) {
      usage.turn_budget += turns;
      save();
    },
    count({ inputTokens, outputTokens, calls }) {
      usage.turns_used += 1;
      usage.input_tokens += inputTokens;
      usage.output_tokens += outputTokens;
      usage.tool_calls += calls.length;
      save();
    },
    keep({ item, text, calls }) {
      const shortened = calls.map((call) => ({ ...call, input: kept(call.input), output: kept(call.output) }));
      save((grove) => rows.addTurn(grove, id, { item, text: kept(text), calls: shortened }));
    },
    end: (end) => save((grove) => rows.endPhase(grove, id, end)),
  };
}
