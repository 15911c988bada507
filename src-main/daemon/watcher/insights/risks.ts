import type { InsightKind, Risk } from '../../../../src-shared/operations/insights.ts';
import type { FileEvent } from '../../store/watcher/insights.ts';
import { type ChangeRow, changeOf } from '../../store/watcher/recent-changes.ts';
import { companionsOf } from './companions.ts';
import { EARLIER_DAYS, eventsOf, partnersOf, RECENT_DAYS, recordOf, rounded } from './file-record.ts';
import type { View } from './view.ts';

/** A changed file, and what is known of the work that it is part of. */
interface Subject {
  path: string;
  isCommitted?: boolean;
  changedToo(path: string): boolean;
}

type Finding = Omit<Risk, 'kind'>;
type Rule = (view: View, subject: Subject) => Finding | null;

// As many as a sentence can hold, and as many lines as an alert's card shows well.
const MOST_NAMED = 3;
export const MOST_EVIDENCE = 10;
// A test that imports a file may only be using it to test another.
const COMPANION_CONFIDENCE = { name: 0.8, import: 0.6 };

function listed(files: { path: string }[]): string {
  const named = files.slice(0, MOST_NAMED).map(({ path }) => path);
  return named.join(', ') + (files.length > MOST_NAMED ? ` and ${files.length - MOST_NAMED} more` : '');
}

function describeEvent({ at, sha, is_defect, session_id }: FileEvent): string {
  const day = at.slice(0, 'YYYY-MM-DD'.length);
  if (!sha) return `${day}: a command failed until it was edited, in session ${session_id}`;
  return `${day}: ${is_defect ? 'fix ' : ''}commit ${sha.slice(0, 8)}`;
}

const coChange: Rule = (view, { path, isCommitted, changedToo }) => {
  const missing = partnersOf(view, path, isCommitted).filter((partner) => !changedToo(partner.path));
  if (!missing[0]) return null;
  return {
    message: `${path} usually changes together with ${listed(missing)}, not changed so far.`,
    confidence: missing[0].confidence,
    evidence: missing.map(
      (one) => `${one.path} was in ${one.support} of its commits (${Math.round(one.confidence * 100)}%)`,
    ),
    suggested_action: 'Check whether the change is needed there too.',
  };
};

const testCompanion: Rule = ({ db, tree }, { path, changedToo }) => {
  const tests = companionsOf(db, tree, path);
  if (!tests[0] || tests.some((test) => changedToo(test.path))) return null;
  return {
    message: `${path} is tested by ${listed(tests)}, not changed so far.`,
    confidence: COMPANION_CONFIDENCE[tests[0].found_by],
    evidence: tests.map((test) => `${test.path} ${test.found_by === 'name' ? 'is named after' : 'imports'} it`),
    suggested_action: `Run ${tests.length === 1 ? 'the test, and extend it' : 'the tests, and extend them'} if behaviour has changed.`,
  };
};

const trustDrop: Rule = (view, { path }) => {
  const events = eventsOf(view, path);
  const { low_trust, trust, defects } = recordOf(events, view.now);
  if (!low_trust) return null;
  return {
    message: `${path} has needed ${defects} fixes lately, which is most of its recent changes.`,
    confidence: rounded(1 - trust),
    evidence: events.filter((event) => event.is_defect).map(describeEvent),
    suggested_action: 'Review the change with care, and add a test for what keeps breaking.',
  };
};

const tremor: Rule = (view, { path }) => {
  const events = eventsOf(view, path);
  const { speeding_up, recent_changes: recent, earlier_changes: earlier } = recordOf(events, view.now);
  if (!speeding_up) return null;
  return {
    message: `${path} was in ${recent} commits in the last ${RECENT_DAYS} days, and in ${earlier} in the ${EARLIER_DAYS} before.`,
    confidence: rounded(recent / (recent + earlier + 1)),
    evidence: events.filter((event) => event.sha).map(describeEvent),
    suggested_action: 'Check whether it does too many jobs, or whether others are working on it too.',
  };
};

export function vanishing({ path, before, at }: ChangeRow): Finding {
  return {
    message: `${path} was indexed, and vanished from the disk.`,
    confidence: 1,
    evidence: [`Found missing at ${at}`, `Last indexed with content hash ${before?.slice(0, 12)}`],
    suggested_action: 'Restore it if that was a mistake. Otherwise update what refers to it.',
  };
}

const drift: Rule = ({ db, tree }, { path }) => {
  const change = changeOf(db, tree.id, path);
  return change?.after === null && change.committed_in === null ? vanishing(change) : null;
};

const RULES: Record<InsightKind, Rule> = {
  co_change_prediction: coChange,
  untouched_test_companion: testCompanion,
  trust_drop: trustDrop,
  tremor_hotspot: tremor,
  graph_vs_disk_drift: drift,
};

/** The one judgement behind alerts, hints and `file_risks`. */
export function risksOf(view: View, subject: Subject, kinds: readonly InsightKind[]): Risk[] {
  return kinds.flatMap((kind) => {
    const finding = RULES[kind](view, subject);
    return finding ? { kind, ...finding, evidence: finding.evidence.slice(0, MOST_EVIDENCE) } : [];
  });
}
