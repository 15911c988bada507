import { createReadStream, statSync } from 'node:fs';
import { errorMessage, HyphaError } from '../../../src-shared/errors.ts';
import { EXPORT_FORMAT } from '../../../src-shared/export-format.ts';
import { hasChanges } from '../../../src-shared/memory-report.ts';
import { MEMORY_SOURCE_LABELS, type MemorySource } from '../../../src-shared/memory-sources.ts';
import type { MergeReport } from '../../../src-shared/operations/exchange.ts';
import { APPROVE_SKILLS, DROP_LIMITS } from '../../../src-shared/operations/exchange.ts';
import type { Input } from '../../../src-shared/operations/index.ts';
import type { SourceReport } from '../../../src-shared/operations/memories.ts';
import { readBytes } from '../../base/files.ts';
import { decodeText } from '../../base/text.ts';
import { callDaemon } from '../call.ts';
import { agrees } from '../confirm.ts';
import type { CliContext } from '../context.ts';
import { follow, INTERRUPTED } from '../follow.ts';
import { formatFindings, formatImport, formatMerge, formatProgress } from '../format/import.ts';
import { count, lines, paragraphs } from '../format/layout.ts';
import { describeSource, formatMemoryOffer } from '../format/memories.ts';
import { isAttended, print } from '../terminal.ts';
import { agentHomes } from './connect.ts';
import { unreadMemories } from './memories.ts';
import type { Invocation, SpecialCommand, SpecialCommands } from './special-command.ts';

export const importCommands: SpecialCommands = {
  import: {
    withheld: ['env', 'wait'],
    asks: true,
    switches: { 'approve-skills': APPROVE_SKILLS, 'drop-limits': DROP_LIMITS },
    async run(invocation) {
      const { input: given, ...context } = invocation;
      for (const path of given.paths ?? []) if (isExport(path)) return importExport(invocation, path);
      // Polled, because no HTTP request can be counted on to last as long as an import may.
      const input = { ...given, env: agentHomes(context.env), wait: false };
      if (input.dry_run) {
        const result = await callDaemon(context, 'import', input);
        return withMemories(invocation, { result, text: result.found ? formatFindings(result.found) : '' });
      }
      const result = await follow(context.clock, {
        start: () => callDaemon(context, 'import', input),
        poll: () => callDaemon(context, 'import_status', {}),
        cancel: () => callDaemon(context, 'import_cancel', {}),
        progress: (status) =>
          status.state === 'scanning' || status.state === 'importing' ? formatProgress(status) : null,
      });
      if (result.state === 'failed') throw new HyphaError('invalid_input', result.message ?? 'The import failed.');
      if (result.state === 'cancelled') process.exitCode = INTERRUPTED;
      else if (result.failed.length > 0) process.exitCode = 1;
      if (result.state !== 'done') return { result, text: formatImport(result) };
      // After the history, since its sessions tell which project a memory is about.
      return withMemories(invocation, {
        result,
        text: lines([formatImport(result), await waitingSuggestions(context)]),
      });
    },
  },
};

interface Outcome {
  result: object;
  text: string;
  failure?: Error;
}

/** Offers the memories that other programs keep. They are imported only on a yes, typed or given as `--yes`. */
async function withMemories(invocation: Invocation<'import'>, history: Outcome): Promise<Outcome> {
  const { input, json, yes, ...context } = invocation;
  if (input.paths?.length) return history;
  const env = agentHomes(context.env);
  let shown = history.text;
  try {
    const preview = await callDaemon(context, 'memories_preview', { env });
    const found = preview.sources.filter(({ source }) => source === (input.agent ?? source));
    if (found.length === 0) return history;
    const asks = !yes && !json && isAttended(context.env) && process.stdout.isTTY;
    const offered = input.dry_run ? [] : found.filter((report) => yes || (asks && hasChanges(report)));

    const sources: MemorySource[] = [];
    for (const report of offered) {
      if (asks) {
        print(paragraphs([shown, describeSource(report, false)]));
        shown = '';
      }
      if (yes || (await agrees(questionOf(report)))) sources.push(report.source);
    }
    const imported = sources.length > 0 ? (await callDaemon(context, 'memories_import', { sources, env })).sources : [];
    const waiting = found.filter(({ source }) => !sources.includes(source));
    return {
      result: { ...history.result, memories: { imported, waiting } },
      text: paragraphs([shown, formatMemoryOffer(imported, waiting)]),
      failure: unreadMemories(imported),
    };
  } catch (error) {
    const failure = new HyphaError(
      'unavailable',
      `Could not go through other programs' memories. ${errorMessage(error)}`,
    );
    return { ...history, text: shown, failure };
  }
}

