// What `all` gives each operation. A read that needs no input needs no line here.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loopbackOrigin } from '../../src-main/base/daemon-file.ts';
import { type Client, createClient } from '../../src-shared/client.ts';
import type { Operation } from '../../src-shared/operations/define.ts';
import { OPERATIONS, type OperationName } from '../../src-shared/operations/index.ts';
import { claudeSession } from '../support/payloads.ts';
import { type Home, sendHook, until } from './harness.ts';

const [SESSIONS_DRAWN, FILES_DRAWN] = [200, 5];

/** Draws from the latest sessions, which both homes have, and from the files that most sessions changed. */
export async function createSamples(home: Home & { project: string }, call: Client['call']) {
  const { project } = home;
  const { sessions } = await call('sessions', { project, limit: SESSIONS_DRAWN });
  const [prompts, changed]: string[][] = [[], []];
  const worked = sessions.filter(({ activity_count, title }) => activity_count >= 20 && title);
  for (const { id } of worked.slice(0, 40)) {
    const { batches, activities } = await call('session', { id });
    prompts.push(
      ...batches.flatMap(({ origin, user_prompt }) => (origin === 'human' && user_prompt) || []).slice(0, 1),
    );
    changed.push(...new Set(activities.flatMap(({ action, file_path }) => (action === 'edit' && file_path) || [])));
  }
  const { entries } = await call('canopy_get_entries', { project, limit: 10_000 });
  const changes = (path: string) => changed.filter((file) => file === path || file === join(project, path)).length;
  const files = entries.filter(({ language }) => language).sort((a, b) => changes(b.path) - changes(a.path));

  let [turn, serial] = [0, 0];
  const draw = <Item>(items: Item[]) => items[turn % items.length];
  const unique = (name: string) => `${name}-${++serial}`;
  const text = () => `${draw(worked).title} (${unique('note')})`;
  return {
    home,
    call,
    project,
    unique,
    text,
    /** Moves on to other inputs. */
    next: () => void turn++,
    session: () => draw(worked).id,
    title: () => (draw(worked).title as string).replace(/^-+/, ''),
    prompt: () => draw(prompts).replace(/^-+/, ''),
    file: () => join(project, draw(files.slice(0, FILES_DRAWN)).path),
    /** An agent's, so that an agent may change it too. */
    async spore() {
      const origin = loopbackOrigin((await call('status', {})).port);
      const agent = createClient(() => ({ origin, token: readFileSync(home.paths.hookToken, 'utf8').trim() }));
      return (await agent.call('remember', { text: text(), project })).id;
    },
  };
}

export type Samples = Awaited<ReturnType<typeof createSamples>>;

interface Case {
  /** Not timed, so it may prepare what the operation acts on. */
  input(samples: Samples): object | Promise<object>;
  /** Puts back what later rows need. */
  undo?(samples: Samples): unknown;
  /** It reads or writes the whole home, so it is called once through each interface, after the other rows. */
  isBulk?: true;
}

const none = () => ({});
const bulk = (input: Case['input']): Case => ({ input, isBulk: true });
const ofSession = (samples: Samples) => ({ session_id: samples.session() });
const ofFile = (samples: Samples) => ({ file: samples.file() });
const ofSpore = async (samples: Samples) => ({ id: await samples.spore() });
const ofProject = ({ project }: Samples) => ({ project });
const ofTask = () => ({ name: 'title-summary' });
const ofGrove = async ({ call, unique }: Samples) => {
  const name = unique('grove');
  await call('groves_create', { name });
  return { name };
};
const ofMap = async ({ call, project }: Samples) => ({
  store_version: (await call('blocks', { project })).store_version,
});
const ofBlock = async (samples: Samples) => {
  const { call, project } = samples;
  const { blocks, store_version } = await call('blocks_scan', { ...(await ofMap(samples)), project, replace: true });
  return { name: blocks[0].name, store_version };
};
const ofSuggestion = async ({ call, project }: Samples) => {
  const [suggestion] = (await call('rules_suggested', { project })).suggestions;
  if (!suggestion) throw new Error('The history has no suggestion left.');
  return { id: suggestion.id };
};
const ofBackup = async ({ call }: Samples) => ({
  path: ((await call('backups', {})).backups[0] ?? (await call('backup', {}))).path,
});
async function newSession({ home, call, project, prompt }: Samples) {
  const session = claudeSession(randomUUID(), { cwd: project });
  for (const event of [session.prompt(prompt(), 'turn'), session.end()]) await sendHook(home, event);
  await until(() => call('session', { id: session.id }).catch(() => null), 10_000);
  return session.id;
}

