import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { Content, Exported } from '../../../src-shared/export-format.ts';
import { MEMORY_SOURCE_LABELS } from '../../../src-shared/memory-sources.ts';
import { describeTrigger } from '../../../src-shared/operations/rules.ts';
import { REMARK_LABELS } from '../../../src-shared/operations/sessions.ts';
import { STATUS_LABELS } from '../../../src-shared/operations/spores.ts';

// Captured text only ever stands in a code span or a fenced block, where no renderer makes links, images or HTML of it.

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longest + 1));
}

// Control characters are removed before the fence is chosen: one could otherwise hide a longer run of backticks.
const plain = (text: string): string =>
  text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu, '');

function span(text: string): string {
  const line = plain(text).replace(/\s+/g, ' ').trim();
  const fence = fenceFor(line, 1);
  return fence.length > 1 || line === '' ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function block(text: string | null): string | null {
  if (!text) return null;
  const lines = plain(text);
  const fence = fenceFor(lines, 3);
  return `${fence}text\n${lines}\n${fence}`;
}

type Part = string | false | null;

/** Blank lines come first, so that list items which follow one another make one list. */
const paragraphs = (...parts: Part[]): string => parts.map((part) => (part ? `\n${part}\n` : '')).join('');
const facts = (...parts: Part[]): string => parts.filter(Boolean).join(' · ');
const when = (time: string): string => `${time.slice(0, 16).replace('T', ' ')} UTC`;

function spore({ kind, status, pinned, author, imported, updated_at, content, files }: Exported<'spore'>): string {
  return paragraphs(
    `## Spore: ${kind.replace('_', '-')}`,
    facts(
      status !== 'active' && STATUS_LABELS[status],
      pinned && 'Pinned',
      author !== 'imported' && `By ${author}`,
      imported && `Imported from ${MEMORY_SOURCE_LABELS[imported.source]}`,
      when(updated_at),
      ...files.map(span),
    ),
    block(content),
  );
}

function call({ tool, summary, files, success, refused }: Exported<'call'>): string {
  const ending = refused ? ' (refused)' : success === false ? ' (failed)' : '';
  return `- ${span(tool)} ${(files ?? [summary]).map(span).join(', ')}${ending}\n`;
}

/** One record of an export as Markdown. Empty for the records that only an import needs. */
export function markdownOf(record: Content): string {
  switch (record.type) {
    case 'project':
      return paragraphs(
        `# ${span(record.name)}`,
        facts(record.root && span(record.root), record.remote && span(record.remote)),
      );
    case 'session':
      return paragraphs(
        `## Session: ${span(record.title ?? record.session)}`,
        facts(
          AGENT_LABELS[record.agent],
          when(record.started_at),
          record.branch && span(record.branch),
          span(record.session),
        ),
        block(record.summary),
      );
    case 'turn':
      return paragraphs(
        `### Prompt ${record.turn}, ${when(record.started_at)}${record.rewound ? ' (rewound)' : ''}`,
        block(record.prompt),
        record.answer && 'Answer:',
        block(record.answer),
      );
    case 'call':
      return call(record);
    case 'remark':
      return paragraphs(`${REMARK_LABELS[record.kind]}:`, block(record.text));
    case 'attachment':
      return `- Attachment: ${span(record.media_type)}\n`;
    case 'spore':
      return spore(record);
    case 'rule':
      return paragraphs('## Rule', facts(span(describeTrigger(record)), when(record.created_at)), block(record.text));
    case 'skill':
      return paragraphs(
        `## Skill: ${span(record.name)} (${record.status})`,
        block(record.description),
        block(record.body),
      );
    case 'blocks':
      return paragraphs(
        `## Blocks (${record.state})`,
        record.blocks
          .map(
            ({ name, purpose, members }) =>
              `- ${facts(span(name), purpose && span(purpose), ...members.map(({ glob }) => span(glob)))}`,
          )
          .join('\n'),
      );
    default:
      return '';
  }
}
