import type { Node } from '@vscode/tree-sitter-wasm';
import type { Role, Syntax } from './syntax/syntax.ts';

/** What no formatter changes about a file, as two parallel lists in the order of the text. */
export interface Tokens {
  texts: string[];
  offsets: number[];
}

export interface Landmark {
  node: Node;
  role: Role;
}

/** Starts the token of a string. No word or sign starts with it. */
export const STRING_MARK = ' "';
const GROUP_START = ' (';
const GROUP_END = ' )';

const WORD_OR_SIGN = /[\w$\u00a1-\uffff]+|\+\+|--|&&|\|\||[=-]>|::|\S/g;
const QUOTED = /^([a-z]*)("""|'''|"|')(.*)\2$/is;

function stringToken(literal: string, isDocstring: boolean): string {
  const [, letters = '', quote = '', content = literal] = QUOTED.exec(literal) ?? [];
  const prefix = letters.toLowerCase().replace('u', '');
  if (isDocstring && quote.length === 3) return STRING_MARK + content.trim().replace(/\s+/g, ' ');
  const value = prefix.includes('r') ? content : content.replace(/\\(['"])|(\\.)/gs, '$1$2');
  return (prefix && ` ${prefix}`) + STRING_MARK + value;
}

/** One pass over the text, steered by the few nodes that matter: a visit to every node costs more than the parse. */
export function tokenize(text: string, landmarks: Landmark[], { semicolons, bareKeys }: Syntax): Tokens {
  const texts: string[] = [];
  const offsets: number[] = [];
  const ignored = new Set<number>();
  const memberLists = new Set<number>();
  const openBrackets: string[] = [];
  const groupEnds: number[] = [];
  let position = 0;

  function push(token: string, offset: number): void {
    texts.push(token);
    offsets.push(offset);
  }

  function retract(count: number): void {
    texts.length -= count;
    offsets.length -= count;
  }

  function accept(token: string, offset: number): void {
    const last = texts[texts.length - 1] ?? '';
    switch (token) {
      case '(':
      case '[':
      case '{':
        if (ignored.has(offset)) return;
        openBrackets.push(memberLists.has(offset) ? 'members' : token);
        break;
      case ')':
      case ']':
      case '}':
        if (last === ',') retract(1);
        if (ignored.has(offset)) return;
        openBrackets.pop();
        // JSX's way to keep a space at the end of a line.
        if (last === `${STRING_MARK} ` && texts.at(-2) === '{' && token === '}') {
          retract(2);
          return;
        }
        break;
      case '>':
        if (last === ',') retract(1);
        break;
      case ',':
        if (last === '}' || openBrackets.at(-1) === 'members') return;
        break;
      case ';':
        // In the head of a `for`, it tells the clauses apart.
        if (semicolons === 'optional' && openBrackets.at(-1) !== '(') return;
        break;
      case ':':
        if (bareKeys && last.startsWith(STRING_MARK) && texts.at(-2) !== '?' && texts.at(-2) !== 'case') {
          texts[texts.length - 1] = last.slice(STRING_MARK.length);
        }
        break;
      // A backslash only continues a line.
      case '\\':
        return;
      case '|':
        if (ignored.has(offset)) return;
        break;
      case '=>':
      case '->':
        if (last === ')' && texts.at(-3) === '(') {
          const parameter = texts.at(-2) ?? '';
          retract(3);
          push(parameter, offset);
        }
    }
    push(token, offset);
  }

  function readTo(end: number): void {
    if (end <= position) return;
    const stretch = text.slice(position, end);
    for (let match = WORD_OR_SIGN.exec(stretch); match; match = WORD_OR_SIGN.exec(stretch)) {
      accept(match[0], position + match.index);
    }
    position = end;
  }

  function advanceTo(offset: number): void {
    for (let end = groupEnds.at(-1); end !== undefined && end <= offset; end = groupEnds.at(-1)) {
      readTo(end);
      push(GROUP_END, end - 1);
      groupEnds.pop();
    }
    readTo(offset);
  }

  function takeString(start: number, end: number): void {
    const last = texts.at(-1);
    const startsBlock = last === undefined || (last === GROUP_START && texts.at(-2) === ':');
    push(stringToken(text.slice(start, end), startsBlock), start);
  }

  for (const { node, role } of landmarks) {
    const start = node.startIndex;
    if (start < position) continue;
    const end = node.endIndex;
    advanceTo(start);
    switch (role) {
      case 'group':
        push(GROUP_START, start);
        groupEnds.push(end);
        continue;
      case 'parentheses':
        ignored.add(start).add(end - 1);
        continue;
      case 'union':
        if (text[start] === '|') ignored.add(start);
        continue;
      case 'members':
        memberLists.add(start);
        continue;
      case 'import':
        // Python wraps a long list of names in parentheses.
        if (text[end - 1] === ')') ignored.add(text.indexOf('(', start)).add(end - 1);
        continue;
      case 'string':
        takeString(start, end);
        break;
      case 'verbatim':
        push(text.slice(start, end), start);
        break;
      case 'prose':
        for (const word of text.slice(start, end).match(/\S+/g) ?? []) push(` ${word}`, start);
    }
    position = end;
  }
  advanceTo(text.length);
  return { texts, offsets };
}
