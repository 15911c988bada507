import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { machine } from '../support/exchange.ts';
import { inHome } from '../support/home.ts';
import { FIXTURES } from '../support/transcripts.ts';
import { brokenLines, type Edit, edits, fileOf, type Line, mutate } from './mutations.ts';
import { demand, type Target } from './runner.ts';

const created_at = '2026-12-25T12:00:00.000Z';
const shop = { project: '49c41fa4b811', created_at };
const personal = { project: 'personal', created_at };
const spore = { type: 'spore', kind: 'gotcha', status: 'active', author: 'user', updated_at: created_at };

/** The released export, and the kinds of record that it lacks. */
export function wholeExport(): string[] {
  const released = readFileSync(join(FIXTURES, 'releases/0.1.0/export.jsonl'), 'utf8').trim().split('\n');
  const records = released.slice(0, -1).map((line) => JSON.parse(line));
  const remark = {
    type: 'remark',
    session: 'morning',
    turn: 1,
    call: 'call-1',
    key: 'r',
    kind: 'plan',
    at: created_at,
  };
  records.splice(records.findIndex(({ type }) => type === 'call') + 1, 0, { ...remark, text: 'First the form' });
  records.push(
    {
      type: 'rule',
      ...shop,
      rule: 'a'.repeat(32),
      text: 'Ask first',
      command: 'git push*',
      file: 'db/**',
      block: true,
    },
    { type: 'forgotten', ...shop, hash: 'b'.repeat(64) },
    { type: 'project', ...personal, name: 'Personal', root: null, grove: '_personal', providers: null },
    { ...spore, ...personal, spore: 'c'.repeat(32), content: 'I like tabs in copy-0' },
    { type: 'rule', ...personal, rule: 'd'.repeat(32), text: 'Be brief in copy-0' },
  );
  return [...records, { type: 'end', records: records.length - 1 }].map((record) => JSON.stringify(record));
}

/** Gives each case projects, sessions and spores of its own, so that one daemon takes them all. */
export const withIds = (line: string, copy: number) =>
  line
    .replace(/"(office|morning|evening|deleted)"(?<!"reason":"deleted")/g, `"$1-${copy}"`)
    .replace(/(?<=")[0-9a-f]{6}(?=(?:[0-9a-f]{6}|[0-9a-f]{26})")/g, copy.toString(16).padStart(6, '0'))
    .replaceAll('/tmp/hypha-fixture', inHome('copy-0'))
    .replaceAll('copy-0', `copy-${copy}`);

/** The records that are whole, and whose project and session are too. */
function goodRecords(lines: Line[]) {
  const open = { project: false, session: false };
  return lines.flatMap(({ original, edited }) => {
    const record = JSON.parse(original);
    if (record.type === 'project') open.project = !edited;
    if (record.type === 'session') open.session = !edited;
    return !edited && open.project && (open.session || !record.session) ? [record] : [];
  });
}

const needsAnother = ({ type }) => type === 'call' || type === 'remark';

const ROW_OF = {
  session: ({ session }) => `sessions WHERE id = '${session}'`,
  turn: ({ session, prompt }) => `prompt_batches WHERE session_id = '${session}' AND user_prompt = '${prompt}'`,
  call: ({ session, key }) => `activities WHERE session_id = '${session}' AND call_key = '${key}'`,
  remark: ({ session, text }) => `remarks WHERE session_id = '${session}' AND text = '${text}'`,
  spore: ({ spore }) => `spores WHERE uid = '${spore}'`,
  rule: ({ rule }) => `spores WHERE uid = '${rule}'`,
};

export const exportFiles: Target<[Edit[], number]> = {
  name: 'exports',
  shortRun: 50,
  async prepare() {
    const home = await machine('importer');
    const originals = wholeExport();
    let copies = 0;

    async function importInTwo(file: Buffer, cut: number) {
      const { cursor } = await home.import(file.subarray(0, cut), { last: false });
      return home.import(file.subarray(cut), { cursor });
    }

    async function check([edits, cut]: [Edit[], number]) {
      const copy = ++copies;
      const lines = mutate(
        originals.map((line) => withIds(line, copy)),
        edits,
      );
      const file = fileOf(lines);
      const edited = lines.flatMap((line) => (line.edited ? line.written.map(String) : []));
      const report = await importInTwo(file, cut % file.length).catch((error) => {
        const isDue = lines[0].edited && /not a Hypha export|newer Hypha/.test(error.message);
        demand(isDue, `A whole file was refused: ${error.message}`, edited);
      });
      if (!report) return;
      demand(report.bad_lines >= brokenLines(file), 'A broken line was not counted', report);
      demand(report.problems.length === Math.min(report.bad_lines, 20), 'A bad line was not named', report);
      const fileLines = String(file).split('\n');
      const written = fileLines.filter((line) => line.trim());
      demand(
        written.length >= lines.length || !report.complete || lines.at(-1).edited,
        'A missing line went unnoticed',
        report,
      );

      for (const record of goodRecords(lines).filter(({ type }) => type in ROW_OF)) {
        const found = ['default', 'work', '_personal'].some(
          (grove) => home.sql(`SELECT 1 FROM ${ROW_OF[record.type](record)}`, grove)[0],
        );
        // A line that needs a bad one, as a call needs its turn, is named as bad too.
        const isNamed = report.problems.some(
          ({ line }) => fileLines[line - 1] === JSON.stringify(record) && needsAnother(record),
        );
        // What a task learnt from a turn that is not here is kept out, and counted.
        const isCounted = record.sources?.length > 0 && report.kept_out.spores > 0;
        demand(found || isNamed || isCounted, `A ${record.type} on a good line was lost`, { record, edited, report });
      }
      for (const project of home.column(`SELECT id FROM projects WHERE root LIKE '%/copy-${copy}/%'`) as string[]) {
        const { problems } = await home.import(await home.export({ project }), { dry_run: true });
        demand(problems.length === 0, `What was stored exports as a bad line: ${problems[0]?.message}`, edited);
      }
    }

    await check([[], 0]);
    return { inputs: fc.tuple(edits, fc.nat(99_999)), check };
  },
};
