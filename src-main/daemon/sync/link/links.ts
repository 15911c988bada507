// The home's links: adding, changing and removing them, and keeping a runner for each.

import { errorSentence, HyphaError } from '../../../../src-shared/errors.ts';
import { DEFAULT_GROVE, PERSONAL_GROVE } from '../../../../src-shared/operations/groves.ts';
import type { Output, ParsedInput } from '../../../../src-shared/operations/index.ts';
import { linkFlag, linkTitle, type SyncLink } from '../../../../src-shared/operations/sync.ts';
import { SECOND } from '../../../base/clock.ts';
import { withDeadline } from '../../../base/deadline.ts';
import { ensurePersonalProject } from '../../projects/personal.ts';
import { forgetUnlinked } from '../../store/sync/erasures.ts';
import { type LinkRow, linkOfGrove, listLinks, removeLink, saveLink } from '../../store/sync/links.ts';
import { stopRecording } from '../../store/sync/outgoing.ts';
import { forgetStreams } from '../../store/sync/streams.ts';
import { previewOf } from '../outgoing/staying.ts';
import { type Key, makeKey, parseKey } from '../records/key.ts';
import { identifyMachine } from './machine.ts';
import { type LinkContext, openLink } from './open-link.ts';
import { createRunner, type Problem, type Runner } from './runner.ts';
import { readSecrets, removeSecrets, reportLostLinks, type Secrets, secretsPath, writeSecrets } from './secrets.ts';
import { choicesOf, setUpLink, withKey } from './set-up.ts';
import { describeBroken, describeLink } from './status.ts';

type Scope = ParsedInput<'sync_key'>;

export interface Links {
  status(): Output<'sync'>;
  preview(input: ParsedInput<'sync_preview'>): Promise<Output<'sync_preview'>>;
  /** A folder is given by its full path. */
  add(input: ParsedInput<'sync_add'>): Promise<Output<'sync_add'>>;
  now(input: ParsedInput<'sync_now'>): Promise<Output<'sync_now'>>;
  remove(scope: Scope): Promise<Output<'sync_remove'>>;
  /** The link that a command means, with its key and password. */
  find(scope: Scope): { link: LinkRow; secrets: Secrets };
  changeKey(scope: Scope): Promise<string>;
  setKey(scope: Scope, key: string): Promise<void>;
  /** No round runs during `work`, which may change a grove's name. */
  whileStopped(work: () => Promise<void>): Promise<void>;
  /** Has every link look for news shortly. */
  wake(): void;
  rest(): Promise<void>;
  close(): Promise<void>;
}

const ALERTS = ['sync_failing', 'sync_damaged', 'sync_waiting'] as const;
// A target that hangs must not keep anyone from leaving it.
const LAST_ROUND = 20 * SECOND;

