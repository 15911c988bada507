import { randomUUID } from 'node:crypto';
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Figure, type Home, median, peakMb, scratchHome, serve, timed, until } from './harness.ts';

const FILES = 600;
const TURNS = 6;
const CALLS_IN_TURN = 8;
const PROJECTS = 12;
const MEMORY = { unit: 'MB', target: { atMost: 400 } };

/** This project's own code and docs stand in for what agents read and write. */
const PROSE_AND_CODE = globSync(join(import.meta.dirname, '../../{src-main/**/*.ts,docs/*.md}'))
  .sort()
  .map((file) => readFileSync(file, 'utf8'))
  .join('\n');

/** About 330 kB, shaped like Claude Code's: a wide envelope on each row, signed thinking, and each result twice. */
function transcript(index: number, sessionId: string, cwd: string) {
  let step = 0;
  let parentUuid: string | null = null;
  const text = (length: number) => {
    const start = (index * 7919 + step * 104_729) % (PROSE_AND_CODE.length - length);
    return PROSE_AND_CODE.slice(start, start + length).toWellFormed();
  };
  const rows: string[] = [];
  const row = (type: string, message: object, fields: object = {}) => {
    const uuid = randomUUID();
    const timestamp = new Date(Date.UTC(2025, 0, 1) + index * 3_600_000 + step++ * 1000).toISOString();
    const envelope = { parentUuid, isSidechain: false, userType: 'external', cwd, sessionId, version: '2.1.101' };
    rows.push(
      JSON.stringify({
        ...envelope,
        gitBranch: 'main',
        type,
        message: { role: type, ...message },
        uuid,
        timestamp,
        ...fields,
      }),
    );
    parentUuid = uuid;
  };
  const usage = {
    input_tokens: 4,
    cache_creation_input_tokens: 812,
    cache_read_input_tokens: 41_200,
    output_tokens: 96,
  };
  const reply = (block: object, stop_reason = 'tool_use') =>
    row('assistant', { id: `msg_${step}`, type: 'message', model: 'model', content: [block], stop_reason, usage });

  for (let turn = 0; turn < TURNS; turn++) {
    row('user', { content: `Please look at this: ${text(200)}` }, { promptId: randomUUID() });
    reply({ type: 'thinking', thinking: text(900), signature: btoa(randomUUID().repeat(25)) });
    for (let call = 0; call < CALLS_IN_TURN; call++) {
      const id = `toolu_${index}_${step}`;
      const file_path = `${cwd}/src/file-${step}.ts`;
      const [name, input, length] = [
        ['Read', { file_path }, 5600],
        ['Bash', { command: `npm test -- file-${step}`, description: 'Run the tests' }, 1500],
        ['Edit', { file_path, old_string: text(300), new_string: text(420) }, 400],
        ['Grep', { pattern: 'createStore', path: cwd }, 1200],
      ][call % 4] as [string, object, number];
      reply({ type: 'tool_use', id, name, input });
      const content = text(length);
      row('user', { content: [{ type: 'tool_result', tool_use_id: id, content }] }, { toolUseResult: { content } });
    }
    reply({ type: 'text', text: text(800) }, 'end_turn');
  }
  return `${rows.join('\n')}\n`;
}

export function writeHistory(home: string, total: number) {
  return Array.from({ length: total }, (_, index) => {
    const project = `project-${index % PROJECTS}`;
    const [cwd, folder] = [join(home, project), join(home, '.claude', 'projects', project)];
    for (const each of [cwd, folder]) mkdirSync(each, { recursive: true });
    const id = randomUUID();
    writeFileSync(join(folder, `${id}.jsonl`), transcript(index, id, cwd));
    return join(folder, `${id}.jsonl`);
  });
}

function readAndParse(files: string[]) {
  for (const file of files) {
    for (const line of readFileSync(file, 'utf8').split('\n')) {
      try {
        if (line) JSON.parse(line);
      } catch {
        // A real history has a few damaged lines.
      }
    }
  }
}

/** From asking for an import until all of it can be searched, against reading and parsing `floorFiles`. */
async function measure(home: Home, floorFiles: string[], request: { paths?: string[] } = {}) {
  await using daemon = await serve(home);
  const floor = () => timed(() => readAndParse(floorFiles));
  const floors = [await floor(), await floor()];
  let calls = 0;
  const ms = await timed(async () => {
    const { added, failed } = await daemon.call('import', request);
    if (failed.length > 0) throw new Error(`Some files were not imported: ${JSON.stringify(failed)}`);
    calls = added.tool_calls;
    await until(async () => !(await daemon.call('search', { query: 'store', all: true, limit: 1 })).notice);
  });
  floors.push(await floor());
  return { ms, calls, floor: { name: 'read and parse', value: median(floors) }, mb: peakMb(daemon.pid) };
}

async function measureMadeUp(total: number) {
  using home = scratchHome();
  const result = await measure(home, writeHistory(home.folder, total).slice(0, FILES));
  if (result.calls !== total * TURNS * CALLS_IN_TURN) throw new Error(`Imported only ${result.calls} calls`);
  return result;
}

async function realHistory(): Promise<Figure[]> {
  if (!process.env.HYPHA_HISTORY) return [];
  const folder = resolve(process.env.HYPHA_HISTORY, 'sessions');
  const files = globSync('*.jsonl', { cwd: folder }).map((name) => join(folder, name));
  using home = scratchHome();
  const { ms, calls, floor, mb } = await measure(home, files, { paths: [folder] });
  if (calls === 0) throw new Error(`Nothing was imported from ${folder}`);
  return [
    {
      name: `Import and index the real history (${files.length} transcripts)`,
      unit: 'ms',
      value: ms,
      floor,
      target: { atMost: 2.5 },
    },
    { name: 'Peak memory, the real history', value: mb, ...MEMORY },
  ];
}

export async function importHistory(): Promise<Figure[]> {
  const some = await measureMadeUp(FILES);
  const many = await measureMadeUp(10 * FILES);
  return [
    {
      name: 'Import and index 600 transcripts (200 MB)',
      unit: 'ms',
      value: some.ms,
      floor: some.floor,
      target: { atMost: 5 },
    },
    { name: 'Peak memory, 600 transcripts', value: some.mb, ...MEMORY },
    {
      name: 'Import 6,000 transcripts, for each',
      unit: 'ms',
      value: many.ms / (10 * FILES),
      floor: { name: 'each of 600', value: some.ms / FILES },
      target: { atMost: 1 },
    },
    { name: 'Peak memory, 6,000 transcripts', value: many.mb, ...MEMORY },
    ...(await realHistory()),
  ];
}
