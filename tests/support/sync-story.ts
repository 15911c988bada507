// What three machines may do, and a ledger of what must then be true of all of them.
import { cpSync, existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { DAY, HOUR } from '../../src-main/base/clock.ts';
import { claudeSession } from './payloads.ts';
import type { ProcessMachine } from './sync-process.ts';
import type { Route } from './sync-routes.ts';

export interface Actor extends ProcessMachine {
  route: Route;
}

interface SporeRow {
  id: number;
  uid: string;
  type: string;
  status: string;
  pinned: number;
  content: string;
  successor: string | null;
  /** JSON: the texts that it has had. */
  history: string;
}

const SPORES = `
  SELECT id, uid, type, status, pinned, content, (SELECT uid FROM spores WHERE id = s.superseded_by) AS successor,
    (SELECT json_group_array(DISTINCT content ORDER BY content) FROM spore_revisions
     WHERE spore_id = s.id AND content != s.content) AS history
  FROM spores s ORDER BY uid`;
const TURNS = `
  SELECT session_id, user_prompt, response,
    (SELECT json_group_array(summary) FROM activities WHERE prompt_batch_id = b.id) AS calls
  FROM prompt_batches b ORDER BY session_id, prompt_number`;

/** All that must be the same on every machine. */
export const contentsOf = ({ query }: ProcessMachine) => ({
  spores: query<SporeRow>(SPORES).map(({ id, ...spore }) => spore),
  sessions: query<{ id: string }>('SELECT id FROM sessions ORDER BY id').map(({ id }) => id),
  turns: query<{ session_id: string; user_prompt: string; response: string; calls: string }>(TURNS),
});

/** That a text was written, or something was removed. It binds everyone unless its machine lost it unsent. */
interface Fact {
  kind: 'written' | 'removed';
  /** A word that only one text holds, a spore's uid or a session's id. */
  word: string;
  /** For a text: the uid of its spore, or the id of its session. */
  owner: string;
  by: Actor;
  fate: 'unsent' | 'sent' | 'maybe lost';
}

const SKEWS = [-400 * DAY, -HOUR, 0, HOUR, 3650 * DAY];
const WEIGHTS = {
  remember: 12,
  rememberTwice: 3,
  edit: 10,
  editTwice: 6,
  pin: 5,
  supersede: 5,
  forget: 6,
  addRule: 3,
  removeRule: 2,
  work: 12,
  deleteSession: 2,
  purge: 3,
  exchange: 30,
  exchangeBadly: 8,
  kill: 3,
  skew: 3,
  backUp: 3,
  restore: 3,
  snapshot: 2,
  rollBack: 2,
};

export interface Step {
  action: keyof typeof WEIGHTS;
  machine: number;
  /** Chooses among whatever the action has to choose from. */
  choice: number;
}

/** A shuffled deck, so that every story has each action as often as its weight says. */
export async function stepsOf(seed: number): Promise<Step[]> {
  const deck = Object.entries(WEIGHTS).flatMap(([action, weight]) => Array<string>(weight).fill(action));
  const draw = fc.noBias(fc.record({ order: fc.nat(), machine: fc.nat(2), choice: fc.nat(999) }));
  const draws = await fc.sample(draw, { seed, numRuns: deck.length });
  return draws
    .map((drawn, index) => ({ ...drawn, action: deck[index] as Step['action'] }))
    .sort((a, b) => a.order - b.order);
}

export function createStory(actors: Actor[]) {
  const facts: Fact[] = [];
  const lines: string[] = [];
  const backups = new Map<Actor, string>();
  const liveSessions = new Map<Actor, string>();
  /** The uids of spores that began as one text on two machines. */
  const twins = new Map<string, string[]>();
  let texts = 0;

  const pick = <Item>(items: Item[], choice: number): Item | undefined => items[choice % items.length];
  const nextTo = (actor: Actor) => actors[(actors.indexOf(actor) + 1) % actors.length];
  const sporesOf = (actor: Actor) => actor.query<SporeRow>(SPORES).sort((a, b) => a.id - b.id);
  const memoriesOf = (actor: Actor) => sporesOf(actor).filter(({ type }) => type !== 'rule');
  const activeOf = (actor: Actor) => memoriesOf(actor).filter(({ status }) => status === 'active');
  const uidOf = (actor: Actor, id: number) => sporesOf(actor).find((spore) => spore.id === id)?.uid as string;
  const snapshotOf = ({ paths }: Actor) => `${paths.home}-snapshot`;

  function note(by: Actor, kind: Fact['kind'], word: string, owner = ''): void {
    facts.push({ kind, word, owner, by, fate: 'unsent' });
    lines.push(`    ${by.name}: ${kind} ${word} ${owner}`);
  }

  function decideFate(actor: Actor, fate: Fact['fate'], only?: Fact['kind']): void {
    for (const fact of facts) {
      if (fact.by === actor && fact.fate === 'unsent' && (only ?? fact.kind) === fact.kind) fact.fate = fate;
    }
  }

  function newText() {
    const number = String(++texts).padStart(4, '0');
    return { word: `note${number}`, text: `The note${number} mentions marmot${number}.` };
  }

  async function remember(actor: Actor, { word, text } = newText()): Promise<string> {
    const uid = uidOf(actor, (await actor.call('remember', { text, project: actor.root })).id);
    note(actor, 'written', word, uid);
    return uid;
  }

  async function edit(actor: Actor, spore: SporeRow | undefined): Promise<void> {
    if (!spore) return;
    const { word, text } = newText();
    await actor.call('spore_edit', { id: spore.id, text });
    note(actor, 'written', word, spore.uid);
  }

  /** Both ways, as when a laptop comes online. */
  async function exchange(actor: Actor): Promise<{ sent: number; received: number }> {
    actor.route.open();
    const counts = await actor.sync();
    actor.route.close();
    decideFate(actor, 'sent');
    return counts;
  }

  const actions: Record<Step['action'], (actor: Actor, choice: number) => Promise<unknown>> = {
    remember: (actor) => remember(actor),
    async rememberTwice(actor) {
      const text = newText();
      const uids = [await remember(actor, text), await remember(nextTo(actor), text)];
      for (const uid of uids) twins.set(uid, uids);
    },
    edit: (actor, choice) => edit(actor, pick(activeOf(actor), choice)),
    async editTwice(actor, choice) {
      const theirs = new Map(activeOf(nextTo(actor)).map((spore) => [spore.uid, spore]));
      const common = activeOf(actor).filter(({ uid }) => theirs.has(uid));
      const spore = pick(common, choice);
      await edit(actor, spore);
      await edit(nextTo(actor), spore && theirs.get(spore.uid));
    },
    async pin(actor, choice) {
      const spore = pick(activeOf(actor), choice);
      if (spore) await actor.call('spore_edit', { id: spore.id, pinned: !spore.pinned });
    },
    async supersede(actor, choice) {
      const spore = pick(activeOf(actor), choice);
      if (!spore) return;
      const { word, text } = newText();
      const { id } = await actor.call('supersede', { id: spore.id, text });
      note(actor, 'written', word, uidOf(actor, id));
    },
    async forget(actor, choice) {
      const spore = pick(memoriesOf(actor), choice);
      if (!spore) return;
      await actor.call('forget', { id: spore.id });
      note(actor, 'removed', spore.uid);
    },
    async addRule(actor) {
      const { word, text } = newText();
      const { uid } = await actor.call('rules_add', { text, project: actor.root }, { attended: true });
      note(actor, 'written', word, uid);
    },
    async removeRule(actor, choice) {
      const rule = pick(
        sporesOf(actor).filter(({ type }) => type === 'rule'),
        choice,
      );
      if (!rule) return;
      await actor.call('rules_remove', { id: rule.id }, { attended: true });
      note(actor, 'removed', rule.uid);
    },
    async work(actor, choice) {
      const { word, text } = newText();
      const id = (choice % 3 > 0 && liveSessions.get(actor)) || `session${word.slice(-4)}`;
      liveSessions.set(actor, id);
      const { prompt, tool, stop } = claudeSession(id, { cwd: actor.root });
      await actor.send(prompt(text, word), tool(`call-${word}`, { turn: word }), stop('Done.', word));
      note(actor, 'written', word, id);
    },
    async deleteSession(actor, choice) {
      const id = pick(contentsOf(actor).sessions, choice);
      if (!id) return;
      await actor.call('sessions_delete', { ids: [id] });
      note(actor, 'removed', id);
    },
    // Whether or not the string has reached this machine.
    async purge(actor, choice) {
      const string = pick(
        facts.filter(({ kind }) => kind === 'written'),
        choice,
      )?.word.replace('note', 'marmot');
      if (!string) return;
      await actor.call('purge', { string });
      note(actor, 'removed', string);
    },
    exchange,
    async exchangeBadly(actor, choice) {
      actor.route.openBadly(choice);
      await actor.sync().catch(() => {});
      actor.route.close();
    },
    async kill(actor, choice) {
      await remember(actor);
      actor.route.open();
      const syncing = actor.sync().catch(() => {});
      await sleep(choice % 40);
      await actor.crash(() => syncing.then(actor.route.close));
    },
    skew: (actor, choice) => actor.crash(() => actor.setClockWrongBy(SKEWS[choice % SKEWS.length])),
    backUp: async (actor) => backups.set(actor, (await actor.call('backup', {})).path),
    async restore(_, choice) {
      const [actor, path] = pick([...backups], choice) ?? [];
      if (!actor || !path) return;
      const isWhole = choice % 5 < 3;
      await actor.crash(() => actor.hypha('restore', path, '--yes', ...(isWhole ? ['--wholly'] : [])));
      if (isWhole) decideFate(actor, 'maybe lost', 'written');
      lines.push(`    ${actor.name}: restored ${isWhole ? 'wholly' : 'by merging'}`);
    },
    snapshot: (actor) => actor.crash(() => replaceFolder(snapshotOf(actor), actor.paths.home)),
    // As when a disk or a virtual machine goes back to a snapshot, of which Hypha is told nothing.
    async rollBack(_, choice) {
      const actor = pick(
        actors.filter((each) => existsSync(snapshotOf(each))),
        choice,
      );
      if (!actor) return;
      await actor.crash(() => replaceFolder(actor.paths.home, snapshotOf(actor)));
      backups.delete(actor);
      decideFate(actor, 'maybe lost');
      lines.push(`    ${actor.name}: rolled back`);
    },
  };

  return {
    exchange,
    /** What has happened, for the report of a failure. */
    told: () => lines.join('\n'),
    async take({ action, machine, choice }: Step): Promise<void> {
      lines.push(`${actors[machine].name} ${action} ${choice}`);
      await actions[action](actors[machine], choice);
    },
    /** The words that every machine must hold in the end, and those that none may. */
    verdict() {
      const removals = facts.filter(({ kind }) => kind === 'removed');
      const removed = new Set(removals.filter(({ fate }) => fate !== 'maybe lost').map(({ word }) => word));
      // Whether forgetting a spore takes its twin depends on whether the two had met.
      const atRisk = new Set(removals.flatMap(({ word }) => twins.get(word) ?? word));
      const written = facts.filter(({ kind }) => kind === 'written');
      const kept = written.filter(({ fate, owner }) => fate !== 'maybe lost' && !atRisk.has(owner));
      const taken = written.filter(({ owner }) => removed.has(owner) && !twins.has(owner));
      const purged = [...removed].filter((word) => word.startsWith('marmot'));
      return { kept: kept.map(({ word }) => word), gone: [...purged, ...taken.map(({ word }) => word)] };
    },
  };
}

function replaceFolder(folder: string, source: string): void {
  rmSync(folder, { recursive: true, force: true });
  cpSync(source, folder, { recursive: true });
}