const CASES: Partial<Record<OperationName, Case | Case['input']>> = {
  session: (samples) => ({ id: samples.session() }),
  read_session: ofSession,
  async activity({ call, session }) {
    return { session_id: session(), id: (await call('session', { id: session() })).activities[0].id };
  },
  injections: ofSession,
  session_digest: ofSession,
  session_commits: ofSession,
  sessions_reset_title: async (samples) => ({ id: await newSession(samples) }),
  sessions_delete: async (samples) => ({ ids: [await newSession(samples)] }),
  pause: { input: none, undo: ({ call }) => call('resume', {}) },
  resume: ({ call }) => call('pause', {}).then(none),
  search: ({ title }) => ({ query: title() }),
  recall: ({ prompt }) => ({ prompt: prompt() }),
  injection_set: () => ({ kind: 'prompt', enabled: true }),
  spore: ofSpore,
  spore_history: ofSpore,
  spore_confirm: ofSpore,
  remember: ({ text, file }) => ({ text: text(), file: [file()] }),
  spore_edit: async (samples) => ({ ...(await ofSpore(samples)), text: samples.text() }),
  supersede: async (samples) => ({ ...(await ofSpore(samples)), text: samples.text() }),
  spore_undo: async ({ call, spore, text }) => ({
    id: (await call('spore_edit', { id: await spore(), text: text() })).id,
  }),
  forget: bulk(ofSpore),
  rules_add: ({ unique }) => ({ text: `Ask before ${unique('deploy')}.`, command: `make ${unique('deploy')}` }),
  async rules_remove({ call, project, unique }) {
    return { id: (await call('rules_add', { text: `Keep ${unique('file')}.`, project })).id };
  },
  rules_approve: bulk(ofSuggestion),
  rules_dismiss: bulk(ofSuggestion),
  suggest_rule: bulk(({ unique }) => ({ text: `Feed ${unique('lemur')} at dawn.` })),
  file_history: ofFile,
  file_stretches: ofFile,
  why: ({ file }) => ({ target: `${file()}:20` }),
  file_outline: ofFile,
  file_importers: ofFile,
  file_risks: ofFile,
  canopy_file: ofFile,
  watch_start: none,
  watch_tick: none,
  watch_stop: { input: none, undo: ({ call, project }) => call('watch_start', { project }) },
  blocks_scan: async (samples) => ({ ...(await ofMap(samples)), replace: true }),
  blocks_edit: async (samples) => ({ ...(await ofBlock(samples)), purpose: samples.unique('purpose') }),
  blocks_export: (samples) => ofBlock(samples).then(none),
  blocks_remove: ofBlock,
  blocks_ratify: async (samples) => ({ store_version: (await ofBlock(samples)).store_version }),
  blocks_reconcile: ofMap,
  blocks_lease: {
    input: async (samples) => ({ ...(await ofMap(samples)), holder: 'bench' }),
    undo: ({ call, project }) => call('blocks_release', { project, holder: 'bench' }),
  },
  projects_add: ({ project }) => ({ path: project }),
  projects_exclude: { input: ofProject, undo: ({ call, project }) => call('projects_include', { project }) },
  projects_include: ({ call, project }) => call('projects_exclude', { project }).then(() => ({ project })),
  projects_delete: ({ project }) => ({ project, dry_run: true }),
  groves_create: ({ unique }) => ({ name: unique('grove') }),
  groves_rename: async (samples) => ({ ...(await ofGrove(samples)), to: samples.unique('grove') }),
  groves_limit: async (samples) => ({ ...(await ofGrove(samples)), none: true }),
  groves_personal: async (samples) => ({ ...(await ofGrove(samples)), state: 'off' }),
  groves_remove: ofGrove,
  sync: () => ({}),
  sync_preview: () => ({ share: 'sessions' }),
  tasks_new: ({ unique }) => ({ name: unique('task') }),
  tasks_enable: ofTask,
  tasks_disable: ofTask,
  connect: () => ({ agents: ['claude-code'], dry_run: true }),
  disconnect: () => ({ agents: ['claude-code'], dry_run: true }),
  settings_expand: () => ({}),
  settings_set: () => ({ key: 'power.idle_after_minutes', value: 10 }),
  doctor: ({ session }) => ({ session: session() }),
  doctor_fix: none,
  doctor_report: none,
  export: bulk(none),
  backup: bulk(none),
  restore_preview: bulk(ofBackup),
  prune: bulk(none),
  purge: bulk(({ unique }) => ({ string: unique('a-leaked-secret'), dry_run: true })),
};

const because = (reason: string, ...names: OperationName[]) => names.map((name) => [name, reason]);

export const LEFT_OUT: Partial<Record<OperationName, string>> = Object.fromEntries([
  ...because('Starts, ends or replaces the app', 'open', 'restart', 'stop', 'update', 'update_check', 'update_retry'),
  ...because('Copies a whole project or file', 'import', 'import_export', 'projects_move', 'projects_merge', 'restore'),
  ...because('The group `observations` times an import', 'memories_import', 'memories_unfollow'),
  ...because(
    'Needs a model, a provider or an agent',
    ...(['tasks_run', 'distil_history', 'runs_show', 'runs_cancel', 'doctor_test'] as const),
    ...(['providers_save', 'providers_remove', 'providers_test', 'providers_models'] as const),
    ...(['embeddings_enable', 'embeddings_cancel', 'embeddings_disable'] as const),
    ...(['skill', 'skill_approve', 'skill_reject', 'skill_remove', 'read_skill'] as const),
    ...(['spore_accept', 'spore_reject'] as const),
  ),
  ...because(
    'Needs a target, and `npm run bench -- sync` times it',
    ...(['sync_add', 'sync_now', 'sync_remove', 'sync_key', 'sync_key_change', 'sync_key_set'] as const),
  ),
  ...because('Needs a PostgreSQL server', 'sync_members', 'sync_members_add', 'sync_members_remove'),
  ...because(
    'Acts on one item that a history need not have',
    ...(['confirm', 'projects_confirm', 'update_dismiss', 'intents_cancel', 'import_cancel', 'alerts_ack'] as const),
    ...(['attachment', 'rules_undo', 'blocks_import', 'blocks_receipt', 'blocks_release'] as const),
  ),
]);

/** The operations that a user or an agent can call. Null stands for one that has neither an input nor a reason. */
export function casesOfOperations(): [OperationName, Case | null][] {
  return (Object.entries(OPERATIONS) as [OperationName, Operation][])
    .filter(([name, { callers }]) => !LEFT_OUT[name] && callers.some((role) => role !== 'harness'))
    .map(([name, { access, input }]) => {
      const given = CASES[name] ?? (access === 'read' && input.safeParse({}).success ? none : null);
      return [name, typeof given === 'function' ? { input: given } : given];
    });
}
