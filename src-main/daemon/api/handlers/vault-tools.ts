import { existsSync } from 'node:fs';
import { HyphaError } from '../../../../src-shared/errors.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import { HIT_KINDS, type Hit } from '../../../../src-shared/operations/search.ts';
import type { vaultToolOperations } from '../../../../src-shared/operations/vault-tools.ts';
import { toIso } from '../../../base/clock.ts';
import {
  createSpore,
  mergeSpores,
  relatedSpores,
  supersedeByLater,
  type VaultAccess,
} from '../../harness/vault/spores.ts';
import { LONGEST_TEXT, turnInDetail } from '../../harness/vault/turns.ts';
import { tokensToDistil, unprocessed } from '../../harness/vault/unprocessed.ts';
import * as seen from '../../harness/vault/view.ts';
import { excerpt, opening } from '../../memory/digest/excerpt.ts';
import { sporeText } from '../../memory/spores/spores.ts';
import { sessionRow, setSummary } from '../../store/capture/sessions.ts';
import {
  gatedSession,
  openToTasks,
  sessionsAwaitingConsent,
  sessionsPassing,
} from '../../store/harness/session-gate.ts';
import { turnIdAt } from '../../store/memory/digests.ts';
import { listSpores, sporeById } from '../../store/memory/spores.ts';
import { listProjects } from '../../store/projects/projects.ts';
import { takeAnchors } from '../../watcher/anchors/anchoring.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { taskProject, taskView } from '../task-scope.ts';
import { projectPaths } from './project-files.ts';
import { scopedProject } from './scope.ts';

type Found = Output<'vault_search_fts'>;

// A model may write a paragraph, and a title is one line in a list.
const LONGEST_TITLE = 120;
const NO_EMBEDDINGS = 'No embedding model is in use for this project, so only words were searched.';

