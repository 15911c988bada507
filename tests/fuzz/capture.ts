import { readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as fc from 'fast-check';
import { listFolder } from '../../src-main/base/files.ts';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import type { AgentName } from '../../src-shared/agents.ts';
import { startTestDaemon, type TestDaemon } from '../support/daemon.ts';
import { column, inHome, writeFile } from '../support/home.ts';
import { loadRecording } from '../support/recordings.ts';
import { FIXTURES } from '../support/transcripts.ts';
import { brokenLines, type Edit, edits, fileOf, isJson, type Line, mutate } from './mutations.ts';
import { demand, type Target } from './runner.ts';

type Stored = Record<'prompt' | 'call', string[]>;

const NAMED_BY_HEADER: AgentName[] = ['cline', 'gemini-cli', 'opencode', 'kilo'];
const BAD_ID = /session id may hold only/;

/** Gives each case ids of its own, so that one daemon takes them all and none is a fork of another. */
function withIds(text: string, copy: number): string {
  const stamp = copy.toString(16).padStart(4, '0').slice(-4);
  return text.replace(
    /(?<=[0-9a-f]{8}-)[0-9a-f]{4}(?=-)|(?<=\b(?:ses|msg|prt|\d{13})_)\w{4}|(?<=(?:"id|Id)":")[0-9a-f]{4}(?=[0-9a-f]{4}")/g,
    stamp,
  );
}

const storedOf = (session: string): Stored => ({
  prompt: column(`SELECT user_prompt FROM prompt_batches WHERE session_id = '${session}'`) as string[],
  call: column(`SELECT summary FROM activities WHERE session_id = '${session}'`) as string[],
});

/** Whatever no edited line mentions must be stored as it is from the whole recording. */
function demandTheRest(whole: Stored, stored: Stored, lines: Line[]) {
  const edited = lines.filter((line) => line.edited);
  const mentions = ({ original }: Line, text: string) =>
    text.match(/\w+/g)?.every((word) => original.includes(word)) ?? true;
  for (const kind of ['prompt', 'call'] as const) {
    const lost = whole[kind].filter(
      (text) => !stored[kind].includes(text) && !edited.some((line) => mentions(line, text)),
    );
    demand(lost.length === 0, `A ${kind} on a good line was lost`, { lost, edited: edited.map(describe) });
  }
}

/** Text, null or a flag may well mean that there is nothing to store. A number, list or object in their place does not. */
function demandAReport(whole: Stored, stored: Stored, lines: Line[], edits: Edit[]) {
  const garbles = ({ kind, value }: Edit) =>
    kind === 'replace field' &&
    value &&
    String(JSON.stringify(value)) !== '[]' &&
    ['number', 'object'].includes(typeof value);
  if (!edits.every(garbles)) return;
  for (const kind of ['prompt', 'call'] as const)
    demand(
      stored[kind].length >= whole[kind].length,
      `A ${kind} was dropped without a word`,
      lines.filter((line) => line.edited).map(describe),
    );
}

/** An odd value that was stored must not cost its line when the session is carried to another machine. */
async function demandItExports(call: TestDaemon['call'], session: string) {
  if (column(`SELECT 1 FROM sessions WHERE id = '${session}'`).length === 0) return;
  const { text } = await call('export', { session });
  const { problems } = await call('import_export', { base64: Buffer.from(text).toString('base64'), dry_run: true });
  demand(problems.length === 0, `What was stored exports as a bad line: ${problems[0]?.message}`);
}

const describe = ({ written }: Line) => written.map((bytes) => String(bytes).slice(0, 1500));

export const transcripts = (agent: AgentName): Target<Edit[]> => ({
  name: `${agent} transcripts`,
  shortRun: 25,
  async prepare() {
    const { call } = await startTestDaemon();
    const { expected, files, transcripts } = loadRecording(AGENTS[agent]);
    const recording = join(FIXTURES, 'recordings', agent);
    const texts = files.map(({ path }) => ({ path, text: readFileSync(path, 'utf8') }));
    const mainPath = transcripts[0].path;
    const isDocument = mainPath.endsWith('.json');
    let copies = 0;

    async function importCopy(edits: Edit[]) {
      const copy = ++copies;
      const folder = inHome(`copy-${copy}`);
      const write = (path: string, content: string | Buffer) =>
        writeFile(join(folder, withIds(relative(recording, path), copy)), content);
      for (const { path, text } of texts) write(path, withIds(text, copy));
      const main = withIds(readFileSync(mainPath, 'utf8'), copy);
      const { lines, file } = isDocument ? mutateDocument(main, edits) : mutateLines(main, edits);
      write(mainPath, file);
      const status = await call('import', { paths: [folder] }).finally(() => rmSync(folder, { recursive: true }));
      const session = withIds(expected.sessionId, copy);
      await demandItExports(call, session);
      return { lines, file, status, session, stored: storedOf(session) };
    }

    const whole = await importCopy([]);
    demand(whole.stored.prompt.length > 0 && whole.stored.call.length > 0, 'The recording was not stored');

    async function check(edits: Edit[]) {
      // A folder whose only transcript is refused fails as a whole.
      const outcome = await importCopy(edits).catch((error) => {
        if (!BAD_ID.test(error.message)) throw error;
      });
      if (!outcome) return;
      const { lines, file, status, session, stored } = outcome;
      demand(status.state === 'done', `The import failed: ${status.message}`);
      const [refusal] = status.failed.map(({ message }) => message);
      if (refusal) {
        const isHeadless = isDocument && (lines[0].edited || !isJson(String(file)));
        const isUnnamed = lines[0].edited && NAMED_BY_HEADER.includes(agent) && /cannot be decoded/.test(refusal);
        const isDue = BAD_ID.test(refusal) || isUnnamed || (isHeadless && /not a whole/.test(refusal));
        demand(isDue, `A whole file was refused: ${refusal}`, lines.filter((line) => line.edited).map(describe));
        return;
      }
      if (isDocument && !isJson(String(file))) {
        demand(status.unknown_files > whole.status.unknown_files, 'A broken document was not counted', status);
        return;
      }
      // Only its first line says whose some files are.
      if (lines[0].edited && status.unknown_files > whole.status.unknown_files && NAMED_BY_HEADER.includes(agent))
        return;
      // A row that names another session is well formed, and the file is stored under that name.
      const renamed = lines.some(
        ({ original, written }) => original.includes(session) && !written.join().includes(session),
      );
      if (renamed && status.sessions_total > 0 && stored.prompt.length === 0) return;
      if (!isDocument) demand(status.damaged_lines === brokenLines(file), 'Broken lines were miscounted', status);
      demandTheRest(whole.stored, stored, lines);
      const isReported = ['unknown_rows', 'unknown_files', 'damaged_lines'].some(
        (count) => status[count] > whole.status[count],
      );
      if (!isReported) demandAReport(whole.stored, stored, lines, edits);
    }
    return { inputs: edits, check };
  },
});

function mutateLines(text: string, edits: Edit[]) {
  const lines = mutate(text.trim().split('\n'), edits);
  return { lines, file: fileOf(lines) };
}

/** For one JSON document, in which the session's own record and each message count as lines. */
function mutateDocument(text: string, edits: Edit[]) {
  const { info, messages, ...fields } = JSON.parse(text);
  const lines = mutate(
    [info ?? fields, ...messages].map((part) => JSON.stringify(part)),
    edits,
  );
  const [head, ...rest] = lines.map(({ written }) => written.map((bytes) => bytes.toString('latin1')));
  const opening = info ? `{"info":${head[0] ?? null}` : (head[0] ?? '{').replace(/\}$/, '');
  return { lines, file: Buffer.from(`${opening},"messages":[${rest.flat()}]}`, 'latin1') };
}

export const hooks = (agent: AgentName): Target<Edit[]> => ({
  name: `${agent} hooks`,
  shortRun: 10,
  async prepare() {
    const { call, post, paths, clock } = await startTestDaemon();
    await call('rules_add', { text: 'Ask before you push', command: 'git push*', file: '*.lock', personal: true });
    const { expected, hooks } = loadRecording(AGENTS[agent]);
    const guarded = AGENTS[agent].live.guard.event;
    let [copies, setAside] = [0, 0];

    async function deliver(body: Buffer, event: string, edited: boolean) {
      await clock.advance(1);
      for (const route of edited || event === guarded ? ['/rules/check', '/events'] : ['/events']) {
        const response = await post(body, { agent, event }, route);
        const reply = await response.text();
        const { message } = (isJson(reply) && JSON.parse(reply).error) || {};
        demand(response.ok || (edited && response.status === 400), `${route} failed: ${message}`, String(body));
        demand(
          response.ok || /JSON|session|conversation/i.test(message),
          `A refusal names no cause: ${message}`,
          String(body),
        );
        if (route !== '/events') continue;
        const aside = listFolder(paths.setAside);
        demand(response.ok || aside.length > 0, 'A refused event was not set aside', String(body));
        demand(!response.ok || isJson(String(body)), 'An event that is not JSON was accepted', String(body));
        for (const name of aside) {
          const { cause } = JSON.parse(readFileSync(join(paths.setAside, name), 'utf8'));
          rmSync(join(paths.setAside, name));
          setAside++;
          demand(edited, `A good event was set aside: ${cause}`);
          demand(
            !/Cannot |is not (a function|iterable)|Invalid time/.test(cause),
            `A parser crashed: ${cause}`,
            String(body),
          );
        }
      }
    }

    async function postCopy(edits: Edit[]) {
      const copy = ++copies;
      const payloads = hooks.map(({ payload }) =>
        withIds(JSON.stringify(payload), copy).replaceAll('/home/dev', inHome()),
      );
      const lines = mutate(payloads, edits);
      for (const [index, { written, edited }] of lines.entries())
        for (const body of written) await deliver(body, hooks[index].event, edited);
      const session = withIds(expected.sessionId, copy);
      await demandItExports(call, session);
      return { lines, stored: storedOf(session) };
    }

    const whole = await postCopy([]);
    demand(whole.stored.prompt.length > 0 && whole.stored.call.length > 0, 'The recording was not stored');
    return {
      inputs: fc.array(edits, { minLength: 1, maxLength: 3 }).map((lists) => lists.flat()),
      async check(edits) {
        const before = setAside;
        const { lines, stored } = await postCopy(edits);
        demandTheRest(whole.stored, stored, lines);
        if (setAside === before) demandAReport(whole.stored, stored, lines, edits);
      },
    };
  },
});