export function createLinks(context: LinkContext): Links {
  const { alerts, log, paths, store } = context;
  const runners = new Map<string, Runner>();
  /** Why a link has no runner. */
  const broken = new Map<string, Problem>();
  let changes: Promise<unknown> = Promise.resolve();
  let isPaused = false;
  let isClosed = false;

  function groveOf({ grove, personal }: Scope): string {
    if (grove && personal) throw new HyphaError('invalid_input', 'Give --grove or --personal, not both.');
    if (personal) return PERSONAL_GROVE;
    if (!grove || store.groveNames().includes(grove)) return grove ?? DEFAULT_GROVE;
    throw new HyphaError(
      'not_found',
      `There is no grove called "${grove}". \`hypha groves create ${grove}\` makes it.`,
    );
  }

  function linkOf(scope: Scope): LinkRow {
    const [only, ...more] = listLinks(store.state);
    if (only && more.length === 0 && !scope.grove && !scope.personal) return only;
    const grove = groveOf(scope);
    const link = linkOfGrove(store.state, grove);
    if (link) return link;
    throw new HyphaError('not_found', `${linkTitle(grove)} does not sync. \`hypha sync\` lists what does.`);
  }

  /** A guess could hand out or change the wrong key, and leave a removed member's key working. */
  function namedLink(scope: Scope): LinkRow {
    const flags = listLinks(store.state).map(({ grove }) => linkFlag(grove));
    if (flags.length < 2 || scope.grove || scope.personal) return linkOf(scope);
    throw new HyphaError('invalid_input', `Several groves sync. Say which: ${flags.join(', or ')}.`);
  }

  function secretsOf({ id }: LinkRow): Secrets {
    const secrets = readSecrets(paths, id);
    if (secrets) return secrets;
    const remedy = 'Run `hypha sync add` again, with the same target and --key.';
    throw new HyphaError('conflict', `Its key, ${secretsPath(paths, id)}, is missing or damaged. ${remedy}`);
  }

  /** The link's runner, which is started if need be. Undefined, with an alert, if it cannot be. */
  function runnerOf(row: LinkRow): Runner | undefined {
    if (runners.has(row.id) || isPaused || isClosed) return runners.get(row.id);
    try {
      const machine = identifyMachine(paths);
      runners.set(row.id, createRunner(openLink(context, { ...row, machine: machine.id }, machine, secretsOf(row))));
      broken.delete(row.id);
    } catch (error) {
      const problem = { message: errorSentence(error), remedy: 'Changes wait on this machine until then.' };
      broken.set(row.id, problem);
      const message = `${linkTitle(row.grove)} cannot sync. ${problem.message}`;
      alerts.raise({ kind: 'sync_failing', key: row.id, message, suggestedAction: problem.remedy });
    }
    return runners.get(row.id);
  }

  function wake(): void {
    for (const row of listLinks(store.state)) runnerOf(row)?.soon();
  }

  async function stopAll(): Promise<void> {
    await Promise.all(Array.from(runners.values(), (runner) => runner.stop()));
    runners.clear();
  }

  /** Changes to links take turns. */
  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = changes.then(work);
    changes = result.catch(() => {});
    return result;
  }

  /** Only in a turn. The runners are made anew, from what `work` has saved. */
  async function restartAfter(work: () => void | Promise<void>): Promise<void> {
    isPaused = true;
    try {
      await stopAll();
      if (isClosed) throw new HyphaError('unavailable', 'Hypha is closing.');
      await work();
    } finally {
      isPaused = false;
      if (!isClosed) wake();
    }
  }

  function describe(row: LinkRow): SyncLink {
    try {
      const runner = runnerOf(row);
      if (runner) return describeLink(row, runner);
      return { ...describeBroken(row, broken.get(row.id) ?? null), ...(isPaused && { state: 'syncing' }) };
    } catch (error) {
      return describeBroken(row, { message: errorSentence(error), remedy: '`hypha alerts` says what to do.' });
    }
  }

  const status = (): Output<'sync'> => ({ links: listLinks(store.state).map(describe) });

  async function add(input: ParsedInput<'sync_add'>): Promise<Output<'sync_add'>> {
    context.hold.refuse();
    const { row, secrets } = await setUpLink(context, groveOf(input), input);
    const isNew = !linkOfGrove(store.state, row.grove);
    await restartAfter(() => {
      if (input.personal) ensurePersonalProject(store);
      identifyMachine(paths, { name: input.machine, person: input.name });
      writeSecrets(paths, row.id, secrets);
      saveLink(store.state, row);
      // The grove may hold the cursors of a lost link, under which nothing has been recorded since.
      if (isNew) store.withGrove(row.grove, forgetStreams);
      reportLostLinks(context);
    });
    log.info('sync.linked', { grove: row.grove, share: row.share });
    return { key: secrets.key, link: describe(row) };
  }

  async function remove(scope: Scope): Promise<Output<'sync_remove'>> {
    const row = linkOf(scope);
    // Deletions above all should still leave. If they cannot, `unsent` says so.
    await Promise.allSettled([withDeadline(context.clock, LAST_ROUND, async () => runnerOf(row)?.now())]);
    const unsent = describe(row).outgoing;
    await restartAfter(() => {
      removeLink(store.state, row.id);
      forgetUnlinked(store.state);
      removeSecrets(paths, row.id);
      for (const kind of ALERTS) alerts.resolve(kind, row.id);
      store.withGrove(row.grove, forgetStreams);
      store.withGrove(row.grove, stopRecording);
    });
    log.info('sync.unlinked', { grove: row.grove, unsent });
    return { ...status(), unsent };
  }

  async function now({ resend, ...scope }: ParsedInput<'sync_now'>): Promise<Output<'sync_now'>> {
    await changes;
    const rows = scope.grove || scope.personal ? [linkOf(scope)] : listLinks(store.state);
    if (rows.length === 0) throw new HyphaError('not_found', 'Nothing syncs. Begin with `hypha sync add`.');
    const outcomes = await Promise.allSettled(
      rows.map(async (row) => {
        const runner = runnerOf(row);
        if (!runner)
          throw new Error(`${linkTitle(row.grove)} cannot sync. ${broken.get(row.id)?.message ?? 'Try again.'}`);
        if (resend) runner.resend();
        return runner.now();
      }),
    );
    const failures = outcomes.flatMap((outcome) =>
      outcome.status === 'rejected' ? errorSentence(outcome.reason) : [],
    );
    if (failures.length > 0) throw new HyphaError('conflict', failures.join('\n'));
    const total = (direction: 'sent' | 'received'): number =>
      outcomes.reduce((sum, outcome) => sum + (outcome.status === 'fulfilled' ? outcome.value[direction] : 0), 0);
    return { ...status(), sent: total('sent'), received: total('received') };
  }

  async function replaceKey(scope: Scope, next: (present: Key) => Key): Promise<string> {
    const row = await inTurn(async () => {
      const link = namedLink(scope);
      await restartAfter(() => {
        const secrets = secretsOf(link);
        writeSecrets(paths, link.id, withKey(secrets, next(parseKey(secrets.key))));
      });
      return link;
    });
    log.info('sync.key_replaced', { grove: row.grove });
    const { key } = secretsOf(row);
    // The others should hear at once. If they cannot, the link's alert says so, and the next good round tells them.
    await Promise.allSettled([runnerOf(row)?.now()]);
    return key;
  }

  return {
    status,
    async preview(input) {
      const grove = groveOf(input);
      return previewOf(context, grove, choicesOf(input, linkOfGrove(store.state, grove)));
    },
    add: (input) => inTurn(() => add(input)),
    now,
    remove: (scope) => inTurn(() => remove(scope)),
    find(scope) {
      const link = namedLink(scope);
      return { link, secrets: secretsOf(link) };
    },
    changeKey: (scope) => replaceKey(scope, makeKey),
    async setKey(scope, text) {
      const key = parseKey(text);
      await replaceKey(scope, () => key);
    },
    whileStopped: (work) => inTurn(() => restartAfter(work)),
    wake,
    async rest() {
      await Promise.all(Array.from(runners.values(), (runner) => runner.rest()));
    },
    async close() {
      isClosed = true;
      await stopAll();
    },
  };
}
