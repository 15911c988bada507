import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { hookCommand } from '../../src-main/daemon/agents/hook-lines.ts';
import { parseEvent } from '../../src-main/daemon/capture/hooks/parse-event.ts';
import { AGENT_NAMES } from '../../src-shared/agents.ts';
import { HyphaError } from '../../src-shared/errors.ts';
import { CHECKOUT, scratchConnector } from '../support/connector.ts';
import { inHome } from '../support/home.ts';
import { loadRecording, pager } from '../support/recordings.ts';
import { needs } from '../support/systems.ts';

const SEEDED = { seed: 4, numRuns: 200 };
const FLAT_REPLY_KEYS = {
  'copilot-cli': 'additionalContext',
  opencode: 'additionalContext',
  kilo: 'additionalContext',
  pi: 'additionalContext',
  cline: 'additionalContext',
  cursor: 'additional_context',
};

/** Everything in the user's home but Hypha's own folder. */
function homeContents() {
  const entries = readdirSync(inHome(), { recursive: true, withFileTypes: true })
    .map((entry) => ({ entry, path: join(entry.parentPath, entry.name) }))
    .filter(({ path }) => !path.startsWith(inHome('.hypha')));
  return Object.fromEntries(entries.map(({ entry, path }) => [path, entry.isFile() && readFileSync(path, 'utf8')]));
}

