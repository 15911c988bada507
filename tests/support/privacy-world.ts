import { appendFileSync, existsSync, utimesSync } from 'node:fs';
import { relative } from 'node:path';
import { expect } from 'vitest';
import { DAY, MINUTE, SECOND, toIso } from '../../src-main/base/clock.ts';
import { describeInstall } from '../../src-main/base/install.ts';
import { restoreAlone } from '../../src-main/daemon/restore-alone.ts';
import { FakeClock } from './clock.ts';
import { startTestDaemon } from './daemon.ts';
import { pastSession } from './history.ts';
import { column, filesHolding, git, inHome, jsonLines, makeRepository, writeFile } from './home.ts';
import { CLI_ENTRY } from './process.ts';

/**
 * What should have become of a text. `waiting` is on disk in a transcript and comes in with an import. `either` may
 * have come in or not, and `replaced` is a spore's earlier wording, which only its history holds.
 */
type Fate = 'kept' | 'waiting' | 'either' | 'replaced' | 'withheld' | 'purged';

interface Text {
  /** A word that stands in this text alone. */
  word: string;
  fate: Fate;
  project: Project;
}

interface Project {
  root: string;
  excluded: boolean;
  leftOut: boolean;
  /** Whether Hypha has it on its list. */
  known: boolean;
  mergedInto?: Project;
}

interface Session {
  rows: ReturnType<typeof pastSession>;
  project: Project;
  texts: Text[];
  gone?: Fate;
}

interface Spore {
  id: number;
  /** The latest last. */
  texts: Text[];
}

const GROVES = ['default', 'other'];
const pick = <Item>(items: Item[], choice: number): Item | undefined => items[choice % items.length];
// An id outlives what is withheld, so it must not hold the word.
const turnOf = ({ word }: Text) => word.replace(/\D+/, 'turn-');
const home = (project: Project): Project => (project.mergedInto ? home(project.mergedInto) : project);