export function vaultToolHandlers(services: Services): Handlers<keyof typeof vaultToolOperations> {
  const { store, clock, config, alerts, projects, withholding } = services;
  const isWithheld = (sessionId: string): boolean => withholding.isSessionWithheld(sessionId);

  const viewOf = (caller: Caller): seen.View => taskView(services, caller);
  const pathFromRoot = (caller: Caller, file: string): string =>
    projectPaths(services, caller, taskProject(services, caller), file)[0];

  function deskOf(caller: Caller): VaultAccess {
    const { id: projectId, root } = taskProject(services, caller);
    return {
      withView: (work) => work(viewOf(caller)),
      anchor(subject, sessionId) {
        const own = sessionId && sessionRow(viewOf(caller).grove, sessionId)?.worktree;
        return takeAnchors(services, { projectId, worktree: own && existsSync(own) ? own : root }, subject);
      },
      async sporesLike(query, limit) {
        const { hits } = await search({ query, kind: 'spore', limit }, caller, false);
        return hits.flatMap(({ spore_id }) => spore_id ?? []);
      },
      alerts,
      now: () => toIso(clock.now()),
    };
  }

  /** A spore is given whole, and without the session that it came from. */
  function hitForTask({ grove }: seen.View, hit: Hit): Found['hits'][number] {
    const { kind, id, at, text, session_id, prompt_number } = hit;
    if (kind === 'spore' || !session_id) {
      return { kind, at, spore_id: id, text: excerpt(sporeById(grove, id)?.content ?? text, LONGEST_TEXT) };
    }
    if (!prompt_number) return { kind, at, text, session_id };
    return { kind, at, text, session_id, prompt_number, turn_id: turnIdAt(grove, session_id, prompt_number) };
  }

  async function search(input: ParsedInput<'vault_search_fts'>, caller: Caller, wordsOnly: boolean): Promise<Found> {
    const project = taskProject(services, caller);
    const { hits, more, semantic, notice } = await services.memory.search({
      query: input.query,
      projects: [project],
      treeOf: () => ({ projectId: project.id, worktree: project.root }),
      kinds: input.kind ? [input.kind] : HIT_KINDS,
      limit: input.limit,
      offset: 0,
      wordsOnly,
      gate() {
        const view = viewOf(caller);
        return ({ kind, id, session_id }) => {
          if (kind !== 'spore') return session_id !== null && seen.mayRead(view, session_id);
          const spore = sporeById(view.grove, id);
          return spore !== undefined && seen.maySee(view, spore);
        };
      },
    });
    const view = viewOf(caller);
    return {
      hits: hits.map((hit) => hitForTask(view, hit)),
      more,
      notice: notice ?? (wordsOnly || semantic ? null : NO_EMBEDDINGS),
    };
  }

  return {
    vault_unprocessed: (input, caller) => unprocessed(viewOf(caller), input),
    vault_sessions({ limit, offset }, caller) {
      const { grove, projectId, settledBefore } = viewOf(caller);
      const ids = sessionsPassing(grove, { projectId, settledBefore }).filter((id) => !isWithheld(id));
      return { sessions: ids.slice(offset, offset + limit).map((id) => gatedSession(grove, id)), total: ids.length };
    },
    vault_read_turn({ session_id, prompt_number, from_call }, caller) {
      const view = viewOf(caller);
      if (!seen.mayRead(view, session_id)) throw seen.notReadable(`session "${session_id}"`);
      const id = turnIdAt(view.grove, session_id, prompt_number);
      if (!id) throw new HyphaError('not_found', `That session has no turn ${prompt_number}.`);
      return turnInDetail(view.grove, { id, session_id }, from_call);
    },
    vault_spores({ type, file, limit, offset }, caller) {
      const view = viewOf(caller);
      const { id: project_id, root } = taskProject(services, caller);
      const files = file === undefined ? undefined : [pathFromRoot(caller, file)];
      const end = offset + limit;
      const listed = listSpores(view.grove, { project_id, status: 'active', type, files }, end + 1);
      const page = listed.slice(offset, end).filter((spore) => seen.maySee(view, spore));
      return {
        spores: page.map((spore) => seen.sporeForTask(view, root, spore)),
        next_offset: listed.length > end ? end : null,
      };
    },
    vault_related_spores: (_, caller) => relatedSpores(deskOf(caller), taskProject(services, caller).root),
    vault_search_fts: (input, caller) => search(input, caller, true),
    vault_search_semantic: (input, caller) => search(input, caller, false),
    vault_create_spore: (input, caller) =>
      createSpore(deskOf(caller), { ...input, files: input.files.map((file) => pathFromRoot(caller, file)) }),
    vault_merge_spores: (input, caller) => mergeSpores(deskOf(caller), input),
    vault_supersede_spore: (input, caller) => supersedeByLater(deskOf(caller), input),
    vault_set_summary({ session_id, title, summary }, caller) {
      const view = viewOf(caller);
      if (!seen.mayWriteAbout(view, session_id)) throw seen.notReadable(`session "${session_id}"`);
      setSummary(view.grove, session_id, opening(sporeText(title), LONGEST_TITLE), sporeText(summary));
      return { session_id };
    },
    distil_history({ dry_run, ...named }, caller) {
      const scope = scopedProject(services, named, caller);
      const settledBefore = toIso(clock.now());
      const backlog = listProjects(store.state)
        .filter(({ id, root }) => (!scope || id === scope.id) && !projects.isExcluded(root))
        .flatMap(({ id: projectId, grove }) => {
          const db = store.grove(grove);
          const waiting = sessionsAwaitingConsent(db, { projectId, settledBefore }, LONGEST_TEXT);
          const sessions = waiting.filter(({ id }) => !isWithheld(id));
          if (!dry_run)
            openToTasks(
              db,
              sessions.map(({ id }) => id),
            );
          return sessions;
        });
      const { model = null, daily_token_cap } = config.current().harness;
      return {
        sessions: backlog.length,
        turns: backlog.reduce((sum, { turns }) => sum + turns, 0),
        estimated_tokens: backlog.reduce((sum, session) => sum + tokensToDistil(session), 0),
        model,
        daily_token_cap,
        agreed: !dry_run,
      };
    },
  };
}
