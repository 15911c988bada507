import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { alertTitle } from '../../../../src-shared/alert-kinds.ts';
import { INSIGHT_KINDS, type InsightKind, type Risk } from '../../../../src-shared/operations/insights.ts';
import { type ChangeRow, changeOf, changesIn, vanishedFiles } from '../../store/watcher/recent-changes.ts';
import { MOST_EDITS_FOLLOWED, type WithView } from './bursts.ts';
import { MOST_EVIDENCE, risksOf, vanishing } from './risks.ts';
import type { View } from './view.ts';

/** An alert that should be open. A summary has no path. */
export interface Verdict extends Risk {
  path: string | null;
}

// More of one kind than anyone reads. The rest share one alert.
const MOST_OF_A_KIND = 10;
const DRIFT = 'graph_vs_disk_drift';

function judgeEdit(view: View, { path, previous_commit_in, committed_in }: ChangeRow): Verdict[] {
  // What went in with the file's previous commit, or before it, belongs to earlier work.
  const changedToo = (other: string): boolean => {
    const change = changeOf(view.db, view.tree.id, other);
    return change !== undefined && (change.committed_in === null || change.committed_in > previous_commit_in);
  };
  const subject = { path, isCommitted: committed_in !== null, changedToo };
  return risksOf(view, subject, INSIGHT_KINDS).map((risk) => ({ ...risk, path }));
}

function driftSummary({ tree }: View, files: ChangeRow[]): Verdict {
  const byGit = files.every((file) => file.state === 'git');
  const amount = files.length === 1 ? 'An indexed file' : `${files.length} indexed files`;
  return {
    kind: DRIFT,
    path: null,
    message: `${amount} vanished from ${tree.worktree}${byGit ? ' in a checkout, pull or stash' : ''}.`,
    confidence: 1,
    evidence: files.slice(0, MOST_EVIDENCE).map((file) => file.path),
    suggested_action: byGit
      ? 'The index has followed. Tell any agent at work there that the code has changed.'
      : 'Restore them if that was a mistake. Otherwise update what refers to them.',
  };
}

function judgeVanished(view: View): Verdict[] {
  const files = vanishedFiles(view.db, view.tree.id);
  if (files.length > MOST_OF_A_KIND || files.some((file) => file.state !== 'edit')) return [driftSummary(view, files)];
  return files.map((file) => ({ kind: DRIFT, path: file.path, ...vanishing(file) }));
}

function capped(kind: InsightKind, verdicts: Verdict[]): Verdict[] {
  const ofKind = verdicts.filter((verdict) => verdict.kind === kind);
  const rest = ofKind.slice(MOST_OF_A_KIND);
  if (!rest[0] || rest.length === 1) return ofKind;
  const summary: Verdict = {
    kind,
    path: null,
    message: `${alertTitle(kind)}: the same goes for ${rest.length} more files.`,
    confidence: Math.min(...rest.map((verdict) => verdict.confidence)),
    evidence: rest.slice(0, MOST_EVIDENCE).map((verdict) => verdict.message),
    suggested_action: 'Run `hypha risks FILE` for any of them.',
  };
  return [...ofKind.slice(0, MOST_OF_A_KIND), summary];
}

/** Every alert that the work under way in a tree calls for. It follows from stored rows, so a restart changes none. */
export async function verdictsOn(withView: WithView): Promise<Verdict[]> {
  const verdicts = withView(judgeVanished) ?? [];
  const changed = withView(({ db, tree }) => changesIn(db, tree.id, 'edit', MOST_EDITS_FOLLOWED)) ?? [];
  const edits = changed.filter((edit) => edit.after !== null);
  for (const edit of edits.sort((a, b) => a.began_in - b.began_in || a.path.localeCompare(b.path))) {
    await yieldToEvents();
    const found = withView((view) => judgeEdit(view, edit));
    if (!found) return [];
    verdicts.push(...found);
  }
  return INSIGHT_KINDS.flatMap((kind) => capped(kind, verdicts));
}
