import type { Address } from '../../store/watcher/anchors.ts';
import { symbolAt } from './address.ts';

const WORD = /[\p{L}\p{N}_$]+/gu;
const COMPOUND = /[_$]|.\p{Lu}/u;
// A shorter bare word, such as "a" or "id", is English or a local variable.
const SHORTEST_BARE_WORD = 3;

/** Whether `total`, `Cart.total`, `Cart#total` or `Cart::total` means this symbol. */
export function answersTo(symbol: Address, spelling: string): boolean {
  const name = spelling.replace(/\(\)$/, '');
  return symbol.name === name || symbolAt(symbol) === name || symbolAt(symbol) === name.replace(/::|(?<=\w)#/, '.');
}

function wordsOf(text: string): { asCode: Set<string>; bare: Set<string> } {
  const asCode = new Set<string>();
  const bare = new Set<string>();
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const [before, after] = [text.slice(Math.max(0, index - 2), index), text.charAt(index + word.length)];
    if (COMPOUND.test(word) || /(`|\S[.#]|::)$/.test(before) || /[`(]/.test(after)) asCode.add(word);
    else if (word.length >= SHORTEST_BARE_WORD) bare.add(word);
  }
  return { asCode, bare };
}

/** The symbols that a text is about. A bare word may be plain English, so it counts only if nothing is written as code. */
export function mentionedIn<Symbol extends Address>(text: string, symbols: Symbol[]): Symbol[] {
  const fileNames = new Set(symbols.flatMap(({ path }) => [path, path.slice(path.lastIndexOf('/') + 1)]));
  const { asCode, bare } = wordsOf([...fileNames].reduce((rest, name) => rest.replaceAll(name, ' '), text));
  const among = (words: Set<string>): Symbol[] => symbols.filter(({ name }) => name !== null && words.has(name));
  const named = among(asCode).length > 0 ? among(asCode) : among(bare);
  const isQualified = ({ parent }: Address): boolean => parent !== null && (asCode.has(parent) || bare.has(parent));
  return (
    named
      // `Cart.total` is not about `Order.total`,
      .filter((one) => isQualified(one) || !named.some((other) => other.name === one.name && isQualified(other)))
      // nor about the rest of `Cart`.
      .filter((one) => !named.some((other) => other.parent === one.name && other.path === one.path && other !== one))
  );
}
