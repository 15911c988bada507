// The rules that wait for the user's word: those found in the user's own words, teammates' rules, and the few
// that agents suggest.
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import PQueue from 'p-queue';
import { HyphaError } from '../../../../../src-shared/errors.ts';
import { LIMITS } from '../../../../../src-shared/limits.ts';
import type { RuleSuggestion } from '../../../../../src-shared/operations/rule-suggestions.ts';
import { withProject, withProjectIfAny } from '../../../projects/project-grove.ts';
import { eachGrove } from '../../../runtime/alerts/each-grove.ts';
import { isTextForgotten, markTextForgotten } from '../../../store/memory/forgotten.ts';
import * as rows from '../../../store/memory/rule-suggestions.ts';
import { dismissOffer, listRules } from '../../../store/memory/rules.ts';
import { copyProjectToGrove, listProjects, type ProjectRow } from '../../../store/projects/projects.ts';
import type { MemoryContext } from '../../context.ts';
import { checkDraft, isSameRule, type RuleDraft } from '../changes.ts';
import type { Rules } from '../rules.ts';
import type { DirectionsOf } from './directions.ts';
import { decisionText, type Found, type Mined, repeats, suggestionId, type Worded, withGist } from './mining.ts';
import { type Directions, type Gist, signatureOf } from './similarity.ts';

export interface Waiting extends RuleSuggestion, Found {
  project: ProjectRow;
}

export interface RuleSuggestions {
  /** Those of one project, or else of all. The best first. */
  waiting(projectId?: string): Promise<Waiting[]>;
  /** Takes a suggestion off the list for good, unless `act` throws. */
  decide<Result>(id: string, act: (suggestion: Waiting) => Result): Promise<Result>;
  /** For an agent. Returns the suggestion's id. */
  suggest(project: ProjectRow, draft: RuleDraft, sessionId?: string): Promise<string>;
}

// The gate reads the database for each session.
const SESSIONS_PER_SLICE = 200;