function questionOf({ source, followable }: SourceReport): string {
  return `Import the memories of ${MEMORY_SOURCE_LABELS[source]}${followable ? ', and follow them as they change' : ''}?`;
}

/** The import has succeeded whatever becomes of this. */
async function waitingSuggestions(context: CliContext): Promise<string | false> {
  try {
    const { length } = (await callDaemon(context, 'rules_suggested', { all: true })).suggestions;
    return length > 0 && `Found ${count(length, 'rule')} to suggest. See \`hypha rules suggested --all\`.`;
  } catch (error) {
    return `Could not look for rules to suggest. ${errorMessage(error)}`;
  }
}

async function importExport(
  { input, switches, ...context }: Invocation<'import'>,
  path: string,
): ReturnType<SpecialCommand<'import'>['run']> {
  const { paths = [], agent, leave_out, dry_run = false } = input;
  if (paths.length > 1 || agent || leave_out) {
    throw new HyphaError('invalid_input', 'Import an export by itself: with no other path, --agent or --leave-out.');
  }
  const choices = {
    dry_run,
    approve_skills: switches.approveSkills === true,
    drop_limits: switches.dropLimits === true,
  };
  const result = await sendExport(context, path, choices);
  const causes = [...result.failures, ...(result.bad_lines > 0 ? ['Some lines were not imported.'] : [])];
  const failure = causes.length > 0 ? new HyphaError('invalid_input', causes.join('\n')) : undefined;
  return { result, text: formatMerge(result, dry_run), failure };
}

const STANDARD_INPUT = '-';
// Room for an export's first line, even in UTF-16 and after blank lines.
const HEADER_BYTES = 4096;
// Each part is one request, which the daemon answers well within a call's deadline.
const PART_BYTES = 1024 * 1024;
// Quotes inside a transcript's strings are escaped, so one that talks about exports does not match.
const HEADER = new RegExp(`"format"\\s*:\\s*"${EXPORT_FORMAT}"`);

/** A pipe can be read only once, and no transcript comes through one. */
function isExport(path: string): boolean {
  if (path === STANDARD_INPUT) return true;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats?.isDirectory() === false;
  return HEADER.test(decodeText(readBytes(path, HEADER_BYTES)));
}

async function sendExport(
  context: CliContext,
  path: string,
  choices: Pick<Input<'import_export'>, 'dry_run' | 'approve_skills' | 'drop_limits'>,
): Promise<MergeReport> {
  if (path === STANDARD_INPUT && process.stdin.isTTY) {
    throw new HyphaError('invalid_input', 'Pipe an export in, as in `ssh HOST hypha export | hypha import -`.');
  }
  let cursor: string | undefined;
  let held: Buffer[] = [];
  let bytes = 0;
  async function send(last: boolean): Promise<MergeReport> {
    const base64 = Buffer.concat(held).toString('base64');
    [held, bytes] = [[], 0];
    const { cursor: next, ...report } = await callDaemon(context, 'import_export', {
      ...choices,
      base64,
      last,
      cursor,
    });
    cursor = next ?? undefined;
    return report;
  }
  const input = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: PART_BYTES });
  for await (const chunk of input) {
    held.push(chunk);
    bytes += chunk.length;
    if (bytes >= PART_BYTES) await send(false);
  }
  return send(true);
}