/** A user with three repositories and one agent, and a record of what Hypha should hold after each thing they do. */
export async function openWorld() {
  const clock = new FakeClock();
  let daemon = await startTestDaemon({ clock });
  const [texts, sessions, backups, exports]: [Text[], Session[], string[], string[]] = [[], [], [], []];
  let spores: Spore[] = [];
  let [paused, connected] = [false, true];
  await daemon.call('settings_set', { key: 'watcher.automatic', value: false });
  await daemon.call('groves_create', { name: 'other' });
  await daemon.call('connect', { agents: ['claude-code'] });
  await daemon.call('import', {});

  const projects = ['ash', 'birch', 'cedar'].map((name): Project => {
    const root = makeRepository(inHome(name));
    git(root, 'remote', 'add', 'origin', `https://example.com/trees/${name}.git`);
    return { root, excluded: false, leftOut: false, known: false };
  });
  const separate = () => projects.filter((project) => !project.mergedInto);
  const listed = () => separate().filter((project) => project.known);

  function say(project: Project, fate: Fate): Text {
    texts.push({ word: `quokka${String(texts.length).padStart(3, '0')}z`, fate, project });
    return texts.at(-1) as Text;
  }

  function appendTurn({ rows, texts: said }: Session, text: Text, at: number) {
    const timed = { timestamp: toIso(at) };
    const turn = [
      rows.promptRow(`Explain ${text.word}`, turnOf(text), timed),
      rows.answerRow(`It is ${text.word}.`, timed),
    ];
    if (!existsSync(rows.file)) writeFile(rows.file, '');
    appendFileSync(rows.file, jsonLines(...turn));
    said.push(text);
  }

  function newSession(project: Project): Session {
    sessions.push({ rows: pastSession(`session-${sessions.length}-`, [], { cwd: project.root }), project, texts: [] });
    return sessions.at(-1) as Session;
  }

  for (const project of projects) {
    const [old, then] = [newSession(project), clock.now() - 7 * DAY];
    appendTurn(old, say(project, 'waiting'), then);
    utimesSync(old.rows.file, then / 1000, then / 1000);
  }

  const isStored = ({ texts: said, gone }: Session) => !gone && said.some(({ fate }) => fate === 'kept');

  function erase(some: Text[], fate: Fate) {
    for (const text of some) if (text.fate !== 'purged') text.fate = fate;
  }

  async function work(session: Session) {
    const project = home(session.project);
    const fate = session.gone ? 'withheld' : paused || project.excluded ? 'withheld' : connected ? 'kept' : 'either';
    const text = say(session.project, fate);
    await daemon.send(session.rows.prompt(`Explain ${text.word}`, turnOf(text)));
    appendTurn(session, text, clock.now());
    await daemon.send(session.rows.stop(`It is ${text.word}.`, turnOf(text)));
    project.known ||= fate === 'kept';
    if (!connected || project.excluded || project.leftOut) return;
    // Its transcript is read now. Even in a pause, what came before the pause may come in.
    for (const earlier of session.texts) if (earlier.fate === 'waiting') earlier.fate = 'either';
  }

  async function importHistory(leftOut?: Project) {
    if (paused) return;
    await daemon.call('import', { leave_out: leftOut ? [leftOut.root] : [] });
    for (const project of separate()) project.leftOut = project === leftOut;
    for (const text of texts) {
      const project = home(text.project);
      if (text.fate !== 'waiting' || project.excluded || project.leftOut) continue;
      text.fate = 'kept';
      project.known = true;
    }
  }

  async function exported() {
    let page = await daemon.call('export', {});
    let { text } = page;
    while (page.cursor) {
      page = await daemon.call('export', { cursor: page.cursor });
      text += page.text;
    }
    return text;
  }

  async function restart(meanwhile: () => unknown = () => {}) {
    await daemon.close();
    await meanwhile();
    daemon = await startTestDaemon({ clock });
  }

  async function removeSession(session: Session | undefined, fate: Fate) {
    if (!session) return;
    const ids = [session.rows.id];
    await (fate === 'purged' ? daemon.call('purge', { session: ids }) : daemon.call('sessions_delete', { ids }));
    session.gone = 'withheld';
    erase(session.texts, fate);
  }

  /** Each takes a number that chooses its subject, and does nothing if there is none. */
  const steps: Record<string, (choice: number) => Promise<unknown>> = {
    begin: (choice) => work(newSession(pick(projects, choice) as Project)),
    resume: (choice) => work(pick(sessions, choice) as Session),
    async pauseOrResume() {
      paused = !paused;
      await daemon.call(paused ? 'pause' : 'resume', {});
    },
    async excludeOrInclude(choice) {
      const project = pick(listed(), choice);
      if (!project) return;
      project.excluded = !project.excluded;
      await daemon.call(project.excluded ? 'projects_exclude' : 'projects_include', { project: project.root });
    },
    async disconnectOrConnect() {
      connected = !connected;
      await daemon.call(connected ? 'connect' : 'disconnect', { agents: ['claude-code'] });
    },
    importHistory: () => importHistory(),
    leaveOut: (choice) => importHistory(pick(separate(), choice)),
    async remember(choice) {
      const project = pick(separate(), choice) as Project;
      if (project.excluded) return;
      const text = say(project, 'kept');
      const { id } = await daemon.call('remember', { text: `Mind ${text.word}`, project: project.root });
      spores.push({ id, texts: [text] });
      project.known = true;
    },
    async edit(choice) {
      const spore = pick(spores, choice);
      const last = spore?.texts.at(-1);
      if (!spore || !last || home(last.project).excluded) return;
      spore.texts.push(say(last.project, 'kept'));
      last.fate = 'replaced';
      await daemon.call('spore_edit', { id: spore.id, text: `Heed ${spore.texts.at(-1)?.word}` });
    },
    async forget(choice) {
      const spore = pick(spores, choice);
      if (!spore) return;
      await daemon.call('forget', { id: spore.id });
      erase(spore.texts, 'withheld');
      spores = spores.filter((other) => other !== spore);
    },
    async merge(choice) {
      const open = listed().filter(({ excluded, leftOut }) => !excluded && !leftOut);
      const [from, into] = [pick(open, choice), pick(open, choice + 1)];
      if (!from || !into || from === into) return;
      await daemon.call('projects_merge', { projects: [from.root], into: into.root });
      from.mergedInto = into;
    },
    async move(choice) {
      const project = pick(listed(), choice);
      if (project) await daemon.call('projects_move', { project: project.root, grove: GROVES[choice % 2] });
    },
    deleteSession: (choice) => removeSession(pick(sessions.filter(isStored), choice), 'withheld'),
    purgeSession: (choice) => removeSession(pick(sessions.filter(isStored), choice), 'purged'),
    async deleteProject(choice) {
      const project = pick(listed(), choice);
      if (!project) return;
      await daemon.call('projects_delete', { project: project.root });
      for (const session of sessions.filter((one) => home(one.project) === project)) {
        if (isStored(session)) session.gone = 'withheld';
        // What Hypha had never stored it may still be asked to import.
        const unstored = session.texts.filter(({ fate }) => fate === 'waiting');
        if (session.gone) erase(session.texts, 'withheld');
        else erase(unstored, 'either');
      }
      const own = spores.filter((spore) => home(spore.texts[0].project) === project);
      erase(
        own.flatMap((spore) => spore.texts),
        'withheld',
      );
      spores = spores.filter((spore) => !own.includes(spore));
      for (const part of projects.filter((one) => home(one) === project)) {
        Object.assign(part, { known: false, mergedInto: undefined, excluded: part === project && project.excluded });
      }
    },
    backup: async () => backups.push((await daemon.call('backup', {})).path),
    async restore(choice) {
      const path = pick(backups.filter(existsSync), choice);
      if (path)
        await restart(() => restoreAlone({ env: process.env, clock, install: describeInstall(CLI_ENTRY) }, path));
    },
    export: async () => exports.push(await exported()),
    async importExport(choice) {
      const file = pick(exports, choice);
      if (file) await daemon.call('import_export', { base64: Buffer.from(file).toString('base64') });
    },
    restart: () => restart(),
  };

  /** Everything that an agent, or whoever gets an export, could be told. */
  async function answers() {
    const said: unknown[] = [await exported()];
    for (const { word } of texts) said.push((await daemon.call('search', { query: word, all: true })).hits);
    for (const { root } of listed()) said.push((await daemon.call('briefing', { project: root })).text);
    return JSON.stringify(said);
  }

  async function check() {
    await clock.advance(2 * MINUTE);
    const told = await answers();
    const stored = GROVES.flatMap((grove) =>
      column('SELECT user_prompt FROM prompt_batches UNION ALL SELECT content FROM spores', grove),
    ) as string[];
    for (const { word, fate, project } of texts) {
      const copies = stored.filter((text) => text?.includes(word)).length;
      const about = `${word}, which is ${fate}`;
      if (fate === 'either') expect(copies, about).toBeLessThan(2);
      else expect(copies, about).toBe(fate === 'kept' ? 1 : 0);
      const isHidden = home(project).excluded || (fate !== 'kept' && fate !== 'either' && fate !== 'replaced');
      if (isHidden || fate === 'kept') expect(told.includes(word), `whether ${about}, is told`).toBe(!isHidden);
      if (fate !== 'withheld' && fate !== 'waiting' && fate !== 'purged') continue;
      const files = filesHolding(word).map((file) => relative(daemon.paths.home, file));
      expect(
        files.filter((file) => fate === 'purged' || !file.startsWith('backups/')),
        about,
      ).toEqual([]);
    }
  }

  return {
    check,
    async take(step: string, choice: number) {
      await clock.advance(2 * SECOND);
      await steps[step](choice);
    },
  };
}