export function createRuleSuggestions(
  { store, config, alerts, jobs, gate }: MemoryContext,
  rules: Rules,
  directionsOf: DirectionsOf,
): RuleSuggestions {
  const lastMined = new Map<string, Mined & { model: string | null; directions: Directions }>();
  // One at a time, so that a suggestion is decided once, and mining never fills the job thread.
  const queue = new PQueue({ concurrency: 1 });

  const fromAgents = ({ id }: ProjectRow): rows.AgentSuggestion[] =>
    withProjectIfAny(store, id, (grove) => rows.agentSuggestionsOf(grove, id)) ?? [];
  const isDecided = (projectId: string, mark: string): boolean =>
    withProject(store, projectId, (grove) => isTextForgotten(grove, decisionText(projectId, mark)));

  async function quotable(sessionIds: string[]): Promise<string[]> {
    const allowed: string[] = [];
    for (const [index, sessionId] of sessionIds.entries()) {
      if (!gate.whyNotOut({ sessionId })) allowed.push(sessionId);
      if ((index + 1) % SESSIONS_PER_SLICE === 0) await yieldToEvents();
    }
    return allowed;
  }

  function settledIn(project: ProjectRow): Worded[] {
    const settled = [...rules.holdingIn(project.id), ...fromAgents(project).filter(({ decided }) => decided)];
    return settled.map(({ text, command, file }) => ({ text, command, file }));
  }

  async function mine(project: ProjectRow): Promise<Found[]> {
    const { id: projectId } = project;
    const held = withProjectIfAny(store, projectId, (grove) => ({
      file: grove.file,
      sessionIds: rows.sessionsOfProject(grove, projectId),
    }));
    const sessionIds = await quotable(held?.sessionIds ?? []);
    if (!held || sessionIds.length === 0) return [];
    const model = config.current().embeddings.model ?? null;
    const order = { file: held.file, projectId, sessionIds, settled: settledIn(project), model };
    const mineWith = async (directions: Directions): Promise<Mined> => {
      const last = lastMined.get(projectId);
      const mined =
        (await jobs.run('mineRuleSuggestions', { ...order, directions, stamp: last?.stamp })) ?? (last as Mined);
      lastMined.set(projectId, { ...mined, model, directions });
      return mined;
    };
    // Only mining tells which texts are to be embedded, so new ones take a second pass.
    const last = lastMined.get(projectId);
    const used: Directions = last?.model === model ? last.directions : new Map();
    const mined = await mineWith(used);
    const directions = await directionsOf(project, mined.comparable);
    const isSame = directions.size === used.size && directions.keys().every((text) => used.has(text));
    return (isSame ? mined : await mineWith(directions)).found;
  }

  /** Readies texts to be compared with each other. */
  async function gistsFor(
    project: ProjectRow,
    texts: Worded[],
  ): Promise<<Text extends Worded>(one: Text) => Text & Gist> {
    const directions = await directionsOf(
      project,
      texts.map(({ text }) => text),
    );
    return (one) => withGist(one, directions);
  }

  /** The user's own words for a rule go before an agent's. */
  async function undecidedFromAgents(project: ProjectRow, mined: Found[]): Promise<Found[]> {
    const undecided = fromAgents(project).filter(
      ({ decided, session_id }) => !decided && !gate.whyNotOut({ sessionId: session_id ?? undefined }),
    );
    if (undecided.length === 0) return [];
    const known = [...settledIn(project), ...mined];
    const gist = await gistsFor(project, [...known, ...undecided]);
    const settled = known.map(gist);
    return undecided
      .map(gist)
      .filter((row) => !isDecided(project.id, signatureOf(row)) && !settled.some((other) => repeats(row, other)))
      .map((row) => {
        const { id, text, command, file } = row;
        return { id, text, command, file, score: 0, sessions: 0, sources: [], marks: [signatureOf(row)] };
      });
  }

  function fromTeammates({ id: projectId }: ProjectRow): Omit<Waiting, 'project' | 'project_id' | 'project_name'>[] {
    const offered = withProjectIfAny(store, projectId, (grove) => listRules(grove, 'offered')) ?? [];
    const holding = rules.holdingIn(projectId);
    return offered
      .filter((rule) => rule.project_id === projectId && !holding.some((other) => isSameRule(rule, other)))
      .map(({ uid: id, text, command, file, block, teammate }) => {
        const unmined = { score: 0, sessions: 0, sources: [], marks: [] };
        return { id, text, command, file, block, author: 'teammate', teammate: teammate ?? undefined, ...unmined };
      });
  }

  async function waitingIn(project: ProjectRow): Promise<Waiting[]> {
    if (gate.whyNotOut({ folder: project.root })) return [];
    const place = { project, project_id: project.id, project_name: project.name };
    const mined = await mine(project);
    return [
      ...fromTeammates(project).map((offer): Waiting => ({ ...offer, ...place })),
      ...mined.map((found): Waiting => ({ ...found, ...place, author: 'hypha' })),
      ...(await undecidedFromAgents(project, mined)).map((found): Waiting => ({ ...found, ...place, author: 'agent' })),
    ];
  }

  async function waitingInAll(onlyId?: string): Promise<Waiting[]> {
    const projects = listProjects(store.state);
    for (const id of lastMined.keys()) if (!projects.some((project) => project.id === id)) lastMined.delete(id);
    // A grove that cannot be read raises an alert, and spoils no other's list.
    const readable = onlyId ? [] : eachGrove({ store, alerts }, ({ name }) => name);
    const asked = projects.filter(({ id, grove }) => (onlyId ? id === onlyId : readable.includes(grove)));
    const lists: Waiting[][] = [];
    for (const project of asked) lists.push(await waitingIn(project));
    return lists.flat();
  }

  function shortlist(waiting: Waiting[]): Waiting[] {
    const { hypha = [], agent = [], teammate = [] } = Object.groupBy(waiting, ({ author }) => author);
    const byAgents = agent.slice(0, LIMITS.agentSuggestions.most);
    return [
      ...teammate,
      ...hypha.sort((a, b) => b.score - a.score).slice(0, LIMITS.suggestions.most - byAgents.length),
      ...byAgents,
    ];
  }

  async function decide<Result>(id: string, act: (suggestion: Waiting) => Result): Promise<Result> {
    // It has usually just been listed, and then no other project needs to be read.
    const [projectId] = [...lastMined].find(([, { found }]) => found.some((one) => one.id === id)) ?? [];
    const suggestion = (await waitingInAll(projectId)).find((waiting) => waiting.id === id);
    if (!suggestion) {
      throw new HyphaError(
        'not_found',
        `No suggestion with id "${id}" is waiting. \`hypha rules suggested\` lists them.`,
      );
    }
    const result = act(suggestion);
    withProject(store, suggestion.project_id, (grove) =>
      grove.transaction(() => {
        for (const mark of suggestion.marks) markTextForgotten(grove, decisionText(suggestion.project_id, mark));
        rows.markAgentSuggestionDecided(grove, id);
        dismissOffer(grove, id);
      }),
    );
    return result;
  }

  async function suggest(project: ProjectRow, draft: RuleDraft, sessionId?: string): Promise<string> {
    const { text, command, file } = checkDraft(draft);
    const waiting = await waitingIn(project);
    // A draft of a withheld session is not sent to a provider.
    const isWithheld = gate.whyNotOut({ sessionId, folder: project.root });
    const gist = await gistsFor(
      project,
      isWithheld ? [] : [{ text, command, file }, ...waiting, ...settledIn(project)],
    );
    const suggested = gist({ text, command, file });
    const signature = suggested.terms.size > 0 ? signatureOf(suggested) : text;
    const id = suggestionId(project.id, `agent ${signature}`);
    const twin = waiting.find((other) => other.id === id || repeats(suggested, gist(other)));
    if (twin) return twin.id;
    const isKnown = fromAgents(project).some((row) => row.id === id) || isDecided(project.id, signature);
    if (isKnown || settledIn(project).some((other) => repeats(suggested, gist(other)))) {
      throw new HyphaError('conflict', 'The user has already made or dismissed such a rule.');
    }
    if (waiting.filter(({ author }) => author === 'agent').length >= LIMITS.agentSuggestions.most) {
      throw new HyphaError(
        'too_large',
        `${LIMITS.agentSuggestions.most} suggestions from agents already wait for the user.`,
      );
    }
    withProject(store, project.id, (grove) => {
      copyProjectToGrove(grove, project);
      rows.addAgentSuggestion(grove, {
        id,
        project_id: project.id,
        session_id: sessionId ?? null,
        text,
        command,
      });
    });
    return id;
  }

  return {
    waiting: (projectId) => queue.add(async () => shortlist(await waitingInAll(projectId))),
    decide: (id, act) => queue.add(() => decide(id, act)),
    suggest: (...given) => queue.add(() => suggest(...given)),
  };
}
