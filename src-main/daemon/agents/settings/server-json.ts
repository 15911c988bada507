import { getNodeValue } from 'jsonc-parser';
import { SERVER_NAME, type ServerSettings } from '../installer.ts';
import { type Fields, isFields, parseOrKeep } from '../values.ts';
import { append, isAlone, nodeAt, parseOrStart, remove, unusable } from './document.ts';
import { hunk } from './merge.ts';

/** How a server is read from, added to and taken out of one kind of file. Null text means no file. */
export interface ServerSyntax {
  read(path: string, text: string | null): Fields;
  add(path: string, text: string | null, server: ServerSettings): string;
  /** With `prune`, the table of servers goes too if that leaves it empty. */
  remove(path: string, text: string, server: ServerSettings, prune: boolean): string;
  /** Whether the file holds nothing that Hypha would not have made it with. */
  isEmpty(text: string, server: ServerSettings): boolean;
  /** Shows the entry as Hypha writes it: the one in the file may have gained the user's secrets. */
  diff(mark: '+' | '-', server: ServerSettings): string;
}

export const json: ServerSyntax = {
  read(path, text) {
    // The file may run to megabytes and every status reads it, so a syntax tree is built only if JSON.parse fails.
    const strict = parseOrKeep(text);
    return isFields(strict) ? strict : getNodeValue(parseOrStart(path, text).root);
  },
  add(path, text, { key, entry, seed }) {
    const document = parseOrStart(path, text ?? (seed ? `${JSON.stringify(seed, null, 2)}\n` : null));
    const servers = nodeAt(document.root, [key]);
    if (!servers) return append(document, document.root, { [SERVER_NAME]: entry }, key).text;
    if (servers.type !== 'object') throw unusable(document, servers.offset, `"${key}" should be an object`);
    return append(document, servers, entry, SERVER_NAME).text;
  },
  remove(path, text, { key }, prune) {
    const document = parseOrStart(path, text);
    const [servers, ours] = [nodeAt(document.root, [key]), nodeAt(document.root, [key, SERVER_NAME])];
    if (!servers || !ours) return text;
    return remove(document, prune && isAlone(document, ours) ? servers : ours).text;
  },
  isEmpty: (text, { seed = {} }) => text.trim() === JSON.stringify(seed, null, 2),
  diff: (mark, { key, entry }) => hunk(mark, [key, SERVER_NAME], entry),
};
