import { EXPORT_FORMAT, EXPORT_VERSION, type Exported } from '../../../src-shared/export-format.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { toIso } from '../../base/clock.ts';
import { type ExportScope, exportItems } from './contents.ts';
import type { ExchangeContext } from './context.ts';
import { markdownOf } from './markdown.ts';
import { countIn, emptyTally } from './tally.ts';

export type Page = Omit<Output<'export'>, 'cursor'>;

export interface ExportRequest extends ExportScope {
  format: 'jsonl' | 'markdown';
  version: string;
}

// A page is made in one go, so these bound how long a hook can wait.
const PAGE_CHARACTERS = 1_000_000;
const PAGE_ITEMS = 500;

// What a terminal would act on, and what some readers take for the end of a line.
const UNSAFE = /[\u007F-\u009F\u2028\u2029\u202A-\u202E\u2066-\u2069]/g;

function jsonLine(record: Exported): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(record).replace(UNSAFE, escaped)}\n`;
}

/** Yields each page but the last, which it returns. */
export function* exportPages(
  context: ExchangeContext,
  { format, version, ...scope }: ExportRequest,
): Generator<Page, Page> {
  const isJson = format === 'jsonl';
  const exported_at = toIso(context.clock.now());
  const written = emptyTally();
  let missing_attachments = 0;
  let records = 0;
  let text = isJson
    ? jsonLine({ type: 'header', format: EXPORT_FORMAT, version: EXPORT_VERSION, hypha: version, exported_at })
    : `Exported from Hypha on ${exported_at.slice(0, 10)}.\n`;

  for (const item of exportItems(context, scope)) {
    if (item?.type === 'missing_attachment') missing_attachments++;
    else if (item) {
      text += isJson ? jsonLine(item) : markdownOf(item);
      countIn(written, item.type);
      if (++records % PAGE_ITEMS !== 0 && text.length < PAGE_CHARACTERS) continue;
      yield { text, written, missing_attachments };
      text = '';
    }
  }
  return { text: isJson ? text + jsonLine({ type: 'end', records }) : text, written, missing_attachments };
}