describe.each(AGENT_NAMES)('%s', (name) => {
  const agent = AGENTS[name];
  const recorded = () => loadRecording(agent);
  const minedFacts = () => recorded().transcripts.flatMap((file) => pager(agent, file)(Infinity).facts);

  const describeLive = agent.live ? describe : () => {};

  describeLive('hooks', () => {
    test("are understood as this agent's, with the session, its folder and its prompts", () => {
      const { hooks, expected, turns } = recorded();
      const read = hooks.map(({ event, payload }) =>
        parseEvent({ agent: name, event, body: Buffer.from(JSON.stringify(payload)) }),
      );
      expect(read.flatMap(({ problem }) => problem?.cause ?? [])).toEqual([]);
      const events = read.map(({ event }) => event);
      expect(new Set(events.map((event) => `${event.agent} ${event.sessionId}`))).toEqual(
        new Set([`${name} ${expected.sessionId}`]),
      );
      expect(events.find((event) => event.cwd).cwd).toBe(expected.cwd);
      expect(events.map((event) => event.type)).toEqual(expect.arrayContaining(['prompt', 'tool', 'stop']));
      const prompts = events.flatMap((event) => event.facts).filter((fact) => fact.origin === 'human');
      expect(prompts.map((fact) => fact.text)).toEqual(turns.map((turn) => turn.prompt));
    });

    test('with no session are refused, with the cause', () => {
      for (const junk of [null, 7, 'text', [], {}]) expect(() => agent.live.readHook(junk, null)).toThrow(HyphaError);
    });

    test('with junk in any field are read or refused, and never crash', async () => {
      const damaged = fc
        .constantFrom(...recorded().hooks)
        .chain(({ event, payload }) =>
          fc
            .tuple(fc.constantFrom(...Object.keys(payload)), fc.jsonValue())
            .map(([key, junk]) => ({ event, payload: { ...payload, [key]: junk } })),
        );
      const survives = fc.property(damaged, ({ event, payload }) => {
        agent.live.claims?.(payload);
        try {
          expect(agent.live.readHook(payload, event).sessionId).toMatch(/./s);
        } catch (error) {
          expect(error).toBeInstanceOf(HyphaError);
        }
      });
      await fc.assert(survives, SEEDED);
    });
  });

  describeLive('injection', () => {
    const { events, briefsAt, reply } = agent.live.injection;

    test('is in JSON that holds only the keys which the client knows', () => {
      for (const event of events) {
        const expected = FLAT_REPLY_KEYS[name]
          ? { [FLAT_REPLY_KEYS[name]]: 'text' }
          : { hookSpecificOutput: { hookEventName: event, additionalContext: 'text' } };
        const goesOn = event === 'beforeSubmitPrompt' && { continue: true };
        expect(reply('text', event)).toStrictEqual({ ...goesOn, ...expected });
      }
    });

    test('answers the event that brings the briefing, and never the end of a turn', () => {
      const answered = recorded()
        .hooks.map(({ event, payload }) => agent.live.readHook(payload, event))
        .filter((hook) => events.includes(hook.name))
        .map((hook) => hook.type);
      expect(answered).toContain(briefsAt);
      expect(answered.includes('start')).toBe(briefsAt === 'start');
      expect(answered.filter((type) => type === 'stop' || type === 'end')).toEqual([]);
    });
  });

  describe('tools', () => {
    const calls = () => minedFacts().filter((fact) => fact.kind === 'call');

    test('are described, and an edit has its file and its diff', () => {
      const described = calls().map(({ name, input }) => ({
        ...agent.describeCall(name, input),
        diff: agent.diffOf(name, input),
      }));
      expect(described).toContainEqual(expect.objectContaining({ action: 'shell', summary: 'node cart.test.js' }));
      expect(described.find(({ action }) => action === 'edit')).toMatchObject({
        filePath: expect.stringMatching(/cart\.js$/),
        diff: expect.stringMatching(/^\+.*i\.qty/m),
      });
    });

    test('take any input', async () => {
      const names = fc.constantFrom('constructor', '', ...calls().map((call) => call.name));
      const keys = fc.constantFrom(...calls().flatMap((call) => Object.keys(Object(call.input))));
      const inputs = fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue()));
      const survives = fc.property(names, inputs, (tool, input) => {
        expect(agent.describeCall(tool, input).summary).toBeTypeOf('string');
        expect(agent.diffOf(tool, input) ?? '').toBeTypeOf('string');
      });
      await fc.assert(survives, SEEDED);
    });
  });

  describe('transcripts', () => {
    test("are told from every other agent's, and from junk", () => {
      const { files, transcripts } = recorded();
      const { path, head } = files.find((file) => file.path === transcripts[0].path);
      expect(AGENT_NAMES.filter((other) => AGENTS[other].transcript.identify(path, head))).toEqual([name]);
      expect(agent.transcript.identify(inHome('notes.jsonl'), [null, 7, { hello: 'world' }])).toBeNull();
    });

    test('are looked for in the home', () => {
      const folders = agent.transcript.folders({ HOME: inHome() });
      expect(folders).not.toEqual([]);
      expect(folders.filter((folder) => !isAbsolute(folder) || !folder.startsWith(inHome()))).toEqual([]);
    });

    test('give the prompts, each with a key of its own, and hold no unknown row', () => {
      const { transcripts, expected, turns } = recorded();
      const { facts, session, unknownRows } = pager(agent, transcripts[0])(Infinity);
      const prompts = new Map(facts.filter((fact) => fact.origin === 'human').map((fact) => [fact.key, fact.text]));
      expect([...prompts.values()]).toEqual(turns.map((turn) => turn.prompt));
      expect(facts.filter((fact) => fact.kind !== 'answer' && fact.kind !== 'title' && !fact.key)).toEqual([]);
      expect({ ...session, unknownRows }).toMatchObject({ id: expected.sessionId, conversed: true, unknownRows: 0 });
    });

    test('read the same one row at a time, and keep no text in their state', () => {
      const { transcripts, turns } = recorded();
      for (const file of transcripts) {
        const next = pager(agent, file);
        const pages = file.rows.map(() => next(1));
        expect(pages.flatMap((page) => page.facts)).toEqual(pager(agent, file)(Infinity).facts);
        const states = JSON.stringify(pages.map((page) => page.saved));
        const texts = turns.flatMap((turn) => [turn.prompt, turn.finalAnswer]);
        expect(texts.filter((text) => states.includes(text))).toEqual([]);
      }
    });
  });

  describeLive('connecting', () => {
    const input = { agents: [name] };

    test.each([
      ['that has the agent', true],
      ['that is empty', false],
    ])('twice and disconnecting leaves a home %s as it was', (_, installed) => {
      if (installed) mkdirSync(inHome(agent.live.installer.folder.inHome), { recursive: true });
      const { connect, disconnect } = scratchConnector();
      const before = homeContents();
      connect(input);
      const connected = homeContents();
      expect(connected).not.toEqual(before);
      expect(connect(input).changes).toEqual([]);
      expect(homeContents()).toEqual(connected);
      disconnect(input);
      expect(homeContents()).toEqual(before);
    });

    test('registers the MCP server by the launcher, and the status has nothing to add', () => {
      const { connect, registrations, status, paths } = scratchConnector({ env: { HYPHA_HOME: inHome('my "hypha"') } });
      connect(input);
      const command = [join(paths.launchers, 'hypha'), 'mcp', '--agent', name];
      expect(registrations(name)).toMatchObject([{ command, problem: null }]);
      expect(status(name)).toMatchObject({ connected: true, problem: null });
    });

    test('installs commands that deliver from a path with a space, and pass silently without the launcher', () => {
      needs('a POSIX shell');
      const { connect, paths } = scratchConnector({ env: { HYPHA_HOME: inHome('my hypha') } });
      const text = connect(input)
        .changes.map(({ path }) => readFileSync(path, 'utf8'))
        .join('\n');
      const launcher = join(paths.launchers, 'hook');
      const strings = text.match(/"(?:[^"\\\n]|\\.)*"/g).filter((literal) => literal.includes(launcher));
      expect(strings).not.toEqual([]);
      // A plugin starts the launcher itself, with no shell.
      const commands = strings.map((literal) => JSON.parse(literal)).filter((command) => command !== launcher);
      for (const command of commands) {
        expect(command).toBe(
          hookCommand({ paths, install: CHECKOUT }, name, / (\w+) 2>\/dev\/null/.exec(command)?.[1]),
        );
        for (const line of [command, command.replace('launchers', 'gone')])
          expect(spawnSync('/bin/sh', ['-c', line], { encoding: 'utf8' })).toMatchObject({
            status: 0,
            stdout: '',
            stderr: '',
          });
      }
      const { event, compactionEvent = event } = agent.live.guard;
      const capturing = commands.filter(
        (line) => !line.includes(` ${event} `) && !line.includes(` ${compactionEvent} `),
      );
      expect(readdirSync(paths.spool).filter((file) => file.includes(`.${name}.`))).toHaveLength(capturing.length);
    });
  });
});
