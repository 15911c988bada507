import { GROVE_CAPTURE } from './grove-001-capture.ts';
import { GROVE_SPORES } from './grove-002-spores.ts';
import { GROVE_SEARCH } from './grove-003-search.ts';
import { GROVE_INJECTIONS } from './grove-004-injections.ts';
import { GROVE_VECTORS } from './grove-005-vectors.ts';
import { GROVE_CANOPY } from './grove-006-canopy.ts';
import { GROVE_OUTLINES } from './grove-007-outlines.ts';
import { GROVE_ANCHORS } from './grove-008-anchors.ts';
import { GROVE_INSIGHTS } from './grove-009-insights.ts';
import { GROVE_BLOCKS } from './grove-010-blocks.ts';
import { GROVE_RUNS } from './grove-011-runs.ts';
import { GROVE_DISTILLING } from './grove-012-distilling.ts';
import { GROVE_SKILLS } from './grove-013-skills.ts';
import { GROVE_REMARKS } from './grove-014-remarks.ts';
import { GROVE_TURNS } from './grove-015-turns.ts';
import { GROVE_SEARCH_REMARKS } from './grove-016-search-remarks.ts';
import { GROVE_PHRASES } from './grove-017-phrases.ts';
import { GROVE_BRIEFINGS } from './grove-018-briefings.ts';
import { GROVE_FIXES } from './grove-019-fixes.ts';
import { GROVE_PROFILES } from './grove-020-profiles.ts';
import { GROVE_TOMBSTONES } from './grove-021-tombstones.ts';
import { GROVE_REVISIONS } from './grove-022-revisions.ts';
import { GROVE_REDACTION } from './grove-023-redaction.ts';
import { GROVE_PERSONAL } from './grove-024-personal.ts';
import { GROVE_RULES } from './grove-025-rules.ts';
import { GROVE_EDITED_FILES } from './grove-026-edited-files.ts';
import { GROVE_RULE_SUGGESTIONS } from './grove-027-rule-suggestions.ts';
import { GROVE_PASSAGES } from './grove-028-passages.ts';
import { GROVE_SPORE_TEXTS } from './grove-029-spore-texts.ts';
import { GROVE_SIFTING } from './grove-030-sifting.ts';
import { GROVE_FAILURE_KINDS } from './grove-031-failure-kinds.ts';
import { GROVE_FIX_KEYS } from './grove-032-fix-keys.ts';
import { GROVE_SUMMARIES } from './grove-033-summaries.ts';
import { GROVE_IMPORTED_SPORES } from './grove-034-imported-spores.ts';
import { GROVE_STREAMS } from './grove-035-streams.ts';
import { GROVE_CONVERGENCE } from './grove-036-convergence.ts';
import { GROVE_OUTGOING } from './grove-037-outgoing.ts';
import { GROVE_SESSION_TEAMMATES } from './grove-038-session-teammates.ts';
import { GROVE_ARRIVALS } from './grove-039-arrivals.ts';
import { GROVE_RESENDING } from './grove-040-resending.ts';
import { STATE_SPINE } from './state-001-spine.ts';
import { STATE_PROJECTS } from './state-002-projects.ts';
import { STATE_HISTORY } from './state-003-history.ts';
import { STATE_WATCHES } from './state-004-watches.ts';
import { STATE_SPENDING } from './state-005-spending.ts';
import { STATE_SCHEDULES } from './state-006-schedules.ts';
import { STATE_PURGES } from './state-007-purges.ts';
import { STATE_MERGES } from './state-008-merges.ts';
import { STATE_LOSS } from './state-009-loss.ts';
import { STATE_TOMBSTONES } from './state-010-tombstones.ts';
import { STATE_IDENTITY } from './state-011-identity.ts';
import { STATE_LEFT_OUT } from './state-012-left-out.ts';
import { STATE_PERSONAL } from './state-013-personal.ts';
import { STATE_OVERFLOWS } from './state-014-overflows.ts';
import { STATE_IMPORTED_MEMORIES } from './state-015-imported-memories.ts';
import { STATE_LINKS } from './state-016-links.ts';
import { STATE_ERASURE } from './state-017-erasure.ts';

export const STATE_MIGRATIONS: readonly string[] = [
  STATE_SPINE,
  STATE_PROJECTS,
  STATE_HISTORY,
  STATE_WATCHES,
  STATE_SPENDING,
  STATE_SCHEDULES,
  STATE_PURGES,
  STATE_MERGES,
  STATE_LOSS,
  STATE_TOMBSTONES,
  STATE_IDENTITY,
  STATE_LEFT_OUT,
  STATE_PERSONAL,
  STATE_OVERFLOWS,
  STATE_IMPORTED_MEMORIES,
  STATE_LINKS,
  STATE_ERASURE,
];
export const GROVE_MIGRATIONS: readonly string[] = [
  GROVE_CAPTURE,
  GROVE_SPORES,
  GROVE_SEARCH,
  GROVE_INJECTIONS,
  GROVE_VECTORS,
  GROVE_CANOPY,
  GROVE_OUTLINES,
  GROVE_ANCHORS,
  GROVE_INSIGHTS,
  GROVE_BLOCKS,
  GROVE_RUNS,
  GROVE_DISTILLING,
  GROVE_SKILLS,
  GROVE_REMARKS,
  GROVE_TURNS,
  GROVE_SEARCH_REMARKS,
  GROVE_PHRASES,
  GROVE_BRIEFINGS,
  GROVE_FIXES,
  GROVE_PROFILES,
  GROVE_TOMBSTONES,
  GROVE_REVISIONS,
  GROVE_REDACTION,
  GROVE_PERSONAL,
  GROVE_RULES,
  GROVE_EDITED_FILES,
  GROVE_RULE_SUGGESTIONS,
  GROVE_PASSAGES,
  GROVE_SPORE_TEXTS,
  GROVE_SIFTING,
  GROVE_FAILURE_KINDS,
  GROVE_FIX_KEYS,
  GROVE_SUMMARIES,
  GROVE_IMPORTED_SPORES,
  GROVE_STREAMS,
  GROVE_CONVERGENCE,
  GROVE_OUTGOING,
  GROVE_SESSION_TEAMMATES,
  GROVE_ARRIVALS,
  GROVE_RESENDING,
];
