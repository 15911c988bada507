import { STORAGE_PARTS } from '../../../src-shared/operations/storage.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { describePruning, STORAGE_LABELS } from '../../../src-shared/storage-summary.ts';
import { type Formatters, lines, paragraphs, table } from './layout.ts';

export const storageFormatters: Formatters = {
  storage: ({ home, total_bytes, bytes, groves }) =>
    paragraphs([
      `${home} holds ${fileSize(total_bytes)}.`,
      table(STORAGE_PARTS.map((part) => [STORAGE_LABELS[part], fileSize(bytes[part])])),
      groves.length > 1 && table([['GROVE', 'SIZE'], ...groves.map((grove) => [grove.name, fileSize(grove.bytes)])]),
    ]),
  prune: (result) => lines([describePruning(result), result.waiting_for_backup && '`hypha backup` makes one now.']),
};
