import { PERSONAL_PROJECT } from '../../../../src-shared/operations/groves.ts';
import { type Hit, isSporeKind } from '../../../../src-shared/operations/search.ts';
import { type HitPlace, hitPlace } from '../../store/memory/search-hits.ts';
import { SOURCE_OF, sourceRows } from '../../store/memory/search-index.ts';
import { projectById } from '../../store/projects/projects.ts';
import type { Store } from '../../store/store.ts';
import { plainText } from '../digest/prose.ts';
import { cutIntoPassages } from '../semantic/passages.ts';
import { documentText } from './documents.ts';
import type { Candidate } from './ranking.ts';
import { type Sought, snippet } from './snippet.ts';

export type Judged = Candidate & Pick<Hit, 'warning'>;

export const REWOUND = 'the user rewound this turn';
const REJECTED = 'the user rejected this plan';

function warningOf({ kind, warning }: Judged, { rewound, rejected }: Partial<HitPlace>): string | null {
  if (isSporeKind(kind)) return warning;
  return [rejected && REJECTED, rewound && REWOUND].filter(Boolean).join(', and ') || null;
}

/** A candidate whose row has gone since it was ranked gives no hit. */
export function toHits(store: Store, candidates: Judged[], sought: Sought): Hit[] {
  return candidates.flatMap((candidate) => {
    const { grove, kind, id, score, passage } = candidate;
    const { row, place } = store.withGrove(grove, (db) => ({
      row: sourceRows(db, SOURCE_OF[kind], [id])[0],
      place: hitPlace(db, SOURCE_OF[kind], id),
    }));
    const project = row && projectById(store.state, row.project_id);
    if (!row?.[kind] || !place || !project) return [];
    const matched = passage === undefined ? undefined : cutIntoPassages(row[kind])[passage];
    const text = matched ?? documentText(row, kind);
    // A command and its output are not Markdown.
    const shown = snippet(SOURCE_OF[kind] === 'activity' ? text : plainText(text), sought);
    const { rewound, rejected, teammate = null, ...where } = place;
    const warning = warningOf(candidate, { rewound, rejected });
    const owner = { project_id: project.id, project_name: project.name, personal: project.id === PERSONAL_PROJECT };
    return { kind, id, ...where, teammate, ...owner, ...shown, warning, score };
  });
}
